"""What models and judges said of a random sample of reviewed images, beside what people decided there."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from django.db.models import Q

from judging.conflicts import match_marks
from labeler.datasets.models import Annotation, Decision, Image, Kind, Mark, Review, State, Verdict
from labeler.datasets.models.words import FINISHED_STATES
from labeler.projects.models import Project
from labeler.quality.cases import Case, Side
from labeler.quality.progress import LOOKED_AT
from labeler.review.gold.keys import is_certified
from labeler.review.gold.looks import is_own_file

MAX_IMAGES = 1000
MAX_MARKS = 20_000
BATCH = 100
OWN_FILES = "Imported files, one for each image"
WHOLE_IMAGE, NO_LABEL = "(the whole image)", "(no label)"

Row = TypeVar("Row", Annotation, Mark, Review, Verdict)


@dataclass(frozen=True)
class Outcome:
    """What a model or a judge said of one thing. A model says yes to its marks, and no to the objects it misses."""

    role: Literal["model", "judge", "image judge"]
    name: str
    image: int
    mark: int | None
    label: str
    said_yes: bool
    is_right: bool  # that the mark or the image is good, by people's verdicts
    score: float | None = None
    is_in_recall: bool = True  # not where people saw only crops, and so could find nothing missing


@dataclass(frozen=True)
class Sample:
    outcomes: list[Outcome]
    images: int
    is_partial: bool


def sample_outcomes(project: Project) -> Sample:
    drawn = sorted(
        row
        for state in FINISHED_STATES
        for row in project.images.filter(state=state).order_by("shuffle").values_list("shuffle", "pk")[: MAX_IMAGES + 1]
    )
    ids = [pk for _, pk in drawn[:MAX_IMAGES]]
    outcomes: list[Outcome] = []
    used = read = 0
    for start in range(0, len(ids), BATCH):
        if read > MAX_MARKS:
            return Sample(outcomes, used, is_partial=True)
        batch = list(Image.objects.filter(~is_certified(), pk__in=ids[start : start + BATCH]))
        marks = by_image(Mark.objects.filter(image__in=batch).named())
        annotations = by_image(Annotation.objects.filter(image__in=batch).defer("scene").order_by("pk"))
        reviews = by_image(Review.objects.filter(action__in=[*LOOKED_AT, Review.Action.BULK], image__in=batch))
        advice = Verdict.objects.filter(image__in=batch, advisory=True).exclude(judge_kind=Kind.PERSON)
        advised = by_image(advice.only("image", "mark", "subject", "judge", "decision", "score").order_by("pk"))
        for image in batch:
            read += len(marks[image.pk])
            if checked := checks_among(reviews[image.pk]):
                of_models = list(_of_models(image, annotations[image.pk], marks[image.pk], checked))
                outcomes += [*of_models, *_of_judges(image, advised[image.pk], marks[image.pk], of_models)]
                used += 1
    return Sample(outcomes, used, len(drawn) > MAX_IMAGES)


def outcomes_case(image_id: int, outcomes: Sequence[Outcome]) -> Case:
    image, first = Image.objects.get(pk=image_id), outcomes[0]
    rows = list(image.marks.filter(Q(pk__in=[o.mark for o in outcomes]) | Q(is_current=True)).named())
    own = {outcome.mark for outcome in outcomes if outcome.said_yes or outcome.role != "model"}
    differing = {outcome.mark for outcome in outcomes if outcome.said_yes != outcome.is_right}
    kept = [row for row in rows if row.is_current and row.decision == Decision.ACCEPT]
    stressed = [row.to_mark() for row in rows if row.pk in differing] or None
    sides = [
        Side(first.name, [row.to_mark() for row in rows if row.pk in own], stressed),
        Side("People kept", [row.to_mark() for row in kept], stressed if differing - own else None),
    ]
    return Case(image, sides, [_describe(outcome) for outcome in outcomes])


def _describe(outcome: Outcome) -> str:
    what = outcome.label if outcome.score is None else f"{outcome.label} {outcome.score:.2f}"
    if outcome.role != "model":
        said = "accepted" if outcome.said_yes else "rejected"
        return f"{what}: {said}, and people {'agreed' if outcome.said_yes == outcome.is_right else 'did not agree'}"
    return f"{what}: {('right' if outcome.is_right else 'wrong') if outcome.said_yes else 'missed'}"


def checks_among(reviews: list[Review]) -> list[Review]:
    """People's reviews and imported truth. What someone decides in bulk is unchecked, until a later full review."""
    in_bulk = [review for review in reviews if review.action == Review.Action.BULK and review.user_id]
    checks = [review for review in reviews if review not in in_bulk]
    last_full = max((review.pk for review in checks if review.action != Review.Action.GRID), default=0)
    return [] if any(review.pk > last_full for review in in_bulk) else checks


