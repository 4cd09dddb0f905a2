"""The questions that a shape answers. The default answers are those of a closed outline through `points`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from judging import geometry
from judging.geometry import Box, Point, Size

if TYPE_CHECKING:
    from judging.marks import Mark

SAME_PLACE = 0.8  # the IoU from which two people drew the same thing
PixelOverlap = Callable[[], float]  # the IoU of two marks' pixels, which is slow to work out


class ShapeKind:
    has_box = False  # its geometry is `box`, and not `points`
    has_area = True
    has_keypoints = False
    is_closed = True
    may_overhang = False  # its points may lie outside the image

    def check(self, mark: Mark) -> None:
        """Raises ValueError if the mark's geometry does not suit the shape."""
        if len(mark.points) < 2:
            raise ValueError(f"a {mark.shape} needs at least two points")

    def bounds(self, mark: Mark) -> Box | None:
        return geometry.bounds(mark.points) if mark.points else mark.box

    def through(self, mark: Mark, vertices: list[Point]) -> Mark:
        """The mark with its vertices moved to these."""
        return mark.changed(points=vertices)

    def outlines(self, vertices: list[Point], size: Size) -> list[list[Point]]:
        """Polygons whose union is its area in a mask. All are in pixels."""
        return [vertices] if vertices else []

    def is_same_place(self, a: Mark, b: Mark, pixels: PixelOverlap) -> bool:
        """Whether two blind reviewers agree. Both marks have this shape."""
        return pixels() >= SAME_PLACE

    def overlap(self, a: Mark, b: Mark, pixels: PixelOverlap) -> float:
        """From 0 to 1, for grading. Both marks have this shape."""
        return pixels()

    def to_fx(self, mark: Mark) -> dict[str, Any]:
        raise NotImplementedError

    def from_fx(self, fields: Any, extra: dict[str, Any]) -> dict[str, Any] | None:
        """The geometry of an fx mark, or None if it has another shape. It removes what it uses from `extra`.

        The last shape in `SHAPES` is asked first, so a new one can refine an older one's form.
        """
        raise NotImplementedError
