from __future__ import annotations

from typing import TYPE_CHECKING, Any

from judging.geometry import Point, Size
from judging.shapes.kind import ShapeKind
from judging.shapes.line import LineKind

if TYPE_CHECKING:
    from judging.marks import Mark


class PolygonKind(ShapeKind):
    def outlines(self, vertices: list[Point], size: Size) -> list[list[Point]]:
        return LineKind().outlines(vertices, size) if len(vertices) == 2 else [vertices]

    def to_fx(self, mark: Mark) -> dict[str, Any]:
        return LineKind().to_fx(mark) | {"closed": True}

    def from_fx(self, fields: Any, extra: dict[str, Any]) -> dict[str, Any] | None:
        return {"points": fields.points} if fields.shape == "points" and fields.closed and extra.pop("closed") else None
