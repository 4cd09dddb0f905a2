"""A rotated box: four corners in order, which may hang over the image's edge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from judging import geometry
from judging.geometry import Box, Point, shared_part, signed_area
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
        if not signed_area(shared_part(mark.points, IMAGE)):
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
        shared = abs(signed_area(shared_part(a.points, b.points)))
        return min(1.0, shared / (abs(signed_area(a.points)) + abs(signed_area(b.points)) - shared))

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
    return [(min(1.0, max(0.0, x)), min(1.0, max(0.0, y))) for x, y in shared_part(corners, IMAGE)]


def _are_corners(value: Any) -> bool:
    match value:
        case [[_, _], [_, _], [_, _], [_, _]]:
            return all(type(number) in (int, float) for point in value for number in point)
    return False
