"""Pairs two sets of marks by optimal assignment, and names each way in which they differ."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from judging import geometry
from judging.assignment import best_pairs
from judging.marks import Mark
from judging.matching import RASTER, area_overlap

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
    overlaps = np.array([[overlap(a, b) for b in other] for a in reference]).reshape(len(reference), len(other))
    same_label = np.array([[a.label == b.label for b in other] for a in reference], bool).reshape(overlaps.shape)
    is_note = np.array([mark.shape == "note" for mark in reference], bool)[:, None]
    rounds = {
        None: same_label & (overlaps >= fits),
        Conflict.WRONG_LABEL: ~same_label & ~is_note & (overlaps >= FITS),
        Conflict.LOW_OVERLAP: same_label & (overlaps >= TOUCHES),
    }
    free_rows, free_columns = np.ones(len(reference), bool), np.ones(len(other), bool)
    matches = []
    for conflict, allowed in rounds.items():
        # The constant makes the number of pairs count before their closeness.
        worth = np.where(allowed & free_rows[:, None] & free_columns, len(reference) + overlaps, 0)
        for row, column in best_pairs(worth, maximise=True):
            if worth[row, column]:
                matches.append(Match(int(row), int(column), conflict, float(overlaps[row, column])))
                free_rows[row] = free_columns[column] = False
    matches += [Match(int(row), None, Conflict.MISSING) for row in np.flatnonzero(free_rows)]
    return matches + [Match(None, int(column), Conflict.EXTRA) for column in np.flatnonzero(free_columns)]


def overlap(a: Mark, b: Mark) -> float:
    """From 0 to 1: IoU for areas, and nearness for points and lines. A box meets a polygon at its bounds."""
    first, second = a.bounds, b.bounds
    if first is None or second is None:
        return float(first is second)
    pixels = functools.partial(area_overlap, a, b, RASTER)
    if not (a.kind.has_area and b.kind.has_area):
        return a.kind.overlap(a, b, pixels) if a.shape == b.shape else 0
    of_bounds = 1 if first == second else geometry.iou(first, second)
    if of_bounds < TOUCHES or (a.points, a.mask, a.keypoints) == (b.points, b.mask, b.keypoints):
        return of_bounds
    if a.keypoints and b.keypoints:
        return a.kind.overlap(a, b, pixels)
    if a.mask and b.mask:
        return area_overlap(a, b, a.mask.image_size)
    return a.kind.overlap(a, b, pixels) if a.shape == b.shape and not (a.mask or b.mask) else of_bounds
