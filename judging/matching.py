"""Pairs the marks of two people, to tell whether they saw the same things."""

from collections.abc import Sequence

import numpy as np

from judging.assignment import best_pairs
from judging.geometry import Size
from judging.marks import Mark
from judging.masks import rasterise
from judging.shapes.kind import SAME_PLACE

RASTER = Size(512, 512)
FROM_THE_BOX = {"id", "location", "salience", "visibility", "bounding_description", "brief_description"}


def same_mark(a: Mark, b: Mark) -> bool:
    """Whether the two say the same thing about the same place, allowing for two people's hands."""
    if (a.shape, a.label, a.tag, a.extra) != (b.shape, b.label, b.tag, b.extra) or _stated(a) != _stated(b):
        return False
    if a.mask != b.mask and not (a.mask and b.mask and area_overlap(a, b, a.mask.image_size) >= SAME_PLACE):
        return False
    if (a.box, a.points, a.keypoints) == (b.box, b.points, b.keypoints):
        return True
    return a.kind.is_same_place(a, b, lambda: area_overlap(a, b, a.mask.image_size if a.mask else RASTER))


def pair_marks(first: Sequence[Mark], second: Sequence[Mark]) -> list[tuple[int, int]]:
    """The largest one-to-one pairing of same marks, as indices."""
    if not first or not second:
        return []
    same = np.array([[same_mark(a, b) for b in second] for a in first])
    return [(int(row), int(column)) for row, column in best_pairs(same, maximise=True) if same[row, column]]


def area_overlap(a: Mark, b: Mark, size: Size) -> float:
    """The IoU of their pixels."""
    first, second = rasterise([a], size), rasterise([b], size)
    return float((first & second).sum() / max(1, (first | second).sum()))


def _stated(mark: Mark) -> dict[str, object]:
    """The STRAP details that do not shift when a box is drawn a little differently."""
    return {name: value for name, value in (mark.strap or {}).items() if name not in FROM_THE_BOX}
