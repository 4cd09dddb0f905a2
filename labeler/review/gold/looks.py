"""What the work in a queue looks like, and marks made to look the same."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any

from django.db.models import QuerySet

from judging.marks import Mark as MarkValue
from judging.planting import decimals_of, rounded_like
from labeler.datasets.models import Annotation, Image, Kind, Mark, Question
from labeler.datasets.questions import question_of
from labeler.review.gold.certified import Example, examples_of
from labeler.statements import Condition, first_ids, select

NEARBY = 20  # images of the queue whose marks show what marks look like there
MAX_EXAMPLES = 300
JITTER = 0.01


@dataclass(frozen=True)
class Look:
    """Each part is read only when it is needed, which most are not if the same model has marked the gold."""

    image: Image  # the next in the queue
    queued: QuerySet[Image]  # in order
    free: Condition  # on those that this person could get
    random: Random

    @cached_property
    def _rows(self) -> list[Mark]:
        nearby = [self.image.pk, *first_ids(self.queued, self.free, NEARBY)]
        where: dict[str, Any] = {"image_id__in": nearby, "is_current": True}
        return select(Mark, "label__merged_into", "tag", order="position id", limit=MAX_EXAMPLES, **where)

    @cached_property
    def question(self) -> Question | None:
        return question_of(self.image)

    @cached_property
    def ids(self) -> tuple[int, int]:
        """Of an annotation and a mark, in the range that their author's have."""
        others = [row for row in self._rows if row.image_id != self.image.pk]
        lender = self.random.choice(others or self._rows or [Mark(1, annotation_id=1)])
        return lender.annotation_id, lender.pk

    @cached_property
    def examples(self) -> list[Example]:
        return examples_of(self._rows)

    @cached_property
    def marks(self) -> list[MarkValue]:
        return [row.to_mark() for row in self._rows]

    @cached_property
    def scores(self) -> list[float]:
        return [mark.score for mark in self.marks if mark.score is not None]

    @cached_property
    def decimals(self) -> int:
        return decimals_of(self.scores, at_least=2)

    def dressed(self, mark: MarkValue) -> MarkValue | None:
        """With the shape, the fields and about the score of one of the queue's marks, if any has a shape to suit."""
        alike = [other for other in self.marks if can_pass_for(mark, other)]
        alike = [other for other in alike if other.shape == mark.shape] or alike
        if not alike:
            return None
        other = self.random.choice([other for other in alike if other.label == mark.label] or alike)
        return shaped_like(mark, other).changed(
            score=None if other.score is None else self.score_near(other.score),
            extra={name: mark.extra.get(name, value) for name, value in other.extra.items()},
        )

    def score_near(self, score: float) -> float:
        reach = min(JITTER, 1 - score, score - min(self.scores))
        return round(score + self.random.uniform(-reach, reach), self.decimals)

    def in_line(self, marks: list[MarkValue]) -> list[MarkValue]:
        """For a queue with the least sure first: their lowest score becomes about that of its next image."""
        if not (scores := [mark.score for mark in marks if mark.score is not None]):
            return marks
        low, top = min(scores), max(scores)
        floor = round(self.image.sureness * (1 - self.random.uniform(0, JITTER / 10)), self.decimals)
        stretch = max(0, top - floor) / (top - low) if top > low else 0
        moved = {score: round(floor + (score - low) * stretch, self.decimals) for score in scores}
        return [mark if mark.score is None else mark.changed(score=moved[mark.score]) for mark in marks]

    def in_order(self, marks: list[MarkValue]) -> list[MarkValue]:
        """Puts the surest first, if the next image has its marks that way, as a detector's are."""
        annotation = self.image.annotation
        if annotation is None or annotation.scene is not None:
            return marks
        theirs = [row.to_mark() for row in annotation.mark_rows()]
        return by_score(marks) if by_score(theirs) == theirs else marks


def can_pass_for(mark: MarkValue, other: MarkValue) -> bool:
    """Whether it can be given the other's shape. Any area can be shown as its box, and a mask can be left off."""
    has_shape = mark.shape == other.shape or (mark.kind.has_area and other.shape == "box")
    return has_shape and bool(mark.mask or not other.mask)


def shaped_like(mark: MarkValue, other: MarkValue) -> MarkValue:
    if mark.shape != other.shape:
        mark = mark.changed(shape="box", box=mark.bounds, points=(), keypoints=())
    mark = mark.changed(mask=mark.mask if other.mask else None, tag=other.tag, color=other.color)
    return mark if mark.strap else rounded_like(mark, other)  # an inventory's details restate its box


def by_score(marks: Sequence[MarkValue]) -> list[MarkValue]:
    return sorted(marks, key=lambda mark: -(mark.score or 0))


def is_own_file(annotation: Annotation, image: Image) -> bool:
    """Whether its author is a file about this image alone, such as `a/1.jpg.json` or `labels/1.txt`."""
    name = posixpath.basename(annotation.author).casefold()
    return annotation.author_kind == Kind.IMPORT and name.startswith(f"{image.stem}.")


def name_beside(image: Image, other: Image) -> str:
    """Its file name, in the other's folder."""
    return posixpath.join(posixpath.dirname(other.name), posixpath.basename(image.name))
