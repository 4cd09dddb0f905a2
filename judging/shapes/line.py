"""A line through two or more points. It is the same line whichever end it was drawn from."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from judging.geometry import Point, Size
from judging.shapes.kind import PixelOverlap, ShapeKind

if TYPE_CHECKING:
    from judging.marks import Mark

WIDTH = 0.01  # in a mask, as a fraction of the image's longer side
TOLERANCE = 0.01
HALF_WAY = 0.035  # lines this far apart, as a fraction of the image, overlap by a half
SAMPLES = 16
DISC_SIDES = 32


class LineKind(ShapeKind):
    has_area = False
    is_closed = False

    def outlines(self, vertices: list[Point], size: Size) -> list[list[Point]]:
        radius = max(1.0, WIDTH * max(size) / 2)
        bands = [_band(start, end, radius) for start, end in itertools.pairwise(vertices) if start != end]
        return [disc(point, radius) for point in vertices] + bands

    def is_same_place(self, a: Mark, b: Mark, pixels: PixelOverlap) -> bool:
        return len(a.points) == len(b.points) and any(
            np.allclose(a.points, points, rtol=0, atol=TOLERANCE) for points in (b.points, b.points[::-1])
        )

    def overlap(self, a: Mark, b: Mark, pixels: PixelOverlap) -> float:
        first, second = _evenly_along(a), _evenly_along(b)
        distance = min(np.linalg.norm(first - points, axis=1).mean() for points in (second, second[::-1]))
        return float(2 ** -((distance / HALF_WAY) ** 2))

    def to_fx(self, mark: Mark) -> dict[str, Any]:
        return {"shape": "points", "points": [list(point) for point in mark.points]}

    def from_fx(self, fields: Any, extra: dict[str, Any]) -> dict[str, Any] | None:
        return {"points": fields.points} if fields.shape == "points" else None


def disc(centre: Point, radius: float) -> list[Point]:
    angles = (math.tau * step / DISC_SIDES for step in range(DISC_SIDES))
    return [(centre[0] + radius * math.cos(angle), centre[1] + radius * math.sin(angle)) for angle in angles]


def _band(start: Point, end: Point, radius: float) -> list[Point]:
    (x0, y0), (x1, y1) = start, end
    scale = radius / math.dist(start, end)
    dx, dy = (y1 - y0) * scale, (x0 - x1) * scale
    return [(x0 + dx, y0 + dy), (x1 + dx, y1 + dy), (x1 - dx, y1 - dy), (x0 - dx, y0 - dy)]


def _evenly_along(mark: Mark) -> NDArray[np.float64]:
    points = np.array(mark.points)
    if len(points) == 1:
        return points
    along = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
    places = np.linspace(0, along[-1], SAMPLES)
    return np.column_stack([np.interp(places, along, points[:, axis]) for axis in (0, 1)])
