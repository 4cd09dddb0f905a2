"""Which of a project's images a model learns from, and what it is told about each."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet
from PIL import Image as Pillow

from judging import geometry
from judging.learning.examples import MOST_LABELS, Example
from labeler.datasets.current import current_marks
from labeler.datasets.files import load_picture
from labeler.datasets.labels import current_labels
from labeler.datasets.models import Decision, Hold, Image, Kind, Label, Mark, Question, Review, Split, State, Verdict
from labeler.datasets.state import Standing
from labeler.projects.models import Project

MOST_IMAGES = 500  # in one training, however many have been reviewed


def teachable(project: Project) -> QuerySet[Image]:
    """Those that a person, or a file of labels, vouches for as a whole. Only there is the rest known to be background.

    Deciding a model's marks in bulk does not count, since nobody looked.
    """
    as_a_whole = Verdict.objects.filter(image=OuterRef("pk"), subject=Verdict.Subject.ANNOTATION, advisory=False)
    by_a_person, in_bulk = Q(judge_kind=Kind.PERSON), Q(review__action=Review.Action.BULK)
    vouched = as_a_whole.filter(
        (by_a_person & ~in_bulk) | (in_bulk & ~Q(annotation__author_kind=Kind.MODEL)), decision=Decision.ACCEPT
    )
    # Adding masks makes a new annotation, to which its parent's verdicts still apply.
    on_current = Q(Exists(vouched.filter(annotation=OuterRef("annotation")))) | Q(
        Exists(vouched.filter(annotation=OuterRef("annotation__parent"))), annotation__author_kind=Kind.MODEL
    )
    has_question = Exists(Question.objects.filter(image=OuterRef("pk")))  # its marks back an answer, and have no labels
    return project.images.filter(on_current, ~has_question, state=State.REVIEWED).exclude(split=Split.TEST)


def choose_images(project: Project) -> list[Image]:
    """All that are teachable, or else some of each label, the latest reviewed, and others at random."""
    images = teachable(project).order_by("shuffle", "pk")
    if len(some := list(images[: MOST_IMAGES + 1])) <= MOST_IMAGES:
        return some
    labels = list(current_labels(project)[:MOST_LABELS])
    each, chosen = max(1, MOST_IMAGES * 3 // 5 // max(1, len(labels))), list[Image]()
    for label in labels:
        names = Label.objects.filter(Q(pk=label.pk) | Q(merged_into=label))
        marks = Mark.objects.filter(image=OuterRef("pk"), label__in=names, is_current=True, decision=Decision.ACCEPT)
        chosen += images.filter(Exists(marks))[:each]
    latest = images.order_by("-version")[: MOST_IMAGES // 5]  # which hold the corrections of the last model
    return list(dict.fromkeys(itertools.chain(chosen, latest, some)))[:MOST_IMAGES]


def examples_of(images: Sequence[Image]) -> list[Example]:
    """Accepted marks with an area teach their boxes. Crowds, and certified, held or unlabelled marks, teach nothing."""
    marks, verdicts = current_marks(images), defaultdict(list)
    certified = Verdict.objects.filter(image__in=images, judge_kind=Kind.CERTIFICATE).values("image")
    for verdict in Verdict.objects.filter(image__in=certified, advisory=False):
        verdicts[verdict.image_id].append(verdict)
    examples = []
    for image in images:
        standing, labels, boxes, crowds = Standing(verdicts[image.pk]), [], [], []
        for row in marks[image.pk]:
            mark, by = row.to_mark(), standing.on_mark(row)
            if (
                not mark.kind.has_area
                or not (box := mark.bounds and geometry.clipped(mark.bounds))
                or not geometry.area(box)
            ):
                continue
            if (by and by.judge_kind == Kind.CERTIFICATE) or (row.label and row.label.current.hold == Hold.HELD):
                crowds.append(box)
            elif row.label and row.label.current.hold:
                continue  # dropped, so it is background, as in an export
            elif row.decision == Decision.ACCEPT and mark.label and not mark.extra.get("iscrowd"):
                labels.append(mark.label)
                boxes.append(box)
            elif row.decision != Decision.REJECT:
                crowds.append(box)
        examples.append(Example(image.size, functools.partial(pixels_of, image.sha256), labels, boxes, crowds))
    return examples


def pixels_of(sha256: str) -> Pillow.Image:
    return load_picture(sha256).pixels