def _of_models(
    image: Image, annotations: list[Annotation], marks: list[Mark], reviews: list[Review]
) -> Iterator[Outcome]:
    if image.state == State.REJECTED:
        return
    # Imported truth is the reference, and is not measured against itself.
    truth = {review.annotation_id for review in reviews if review.action == Review.Action.BULK}
    made = (one for one in annotations if one.author_kind != Kind.PERSON and not one.parent_id and one.pk not in truth)
    is_in_recall = any(review.action != Review.Action.GRID for review in reviews)
    kept = {row.basis_id or row.pk: row for row in marks if row.is_current and row.decision == Decision.ACCEPT}
    for name, annotation in {_source(image, one): one for one in made}.items():
        own = {row.pk: row for row in marks if row.annotation_id == annotation.pk}
        others = [row for pk, row in kept.items() if pk not in own]
        doubtful = [row for row in own.values() if row.pk not in kept and row.decision != Decision.REJECT]
        matches = match_marks([row.to_mark() for row in others], [row.to_mark() for row in doubtful])
        pairs = [(m.reference, m.other) for m in matches if m.conflict is None]
        right = kept.keys() | {doubtful[index].pk for _, index in pairs if index is not None}
        found = {index for index, _ in pairs}
        for row in own.values():
            yield Outcome("model", name, image.pk, row.pk, _label(row), True, row.pk in right, row.score, is_in_recall)
        for index, row in enumerate(others):
            if index not in found and is_in_recall:
                yield Outcome("model", name, image.pk, row.pk, _label(row), said_yes=False, is_right=True)


def _of_judges(image: Image, advice: list[Verdict], marks: list[Mark], of_models: list[Outcome]) -> Iterator[Outcome]:
    rows = {row.pk: row for row in marks}
    right: dict[int | None, bool] = {}
    if image.state != State.REJECTED:
        right |= {row.pk: row.decision == Decision.ACCEPT for row in marks if row.decision}
        right |= {outcome.mark: outcome.is_right for outcome in of_models if outcome.said_yes}
    right[None] = image.state != State.REJECTED
    latest = {(v.judge, v.mark_id): v for v in advice if v.subject != Verdict.Subject.ANNOTATION}
    for (name, mark), verdict in latest.items():
        # A mark that a segmenter made, and a person then fixed, has no verdict of its own.
        known = mark if mark is None or mark in right else rows[mark].basis_id or mark
        if known in right:
            label = WHOLE_IMAGE if mark is None else _label(rows[mark])
            said_yes = verdict.decision == Decision.ACCEPT
            yield Outcome(
                "judge" if mark else "image judge", name, image.pk, mark, label, said_yes, right[known], verdict.score
            )


def _source(image: Image, annotation: Annotation) -> str:
    return OWN_FILES if is_own_file(annotation, image) else annotation.author


def _label(row: Mark) -> str:
    return (row.label and row.label.current.name) or NO_LABEL


def by_image(rows: Iterable[Row]) -> dict[int, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.image_id].append(row)
    return grouped
