"""Runs a detector on overlapping tiles of a picture whose objects would be specks at the model's own size."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

from PIL import Image, ImageStat

from judging import geometry
from judging.detections import Detection, without_duplicates
from judging.geometry import Box, Size
from judging.marks import MAX_MARKS
from judging.pyramids import Window, is_huge
from judging.routes.config import Route
from judging.routes.model import back_end

# The learned detector has tiles of its own, and a team's function may do as it likes.
KINDS = ("detector", "open-detector", "onnx")
SIDE = 1280  # pixels
OVERLAP = 0.2  # of a tile's side. An object that is no larger lies whole in some tile.
STEP = 4  # from one size of tile to the next, so that objects of every size are seen whole and large enough
RIM = 0.005  # of a tile's side. A box that comes so near to a cut is taken for a part of an object.
SMALL = 0.03  # of the picture's longer side
PROBES = 3
CLOSE_SIDE, CLOSE_PADDING = 1024, 0.15  # a segmenter's own size, and the surroundings that it gets, as a share of a box


def tile_side(route: Route, size: tuple[int, int]) -> int | None:
    """The side of the smallest tiles for a picture of this size, or None if it is always taken whole."""
    side = SIDE * is_huge(size) if route.tile_side is None else route.tile_side
    return side if route.kind in KINDS and 0 < side < max(size) else None


def cache_key(route: Route, size: tuple[int, int]) -> list[object]:
    """The settings that tiled answers depend on. It is empty for a picture that is taken whole."""
    return [("tiles", route.tile_side, route.min_score)] if tile_side(route, size) else []


def detect(route: Route, picture: Image.Image, min_score: float, labels: Collection[str] = ()) -> list[Detection]:
    """Runs the route's detector on the whole picture, and then on tiles of each size.

    Unless the route sets `tile_side`, only a huge picture is tiled, and only if its objects seem small.
    """
    whole: list[Detection] = back_end(route).detect(route, picture, min_score, labels)
    if (side := tile_side(route, picture.size)) is None:
        return whole
    seen: dict[Window, list[Detection]] = {}

    def look(window: Window) -> list[Detection]:
        if window not in seen:
            found = back_end(route).detect(route, picture.crop(window), min_score, labels)
            seen[window] = list(_placed(found, window, picture.size))
        return seen[window]

    def sure_lengths(found: list[Detection]) -> list[float]:
        return [_length(one, picture.size) / max(picture.size) for one in found if one.score >= route.min_score]

    if route.tile_side is None and min(sure_lengths(whole), default=0) > SMALL:
        busiest = sorted(windows(picture.size, side), key=lambda window: -_contrast(picture, window))[:PROBES]
        if not any(length <= SMALL for window in busiest for length in sure_lengths(look(window))):
            return whole
    found, least = [], 0.0
    while not least or side < max(picture.size) / 2:
        found += [one for at in windows(picture.size, side) for one in look(at) if _length(one, picture.size) >= least]
        side, least = side * STEP, side * OVERLAP / 2  # the finer tiles have seen smaller ones better
    found += [one for one in whole if _length(one, picture.size) >= least]
    return without_duplicates(found, iou=0.5)[:MAX_MARKS]


def windows(size: tuple[int, int], side: int) -> list[Window]:
    def spans(length: int) -> list[tuple[int, int]]:
        steps = max(0, math.ceil((length - side) / (side * (1 - OVERLAP))))
        starts = [round(step * (length - side) / steps) for step in range(steps + 1)] if steps else [0]
        return [(start, min(start + side, length)) for start in starts]

    return [(left, top, right, bottom) for top, bottom in spans(size[1]) for left, right in spans(size[0])]


def window_around(box: Box, size: Size) -> Window:
    """The part of a picture in which to segment a box: all of it, or in a huge one the smallest tile that holds it.

    The tiles are fixed, so that boxes which lie together share one embedding.
    """
    padded = geometry.grown(box, (box[2] - box[0]) * CLOSE_PADDING, (box[3] - box[1]) * CLOSE_PADDING)
    x0, y0, x1, y1 = geometry.clipped(padded)
    corners, side = geometry.fractions_to_pixels([(x0, y0), (x1, y1)], size), CLOSE_SIDE
    while is_huge(size) and side < max(size) / 2:
        for window in windows(size, side):
            if all(geometry.contains(window, corner) for corner in corners):
                return window
        side *= 2
    return 0, 0, *size


def _placed(found: list[Detection], window: Window, size: tuple[int, int]) -> Iterator[Detection]:
    """In the whole picture's frame, without those that the window cuts."""
    is_cut = window[0] > 0, window[1] > 0, window[2] < size[0], window[3] < size[1]
    for one in found:
        gaps = one.box[0], one.box[1], 1 - one.box[2], 1 - one.box[3]
        if not any(cut and gap < RIM for cut, gap in zip(is_cut, gaps, strict=True)):
            pixels = (window[n % 2] + at * (window[n % 2 + 2] - window[n % 2]) for n, at in enumerate(one.box))
            box = geometry.clipped([round(at / size[n % 2], 7) for n, at in enumerate(pixels)])
            if geometry.area(box):
                yield replace(one, box=box)


def _length(found: Detection, size: tuple[int, int]) -> float:
    return max((found.box[2] - found.box[0]) * size[0], (found.box[3] - found.box[1]) * size[1])


def _contrast(picture: Image.Image, window: Window) -> float:
    return sum(ImageStat.Stat(picture.resize((64, 64), Image.Resampling.NEAREST, window)).stddev)
