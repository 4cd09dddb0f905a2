"""Counting questions with box witnesses, made from reviewed inventories, in Trace's native form."""

import itertools
from collections.abc import Iterator

from judging.errors import Refused
from judging.questions.counting import ROWS_FILE, TRACES_FILE, to_line
from judging.questions.inventories import questions_about
from labeler.datasets.models import Question, Verdict
from labeler.datasets.state import Standing
from labeler.exchange.bundle import Bundle
from labeler.exchange.formats.trace import write_picture
from labeler.exchange.selection import Chosen, Selection


def write(selection: Selection, bundle: Bundle) -> None:
    if selection.options.tags:
        raise Refused("A count needs every object of its class, so this format takes no choice of tags.")
    lines = itertools.count()
    with bundle.open(ROWS_FILE) as rows, bundle.open(TRACES_FILE) as traces:
        for chosen in _countable(selection, bundle):
            image, path, checksum = chosen.image, "", ""
            for question in questions_about(image.name, chosen.marks, chosen.scene, image.size, bundle.losses):
                if not path:
                    path = write_picture(bundle, image)
                    checksum = bundle.checksum(path)
                row, trace = question.record(path, checksum, next(lines))
                rows.write(to_line(row).encode())
                traces.write(to_line(trace).encode())
            bundle.losses["images with nothing to count"] += not path
    bundle.record["questions"] = bundle.record.get("questions", 0) + next(lines)


def _countable(selection: Selection, bundle: Bundle) -> Iterator[Chosen]:
    """A count is right only if nothing was missed, which verdicts on single marks do not show."""
    for batch in selection.batches():
        images = [chosen.image for chosen in batch]
        asked = set(Question.objects.filter(image__in=images).values_list("image", flat=True))
        wholes = Standing(Verdict.objects.filter(image__in=images, subject=Verdict.Subject.ANNOTATION, advisory=False))
        for chosen in batch:
            is_whole = wholes.on_annotation(chosen.image.annotation) and not chosen.image.is_open
            if chosen.image.pk in asked:
                bundle.losses["images whose marks are a question's witnesses"] += 1
            elif selection.options.marks == "accepted" and not is_whole:
                bundle.losses["images that were not reviewed as a whole"] += 1
            else:
                yield chosen
