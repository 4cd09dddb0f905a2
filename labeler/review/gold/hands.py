"""A gold item's marks and verdicts at one time, and the unsaved rows that let it pass for any other item."""

import copy
from collections.abc import Sequence

from django.db.models import Max
from pydantic import BaseModel

from judging.marks import Mark as MarkValue
from judging.strap.inventory import Scene
from labeler.datasets.labels import N
from labeler.datasets.models import OPEN_STATES, Annotation, Image, Kind, Label, Mark, State, Tag, Verdict
from labeler.review.models import Attempt, Hand
from labeler.review.submission import ImageVerdict, MarkVerdict
from labeler.statements import insert, select, unsaved


class HeldMark(BaseModel):
    id: int
    value: MarkValue
    origin: int | None  # its index in the first hand, through any fixes
    verdict: MarkVerdict | None = None
    certificate: str = ""  # the judge that the verdict is shown under, unless it is the reviewer's own


class Held(BaseModel):
    """What `Hand.content` holds. Its ids are for show: they name no row of this image."""

    state: State
    version: int = 0
    review: int = 0
    annotation: int | None = None
    author: str = ""
    author_kind: Kind = Kind.MODEL
    marks: list[HeldMark] = []
    scene: Scene | None = None
    answer: str = ""
    on_image: ImageVerdict | None = None
    on_whole: MarkVerdict | None = None


def held_in(hand: Hand) -> Held:
    return Held.model_validate(hand.content)


def add_hand(attempt: Attempt, held: Held) -> Hand:
    insert(hand := unsaved(Hand, attempt=attempt, content=held.model_dump(mode="json")))
    return hand


def last_hand(attempt: Attempt) -> Hand:
    [hand] = select(Hand, order="-id", limit=1, attempt_id=attempt.pk)
    hand.attempt = attempt
    return hand


def as_image(attempt: Attempt, held: Held) -> Image:
    """A copy of its image as the reviewer sees it, which is never to be saved."""
    image = copy.copy(attempt.image)
    image.name, image.state, image.version = attempt.name, held.state, held.version
    image.is_open = held.state in OPEN_STATES
    return image


def as_annotation(project_id: int, held: Held) -> Annotation | None:
    if held.annotation is None:
        return None
    annotation = Annotation(
        pk=held.annotation,
        image=Image(project_id=project_id),
        author=held.author,
        author_kind=held.author_kind,
        scene=held.scene.model_dump() if held.scene else None,
        answer=held.answer,
    )
    rows = unsaved_rows(project_id, [mark.value for mark in held.marks])
    for row, mark in zip(rows, held.marks, strict=True):
        row.pk, row.decision = mark.id, mark.verdict.decision if mark.verdict else ""
    annotation.marks_as_read = rows
    return annotation


def as_verdicts(judge: str, held: Held) -> list[Verdict]:
    verdicts = [Verdict(mark_id=mark.id, **dict(mark.verdict)) for mark in held.marks if mark.verdict]
    if held.on_whole:
        verdicts.append(Verdict(annotation_id=held.annotation, **dict(held.on_whole)))
    if held.on_image:
        verdicts.append(Verdict(**held.on_image.model_dump(mode="json")))
    certificates: dict[int | None, str] = {mark.id: mark.certificate for mark in held.marks}
    for number, verdict in enumerate(verdicts, start=1):
        certificate = certificates.get(verdict.mark_id)
        verdict.pk, verdict.judge = number, certificate or judge
        verdict.judge_kind = Kind.CERTIFICATE if certificate else Kind.PERSON
    return verdicts


def unsaved_rows(project_id: int, marks: Sequence[MarkValue]) -> list[Mark]:
    """Rows to show these marks with. It adds no label or tag to the project."""
    labels = _named(Label, project_id, [mark.label for mark in marks])
    tags = _named(Tag, project_id, [mark.tag for mark in marks])
    return [Mark.of(mark, labels, tags) for mark in marks]


def under_current_names(project_id: int, marks: Sequence[MarkValue]) -> list[MarkValue]:
    """The marks with today's labels, which may have been renamed or merged since they were stored."""
    return [row.to_mark() for row in unsaved_rows(project_id, marks)]


def _named(model: type[N], project_id: int, names: Sequence[str | None]) -> dict[str | None, N]:
    known = model._default_manager.filter(project_id=project_id)
    rows: dict[str | None, N] = {row.name: row for row in known.filter(name__in=set(names))}
    if new := [name for name in dict.fromkeys(names) if name is not None and name not in rows]:
        last = known.aggregate(last=Max("number"))["last"] or 0
        rows |= {name: model(name=name, number=number) for number, name in enumerate(new, last + 1)}
    return rows
