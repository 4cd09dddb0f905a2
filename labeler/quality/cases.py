"""The items behind a figure: each an image, drawn once or twice, with what is to be seen on it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from judging.marks import Mark as MarkValue
from labeler.datasets.figures import Figure, figure
from labeler.datasets.models import Image
from labeler.projects.models import Project
from labeler.review.gold.hands import unsaved_rows

MAX_NOTES = 6

KIND_NAMES = {
    "missing": "Missing",
    "extra": "Extra",
    "wrong-label": "Wrong label",
    "low-overlap": "Low overlap",
    "wrong-answer": "Wrong answer",
    "wrong-on-image": "Image verdict",
}


@dataclass(frozen=True)
class Side:
    caption: str
    marks: Sequence[MarkValue]
    stressed: Sequence[MarkValue | None] | None = None  # the others are drawn faintly


@dataclass(frozen=True)
class Case:
    image: Image
    sides: Sequence[Side]
    notes: Sequence[str]


def draw_case(project: Project, case: Case) -> tuple[Case, list[tuple[str, Figure]], list[str]]:
    sides = []
    for side in case.sides:
        styles = ["" if side.stressed is None or mark in side.stressed else "agreed" for mark in side.marks]
        rows = unsaved_rows(project.pk, side.marks)
        sides.append((side.caption, figure(project, case.image, zip(rows, styles, strict=True))))
    notes = [note if times == 1 else f"{note} ({times})" for note, times in Counter(case.notes).items()]
    more = len(notes) - MAX_NOTES
    return case, sides, [*notes[:MAX_NOTES], *([f"and {more:,} more"] if more > 0 else [])]


def describe_conflict(kind: str, marks: Iterable[MarkValue | None]) -> str:
    names = dict.fromkeys(mark.label or mark.shape for mark in marks if mark)
    return f"{KIND_NAMES[kind]}: {' or '.join(names)}"
