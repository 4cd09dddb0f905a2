"""Turns other tools' pixel coordinates into marks in the one frame."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from judging import fx, geometry
from judging.errors import Refused, explain
from judging.geometry import Box, Point, Size
from judging.json_text import check_storable
from judging.marks import Mark, Shape
from judging.rle import PixelMask

OVERSHOOT = 0.02  # of the image's side, or one pixel if that is more: up to here it is rounding, and is clipped
ELLIPSE_SIDES = 48
# A file's own fields with these names get a trailing underscore, since fx would take them for ours.
RESERVED = frozenset({"shape", "at", "points", "closed", "box", "label", "color", "tag", "score", "mask", "strap"})
# For the EXIF orientations that swap the sides: after swapping x and y, whether each is then mirrored.
MIRRORS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}


@dataclass(frozen=True)
class Canvas:
    """The pixels that a file's coordinates refer to: the upright image, or the sideways one that its file stores."""

    size: Size
    turn: int = 0  # the EXIF orientation that is still to be applied
    in_fractions: bool = False  # its coordinates are fractions of these pixels

    @classmethod
    def declared(cls, width: Any, height: Any, upright: Size, orientation: int) -> Self:
        """A file that declares no size, or 0, means the upright image."""
        size = Size(round(number(width or 0, "the width")), round(number(height or 0, "the height")))
        if size == upright or 0 in size:
            return cls(upright)
        if orientation in MIRRORS and size == upright[::-1]:
            return cls(size, orientation)
        raise Refused("the file gives its size as {}x{}, and the image is {}x{}".format(*size, *upright))

    @property
    def upright_size(self) -> Size:
        return Size(*self.size[::-1]) if self.turn else self.size

    def pixels(self, shares: Sequence[float], whole: float = 1) -> list[float]:
        """x, y, x, y... from fractions, or from percentages if the `whole` is 100."""
        return [share / whole * self.size[place % 2] for place, share in enumerate(shares)]

    def in_pixels(self, values: Sequence[float]) -> Sequence[float]:
        """x, y, x, y... in the file's own units."""
        return self.pixels(values) if self.in_fractions else values

    def box(self, corners: Sequence[Any], *, may_overhang: bool = False) -> Box:
        """From x0, y0, x1, y1. A model's box `may_overhang` the image by any amount."""
        x0, y0, x1, y1 = self.in_pixels(numbers(corners, 4, "a box"))
        return self._box(x0, y0, x1, y1, may_overhang)

    def box_from_xywh(self, values: Sequence[Any], *, may_overhang: bool = False) -> Box:
        x, y, width, height = self.in_pixels(numbers(values, 4, "a box"))
        return self._box(x, y, x + width, y + height, may_overhang)

    def _box(self, x0: float, y0: float, x1: float, y1: float, may_overhang: bool) -> Box:
        if x1 < x0 or y1 < y0:
            raise Refused(f"the box has a negative {'width' if x1 < x0 else 'height'}")
        width, height = self.size
        if not self.turn and x0 >= 0 and y0 >= 0 and x1 <= width and y1 <= height:  # as nearly all are
            return x0 / width, y0 / height, x1 / width, y1 / height
        if may_overhang and geometry.overlap((x0, y0, x1, y1), (0, 0, *self.size)):
            x0, y0, x1, y1 = max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)
        return geometry.in_order((*self._point(x0, y0), *self._point(x1, y1)))

    def points(self, pairs: Any) -> list[Point]:
        if not isinstance(pairs, list | tuple):
            raise Refused("its points are not a list")
        return [self._point(*self.in_pixels(numbers(pair, 2, "a point"))) for pair in pairs]

    def rotated_box(self, corners: Sequence[Any], degrees: float, pivot: Point | None = None) -> list[Point]:
        """The outline of a box turned clockwise, round its centre unless a `pivot` is given."""
        x0, y0, x1, y1 = self.in_pixels(numbers(corners, 4, "a box"))
        box = x0, y0, x1, y1
        return self.cut(geometry.rotated(geometry.corners(box), degrees, pivot or geometry.centre(box)))

    def ellipse(self, centre: Point, radii: Point, degrees: float = 0) -> list[Point]:
        angles = [math.tau * step / ELLIPSE_SIDES for step in range(ELLIPSE_SIDES)]
        x, y, across, down = self.in_pixels([*centre, *radii])
        return self.cut(
            geometry.rotated([(x + across * math.cos(a), y + down * math.sin(a)) for a in angles], degrees, (x, y))
        )

    def require_size(self, mask: Size) -> None:
        if mask != self.size:
            raise Refused("its mask is {}x{}, and the image is {}x{}".format(*mask, *self.size))

    def upright(self, pixels: NDArray[Any]) -> NDArray[Any]:
        self.require_size(Size(*pixels.shape[::-1]))
        if not self.turn:
            return pixels
        mirror_x, mirror_y = MIRRORS[self.turn]
        return pixels.T[:: -1 if mirror_y else 1, :: -1 if mirror_x else 1]

    def mask(self, mask: PixelMask) -> PixelMask:
        self.require_size(mask.image_size)
        return PixelMask.from_array(self.upright(mask.to_array())) if self.turn else mask

    def patch(self, pixels: NDArray[np.bool_], left: int, top: int) -> PixelMask:
        """A mask that is given for a part of the image only."""
        self._box(left, top, left + pixels.shape[1], top + pixels.shape[0], False)
        inside = pixels[max(-top, 0) : max(self.size.height - top, 0), max(-left, 0) : max(self.size.width - left, 0)]
        return self.mask(PixelMask.from_part(inside, max(left, 0), max(top, 0), self.size))

    def overhanging(self, outline: Sequence[Point]) -> list[Point]:
        """From pixels, for a shape that may reach past the image's edge."""
        return [self._turned(x / self.size.width, y / self.size.height) for x, y in outline]

    def cut(self, outline: Sequence[Point]) -> list[Point]:
        """From pixels: the part of a convex outline that is inside the image."""
        if len(inside := geometry.cut_to(outline, (0, 0, *self.size))) < 3:
            raise Refused("it lies outside the image")
        return [self._point(x, y) for x, y in inside]

    def _point(self, x: float, y: float) -> Point:
        return self._turned(_fraction("x", x, self.size.width), _fraction("y", y, self.size.height))

    def _turned(self, x: float, y: float) -> Point:
        if not self.turn:
            return x, y
        mirror_x, mirror_y = MIRRORS[self.turn]
        return 1 - y if mirror_x else y, 1 - x if mirror_y else x


