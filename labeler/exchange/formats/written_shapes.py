"""Rules that writers share, for the marks that a format cannot hold as they are. Each counts what it gives up."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from judging import geometry
from judging.geometry import Box, Point, Size
from judging.marks import Mark
from judging.outlines import outline_of
from judging.rle import PixelMask
from labeler.exchange.exports.bundle import to_json


def plain_number(value: float, places: int = 6) -> str:
    return f"{round(value, places) + 0.0:.{places}f}".rstrip("0").rstrip(".")


def plain_text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value).decode()


def in_pixels(box: Box, size: Size) -> Box:
    (x0, y0), (x1, y1) = geometry.fractions_to_pixels([box[:2], box[2:]], size)
    return x0, y0, x1, y1


def upright_box(mark: Mark, losses: Counter[str]) -> Box | None:
    if not (mark.kind.has_area or mark.mask) or mark.bounds is None:
        losses[f"{mark.shape} marks"] += 1
        return None
    losses["polygons and pixel masks, written as boxes"] += bool(mark.mask or mark.shape == "polygon")
    losses["rotated boxes, written upright"] += mark.shape == "rotated"
    return mark.box or (mark.mask.bounds if mark.mask else mark.bounds)


def four_corners(mark: Mark, size: Size, losses: Counter[str]) -> Sequence[Point] | None:
    """Any other outline gives the smallest rectangle round it."""
    if not (mark.kind.has_area or mark.mask):
        losses[f"{mark.shape} marks"] += 1
        return None
    if not mark.mask and len(mark.vertices) == 4:
        return mark.vertices
    losses["polygons and pixel masks, written as the smallest rectangle round them"] += 1
    pixels = (mark.mask and traced(mark.mask)) or geometry.fractions_to_pixels(mark.vertices, size)
    return [(x / size.width, y / size.height) for x, y in _smallest_rectangle(np.array(pixels, float))]


def _smallest_rectangle(points: NDArray[np.float64]) -> list[Point]:
    """It lies along one side of the convex hull."""
    from scipy.spatial import ConvexHull, QhullError  # slow to load

    try:
        points = points[ConvexHull(points).vertices]
    except QhullError:  # they are on one line
        points = points[np.lexsort(points.T)[[0, -1]]]
    outline = [(x, y) for x, y in points.tolist()]
    angles = [math.degrees(math.atan2(y, x)) for x, y in np.roll(points, -1, axis=0) - points]
    boxes = {angle: geometry.bounds(geometry.rotated(outline, -angle, (0, 0))) for angle in angles}
    angle = min(boxes, key=lambda angle: geometry.area(boxes[angle]))
    return geometry.rotated(geometry.corners(boxes[angle]), angle, (0, 0))


def traced(mask: PixelMask) -> list[Point]:
    """One outline in pixels, with cuts to its holes and parts."""
    pixels, left, top = mask.patch()
    return [(x + left, y + top) for x, y in outline_of(pixels)]


def note_losses(mark: Mark, losses: Counter[str], *, kept: Collection[str] = (), keeps_keypoints: bool = False) -> None:
    """For a format with no attributes. `kept` names the extra fields that it does hold."""
    has_details = mark.score is not None or mark.tag or mark.color or mark.extra.keys() - set(kept) or mark.strap
    losses["marks' scores, tags, colours, extra fields and other details"] += bool(has_details)
    losses["skeletons' keypoints"] += bool(mark.keypoints) and not keeps_keypoints
