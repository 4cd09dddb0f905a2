"""Grades a review against the right marks."""

from collections.abc import Sequence
from dataclasses import dataclass

from judging.conflicts import FITS, Conflict, match_marks, overlap
from judging.marks import Mark
from judging.shapes.kind import SAME_PLACE


@dataclass(frozen=True)
class Kept:
    """A mark that the reviewer stood by."""

    value: Mark
    origin: int | None  # the index of the shown mark that it is or was fixed from


@dataclass(frozen=True)
class Mistake:
    conflict: Conflict
    right: Mark | None
    given: Mark | None

    def is_at(self, place: Mark) -> bool:
        return any(mark and overlap(mark, place) >= FITS for mark in (self.right, self.given))


@dataclass(frozen=True)
class Grade:
    decisions: int  # one for each right mark, each shown mark with nothing behind it, and each wrongly added one
    mistakes: list[Mistake]


def grade(right: Sequence[Mark], shown: Sequence[Mark], kept: Sequence[Kept]) -> Grade:
    """Rejecting a flawed mark is as good as fixing it. Between FITS and SAME_PLACE, either verdict is fair."""
    at_first = match_marks(right, shown)
    flawed = {m.reference for m in at_first if m.other is not None and (m.conflict or m.overlap < SAME_PLACE)}
    spare = {match.other for match in at_first if match.conflict == Conflict.EXTRA}
    mistakes, invented = [], 0
    for match in match_marks(right, [one.value for one in kept]):
        given = None if match.other is None else kept[match.other]
        if match.conflict is None or (given is None and match.reference in flawed):
            continue
        if given and match.conflict == Conflict.EXTRA:
            if given.origin is not None and given.origin in spare and _is_remade(shown[given.origin], given.value):
                continue  # whoever made the gold may have rejected what this reviewer took the trouble to fix
            invented += given.origin is None
        truth = None if match.reference is None else right[match.reference]
        mistakes.append(Mistake(match.conflict, truth, given.value if given else None))
    return Grade(max(len(right) + len(spare) + invented, len(mistakes)), mistakes)


def deserves_accepting(mark: Mark, right: Sequence[Mark]) -> bool | None:
    """For a mark that is shown alone, so that nobody can tell a duplicate. None where either verdict is fair."""
    best = max((overlap(mark, other) for other in right if other.label == mark.label), default=0)
    return None if FITS <= best < SAME_PLACE else best >= SAME_PLACE


def _is_remade(before: Mark, after: Mark) -> bool:
    return before.label != after.label or overlap(before, after) < SAME_PLACE
