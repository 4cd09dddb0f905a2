"""Pairs two sets of marks by optimal assignment, and names each way in which they differ."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from judging import geometry
from judging.assignment import pair_in_rounds
from judging.marks import Mark
from judging.matching import area_overlap, near_pairs

FITS = 0.5  # the usual bar for a detection
TOUCHES = 0.1  # below this, two marks of one label are on different objects


class Conflict(StrEnum):
    MISSING = "missing"
    EXTRA = "extra"
    WRONG_LABEL = "wrong-label"
    LOW_OVERLAP = "low-overlap"


@dataclass(frozen=True)
class Match:
    """Indices into the reference and the other marks. One is None where a mark has no partner."""

    reference: int | None
    other: int | None
    conflict: Conflict | None
    overlap: float = 0


def match_marks(reference: Sequence[Mark], other: Sequence[Mark], fits: float = FITS) -> list[Match]:
    """Every mark is in exactly one match. Those that agree pair first, so a conflict never takes their partner."""
    rounds: dict[Conflict | None, dict[tuple[int, int], float]]
    rounds = {None: {}, Conflict.WRONG_LABEL: {}, Conflict.LOW_OVERLAP: {}}
    for row, column in near_pairs(reference, other):
        a, b = reference[row], other[column]
        shared = float(overlap(a, b))
        if a.label == b.label and shared >= min(fits, TOUCHES):
            rounds[None if shared >= fits else Conflict.LOW_OVERLAP][row, column] = shared
        elif a.label != b.label and a.shape != "note" and shared >= FITS:
            rounds[Conflict.WRONG_LABEL][row, column] = shared
    matches = [Match(row, column, kind, rounds[kind][row, column]) for kind, row, column in pair_in_rounds(rounds)]
    rows, columns = {match.reference for match in matches}, {match.other for match in matches}
    matches += [Match(row, None, Conflict.MISSING) for row in range(len(reference)) if row not in rows]
    return matches + [Match(None, column, Conflict.EXTRA) for column in range(len(other)) if column not in columns]


def overlap(a: Mark, b: Mark) -> float:
    """From 0 to 1: IoU for areas, and nearness for points and lines. A box meets a polygon at its bounds."""
    first, second = a.bounds, b.bounds
    if first is None or second is None:
        return float(first is second)
    pixels = functools.partial(area_overlap, a, b)
    if not (a.kind.has_area and b.kind.has_area):
        return a.kind.overlap(a, b, pixels) if a.shape == b.shape else 0
    of_bounds = 1 if first == second else geometry.iou(first, second)
    if of_bounds < TOUCHES or (a.points, a.mask, a.keypoints) == (b.points, b.mask, b.keypoints):
        return of_bounds
    if a.keypoints and b.keypoints:
        return a.kind.overlap(a, b, pixels)
    if a.mask and b.mask:
        return pixels()
    return a.kind.overlap(a, b, pixels) if a.shape == b.shape and not (a.mask or b.mask) else of_bounds
