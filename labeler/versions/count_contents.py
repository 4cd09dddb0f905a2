"""Images and marks, counted in groups fine enough for any choice that an export offers."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from labeler.datasets.models import Decision, Image, Kind, Label, Mark, Review, State, Tag, Verdict


class ImageGroup(NamedTuple):
    split: str
    state: str
    is_marked: bool  # it has an annotation
    has_accepted: bool  # asked only of one that is partly reviewed
    is_unsearched: bool
    images: int


class MarkGroup(NamedTuple):
    split: str
    state: str  # of their images
    label: str  # its name at the time, or empty
    tag: str | None
    decision: str
    is_note: bool
    is_held: bool  # its label is kept out of the list
    marks: int


@dataclass(frozen=True)
class Counts:
    images: list[ImageGroup]
    marks: list[MarkGroup]  # none is rejected

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        images, marks = stored.get("images", []), stored.get("marks", [])
        return cls([ImageGroup(*group) for group in images], [MarkGroup(*group) for group in marks])

    @property
    def total_images(self) -> int:
        return sum(group.images for group in self.images)

    @property
    def finished_images(self) -> int:
        return sum(group.images for group in self.images if group.state == State.REVIEWED)

    @property
    def accepted_marks(self) -> int:
        return self.accepted.total()

    @property
    def splits(self) -> dict[str, int]:
        """Images by split. Those with none are under an empty name."""
        counts = Counter[str]()
        for group in self.images:
            counts[group.split] += group.images
        return {split: counts[split] for split in ("train", "val", "test", "") if counts[split]}

    @property
    def accepted(self) -> Counter[tuple[str, str]]:
        """The marks that an export holds unless it is asked for others, by label and split."""
        counts = Counter[tuple[str, str]]()
        for group in self.marks:
            if group.decision and group.state in (State.REVIEWED, State.PARTIAL) and not group.is_held:
                counts[group.label, group.split] += group.marks
        return counts


def unsearched() -> Q:
    """Finished images that no person, file or certificate has called complete."""
    wholes = Verdict.objects.filter(subject=Verdict.Subject.ANNOTATION, decision=Decision.ACCEPT, advisory=False)
    wholes = wholes.exclude(Q(is_revoked=True) | Q(review__action=Review.Action.BULK, judge_kind=Kind.PERSON))
    # Asked with EXISTS, PostgreSQL may read every verdict for the sake of a few images.
    first = Subquery(wholes.filter(image=OuterRef("pk")).values("pk")[:1])
    return Q(state=State.REVIEWED) & Q(IsNull(first, True))


def count_contents(images: QuerySet[Image]) -> Counts:
    return Counts(_count_images(images), count_marks_on(images))


def _count_images(images: QuerySet[Image]) -> list[ImageGroup]:
    accepted = Mark.objects.filter(image=OuterRef("pk"), is_current=True, decision=Decision.ACCEPT)
    groups = images.order_by().annotate(
        is_marked=Q(annotation__isnull=False),
        has_accepted=Q(state=State.PARTIAL) & Exists(accepted),
        is_unsearched=unsearched(),
    )
    return sorted(ImageGroup(*row) for row in groups.values_list(*ImageGroup._fields[:-1]).annotate(Count("pk")))


def count_marks_on(images: QuerySet[Image], of_labels: Collection[int] | None = None) -> list[MarkGroup]:
    marks = Mark.objects.filter(image__in=images, is_current=True).exclude(decision=Decision.REJECT).order_by()
    if of_labels is not None:  # by their ids, with their earlier names
        names = Label.objects.filter(Q(pk__in=of_labels) | Q(merged_into__in=of_labels))
        marks = marks.filter(label__in=list(names.values_list("pk", flat=True)))
    rows = list(
        marks.values_list("image__split", "image__state", "label", "tag", "decision", "shape").annotate(Count("pk"))
    )
    labels = Label.objects.select_related("merged_into").in_bulk({row[2] for row in rows if row[2]})
    tags = Tag.objects.in_bulk({row[3] for row in rows if row[3]})
    groups = Counter[tuple[str, str, str, str | None, str, bool, bool]]()
    for split, state, label_id, tag_id, decision, shape, count in rows:
        label, tag = labels[label_id].current if label_id else None, tags[tag_id].name if tag_id else None
        if label and shape == "note" and not label.is_listed:  # it is the note's text
            label = None
        is_held = bool(label and label.hold) and shape != "note"
        groups[split, state, label.name if label else "", tag, decision, shape == "note", is_held] += count
    return [MarkGroup(*group, count) for group, count in groups.items()]
