"""A rotated box: four corners in order, which may hang over the image's edge."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from judging import geometry
from judging.geometry import Box, Point
from judging.shapes.kind import SAME_PLACE, PixelOverlap, ShapeKind

if TYPE_CHECKING:
    from judging.marks import Mark

FX_FIELD = "rotated_box"
IMAGE = geometry.corners((0.0, 0.0, 1.0, 1.0))
ROUNDING = 1e-3


class RotatedKind(ShapeKind):
    may_overhang = True

    def check(self, mark: Mark) -> None:
        if len(mark.points) != 4:
            raise ValueError("a rotated box needs exactly four corners")
        if not _area(_shared(mark.points, IMAGE)):
            raise ValueError("a rotated box must cover some of the image")

    def bounds(self, mark: Mark) -> Box | None:
        return geometry.bounds(inside_image(mark.points))

    def through(self, mark: Mark, vertices: list[Point]) -> Mark:
        """It keeps its angle and its right angles, and takes the middle and the extent of the vertices."""
        signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
        own, wanted = signs.T @ np.array(mark.points), signs.T @ np.array(vertices)  # each has two sides, as vectors
        stretch = (own * wanted).sum(axis=1) / (own * own).sum(axis=1)
        fitted = np.mean(vertices, axis=0) + signs @ (own * stretch[:, None])
        is_rounded = np.allclose(fitted, vertices, rtol=0, atol=ROUNDING)
        try:
            return mark.changed(points=vertices if is_rounded else fitted.tolist())
        except ValueError:  # the vertices were all on the image's edge
            return mark

    def is_same_place(self, a: Mark, b: Mark, pixels: PixelOverlap) -> bool:
        return self.overlap(a, b, pixels) >= SAME_PLACE

    def overlap(self, a: Mark, b: Mark, pixels: PixelOverlap) -> float:
        """The exact IoU, whichever corner each starts from. Counting pixels would be too coarse for small boxes."""
        shared = abs(_area(_shared(a.points, b.points)))
        return min(1.0, shared / (abs(_area(a.points)) + abs(_area(b.points)) - shared))

    def to_fx(self, mark: Mark) -> dict[str, Any]:
        """fx has no such shape and no place outside the image. It gets the part inside, and the corners as a field."""
        points = [list(point) for point in inside_image(mark.points)]
        return {"shape": "points", "points": points, "closed": True, FX_FIELD: [list(point) for point in mark.points]}

    def from_fx(self, fields: Any, extra: dict[str, Any]) -> dict[str, Any] | None:
        corners = extra.get(FX_FIELD, ())
        if not (fields.shape == "points" and fields.closed and _are_corners(corners)):
            return None
        if inside_image(corners) != fields.points:  # another tool has moved the polygon, so the field is out of date
            return None
        del extra["closed"]
        return {"points": extra.pop(FX_FIELD)}


def inside_image(corners: Sequence[Point]) -> list[Point]:
    """The outline of the part that lies inside the image."""
    return [(min(1.0, max(0.0, x)), min(1.0, max(0.0, y))) for x, y in _shared(corners, IMAGE)]


def _are_corners(value: Any) -> bool:
    match value:
        case [[_, _], [_, _], [_, _], [_, _]]:
            return all(type(number) in (int, float) for point in value for number in point)
    return False


def _area(points: Sequence[Point]) -> float:
    """Positive if they run clockwise on the screen."""
    return sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in itertools.pairwise([*points, *points[:1]])) / 2


def _shared(points: Sequence[Point], window: Sequence[Point]) -> list[Point]:
    """The part of a polygon that is inside a convex one, by Sutherland and Hodgman's method."""
    kept, turn = list(points), 1 if _area(window) > 0 else -1
    for (x0, y0), (x1, y1) in itertools.pairwise([*window, window[0]]):
        depths = [(point, turn * ((x1 - x0) * (point[1] - y0) - (y1 - y0) * (point[0] - x0))) for point in kept]
        kept = []
        for (start, before), (end, after) in itertools.pairwise([*depths, *depths[:1]]):
            if before >= 0:
                kept.append(start)
            if before * after < 0:
                share = before / (before - after)
                kept.append((start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])))
    return kept
