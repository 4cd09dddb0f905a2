"""Points and boxes in fractions of the upright image, origin top left, boxes as x0, y0, x1, y1."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Point = tuple[float, float]
Box = tuple[float, float, float, float]


class Size(NamedTuple):
    width: int
    height: int


def in_order(box: Sequence[float]) -> Box:
    x0, y0, x1, y1 = box
    if x0 <= x1 and y0 <= y1:
        return x0, y0, x1, y1
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def clipped(box: Sequence[float]) -> Box:
    x0, y0, x1, y1 = (min(1.0, max(0.0, value)) for value in box)
    return x0, y0, x1, y1


def bounds(points: Iterable[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def corners(box: Box) -> tuple[Point, ...]:
    x0, y0, x1, y1 = box
    return (x0, y0), (x1, y0), (x1, y1), (x0, y1)


def centre(box: Box) -> Point:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def contains(box: Box, point: Sequence[float]) -> bool:
    return box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3]


def overlap(a: Box, b: Box) -> float:
    return max(0.0, min(a[2], b[2]) - max(a[0], b[0])) * max(0.0, min(a[3], b[3]) - max(a[1], b[1]))


def iou(a: Box, b: Box) -> float:
    shared = overlap(a, b)
    return shared / (area(a) + area(b) - shared) if shared else 0.0


def grown(box: Box, dx: float, dy: float) -> Box:
    return box[0] - dx, box[1] - dy, box[2] + dx, box[3] + dy


def rotated(points: Iterable[Point], degrees: float, pivot: Point) -> list[Point]:
    """Clockwise. Give it pixels: in fractions, a turn would shear an image that is not square."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    offsets = ((x - pivot[0], y - pivot[1]) for x, y in points)
    return [(pivot[0] + x * cos - y * sin, pivot[1] + x * sin + y * cos) for x, y in offsets]


def cut_to(polygon: Sequence[Point], box: Box) -> list[Point]:
    """The part of a convex polygon that lies in the box."""
    return shared_part(polygon, corners(box))


def shared_part(polygon: Sequence[Point], window: Sequence[Point]) -> list[Point]:
    """The part of a polygon that is inside a convex one, by Sutherland and Hodgman's method."""
    kept, turn = list(polygon), 1 if signed_area(window) > 0 else -1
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


def signed_area(points: Sequence[Point]) -> float:
    """Of a polygon. It is positive if the points run clockwise on the screen."""
    return sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in itertools.pairwise([*points, *points[:1]])) / 2


def fractions_to_pixels(points: Iterable[Point], size: Size) -> list[Point]:
    # Rounding undoes the float error of the earlier division, so a whole pixel comes back whole.
    # It is to whole millionths of a pixel, since that is several times faster than rounding to six places.
    across, down = size.width * 1e6, size.height * 1e6
    return [(round(x * across) / 1e6, round(y * down) / 1e6) for x, y in points]


def fractions_to_pixel_xywh(box: Box, size: Size) -> Box:
    across, down = size.width * 1e6, size.height * 1e6
    x0, y0, x1, y1 = round(box[0] * across), round(box[1] * down), round(box[2] * across), round(box[3] * down)
    return x0 / 1e6, y0 / 1e6, (x1 - x0) / 1e6, (y1 - y0) / 1e6


def pixel_xywh_to_fractions(box: Sequence[float], size: Size) -> Box:
    x, y, width, height = box
    return x / size.width, y / size.height, (x + width) / size.width, (y + height) / size.height