def _fraction(axis: str, pixels: float, side: int) -> float:
    if 0 <= pixels <= side:
        return pixels / side
    if max(-pixels, pixels - side) > max(1, side * OVERSHOOT):
        raise Refused(f"{axis} is {pixels:g} px, which is {pixels / side:.0%} of the image's {side} px")
    return float(pixels > 0)


def number(value: Any, what: str) -> float:
    """Text counts too, even with a decimal comma, since XML has nothing else and some programs follow the locale."""
    if type(value) is float and math.isfinite(value):
        return value
    try:
        result = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result) or isinstance(value, bool):
        raise Refused(f"{what} is missing" if value in (None, "") else f"{what} is {value!r:.40}, which is no number")
    return result


def numbers(values: Any, count: int, what: str) -> list[float]:
    if not isinstance(values, list | tuple) or len(values) != count:
        raise Refused(f"{what} needs {count} numbers, and has {values!r:.60}")
    return [v if type(v) is float and math.isfinite(v) else number(v, f"a coordinate of {what}") for v in values]


def foreign_mark(shape: Shape, label: Any, *, extra: Mapping[str, Any] = {}, score: Any = None, **area: Any) -> Mark:
    """A mark from another tool's file. `area` has its `box`, `points` or `mask`; a mask alone brings its own box."""
    fields = {f"{name}_" if name in RESERVED else name: value for name, value in extra.items()}
    if score is not None and not 0 <= (score := number(score, "the score")) <= 1:
        fields["score_"], score = score, None  # a logit or a percentage, which is kept but cannot be compared
    if shape == "box" and "box" not in area:
        area["box"] = geometry.clipped(area["mask"].bounds)
    label = None if label in (None, "") else str(label)
    if not (label is None or label.isprintable()):
        check_storable(label)
    if shape == "box" and len(area) == 1 and not fields:  # a plain box, which has only this left to check
        x0, y0, x1, y1 = box = tuple(map(float, area["box"]))
        if 0 <= x0 <= x1 <= 1 and 0 <= y0 <= y1 <= 1:
            return Mark.unchecked({"shape": shape, "box": box, "label": label, "score": score, "extra": fields})
    try:
        mark = Mark(shape=shape, label=label, score=score, extra=fields, **area)
    except ValidationError as error:
        raise Refused(explain(error)) from None
    if fields:
        check_storable(fields)
        fx.check_writable(mark)
    return mark


def foreign_fields(mark: Mark) -> dict[str, Any]:
    """Its extra fields, by the names that they had in their own file."""
    return {
        name[:-1] if name.endswith("_") and name[:-1] in RESERVED else name: mark.extra[name]
        for name in sorted(mark.extra)
    }
