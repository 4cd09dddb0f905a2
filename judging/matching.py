"""Pairs the marks of two people, to tell whether they saw the same things."""

from collections.abc import Sequence

import numpy as np

from judging import geometry
from judging.assignment import best_pairs
from judging.geometry import Size
from judging.marks import Mark
from judging.masks import rasterise

SAME_PLACE = 0.8
POINT_TOLERANCE = 0.01
RASTER = Size(512, 512)
FROM_THE_BOX = {"id", "location", "salience", "visibility", "bounding_description", "brief_description"}


def same_mark(a: Mark, b: Mark) -> bool:
    """Whether the two say the same thing about the same place, allowing for two people's hands."""
    if (a.shape, a.label, a.tag, a.extra) != (b.shape, b.label, b.tag, b.extra) or _stated(a) != _stated(b):
        return False
    if a.mask != b.mask and not (a.mask and b.mask and area_overlap(a, b, a.mask.image_size) >= SAME_PLACE):
        return False
    if (a.box, a.points) == (b.box, b.points):
        return True
    if a.box and b.box:
        return geometry.iou(a.box, b.box) >= SAME_PLACE
    if a.shape == "polygon":
        return area_overlap(a, b, a.mask.image_size if a.mask else RASTER) >= SAME_PLACE
    # A line is the same line whichever end it was drawn from.
    return len(a.points) == len(b.points) and any(
        np.allclose(a.points, points, rtol=0, atol=POINT_TOLERANCE) for points in (b.points, b.points[::-1])
    )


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
