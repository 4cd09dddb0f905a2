from __future__ import annotations

from typing import TYPE_CHECKING, Any

from judging import geometry
from judging.geometry import Point
from judging.shapes.kind import SAME_PLACE, PixelOverlap, ShapeKind

if TYPE_CHECKING:
    from judging.marks import Mark


class BoxKind(ShapeKind):
    has_box = True

    def check(self, mark: Mark) -> None:
        if mark.points:
            raise ValueError(f"a {mark.shape} takes no points")

    def through(self, mark: Mark, vertices: list[Point]) -> Mark:
        return mark.changed(box=geometry.bounds(vertices))

    def is_same_place(self, a: Mark, b: Mark, pixels: PixelOverlap) -> bool:
        return bool(a.box and b.box and geometry.iou(a.box, b.box) >= SAME_PLACE)

    def to_fx(self, mark: Mark) -> dict[str, Any]:
        return {"shape": "box", "box": list(mark.box or ())}

    def from_fx(self, fields: Any, extra: dict[str, Any]) -> dict[str, Any] | None:
        return {"box": fields.box} if fields.shape == "box" else None
