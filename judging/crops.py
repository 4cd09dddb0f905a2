"""Crops, cut to the same pixels as fx cuts them."""

from collections.abc import Iterable

from PIL import Image

from judging import geometry
from judging.errors import Refused
from judging.geometry import Box, Size
from judging.marks import Mark


def crop_pixels(box: Box, size: Size, padding: float = 0.0) -> tuple[int, int, int, int]:
    """Left, top, right and bottom. Each side gains `padding` times the box's own width or height."""
    x0, y0, x1, y1 = geometry.grown(box, (box[2] - box[0]) * padding, (box[3] - box[1]) * padding)
    left, top = max(0, round(x0 * size.width)), max(0, round(y0 * size.height))
    right, bottom = min(size.width, round(x1 * size.width)), min(size.height, round(y1 * size.height))
    if right <= left or bottom <= top:
        raise Refused(f"the box {list(box)} covers no pixel of a {size.width}x{size.height} image")
    return left, top, right, bottom


def square_window(box: Box, size: Size, padding: float, min_side: float) -> tuple[int, int, int, int]:
    """A square round the box, for looking at it with some surroundings. The image's edges may cut it."""
    width, height = (box[2] - box[0]) * size.width, (box[3] - box[1]) * size.height
    side = max(max(width, height) * (1 + 2 * padding), min_side, 2)
    return crop_pixels(geometry.grown(box, (side - width) / 2 / size.width, (side - height) / 2 / size.height), size)


def crop(picture: Image.Image, marks: Iterable[Mark], padding: float = 0.0) -> Image.Image:
    """Cut out the first box among the marks."""
    box = next((mark.box for mark in marks if mark.box), None)
    if box is None:
        raise Refused("there is no box to crop to")
    return picture.crop(crop_pixels(box, Size(*picture.size), padding))
