"""Counting questions with box witnesses, made from reviewed inventories, in Trace's native form."""

import itertools
from collections.abc import Iterator

from judging.errors import Refused
from judging.questions.counting import ROWS_FILE, TRACES_FILE, to_line
from judging.questions.inventories import questions_about
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Chosen, Selection
from labeler.exchange.formats.trace import complete_ones, only, write_picture


def write(selection: Selection, bundle: Bundle) -> None:
    if selection.options.tags:
        raise Refused("A count needs every object of its class, so this format takes no choice of tags.")
    lines = itertools.count()
    with bundle.open(ROWS_FILE) as rows, bundle.open(TRACES_FILE) as traces:
        for chosen in _countable(selection):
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


def _countable(selection: Selection) -> Iterator[Chosen]:
    for batch in selection.batches():
        asked = set(selection.source.questions([c.image for c in batch]).values_list("image", flat=True))
        others = {chosen.image.pk for chosen in batch} - asked
        plain = only(selection, batch, others, "images whose marks are a question's witnesses")
        yield from complete_ones(selection, plain)
