from __future__ import annotations

from typing import TYPE_CHECKING, Any

from judging.geometry import Point, Size
from judging.shapes.line import LineKind, disc

if TYPE_CHECKING:
    from judging.marks import Mark

RADIUS = 0.01  # in a mask, as a fraction of the image's longer side


class PointKind(LineKind):
    """It is compared as a line of one point."""

    is_closed = True  # which draws it as a dot

    def check(self, mark: Mark) -> None:
        if len(mark.points) != 1:
            raise ValueError("a point mark needs exactly one point")

    def outlines(self, vertices: list[Point], size: Size) -> list[list[Point]]:
        return [disc(vertices[0], max(1.0, RADIUS * max(size)))]

    def to_fx(self, mark: Mark) -> dict[str, Any]:
        return {"shape": "point", "at": list(mark.points[0])}

    def from_fx(self, fields: Any, extra: dict[str, Any]) -> dict[str, Any] | None:
        return {"points": [fields.at]} if fields.shape == "point" else None
