"""What is drawn on a picture before a model sees it."""

import string
from collections.abc import Sequence

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

from judging import geometry
from judging.geometry import Point, Size
from judging.marks import Mark
from judging.palette import nth_colour

GRID = 10
CELLS = [f"{column}{row}" for row in range(1, GRID + 1) for column in string.ascii_uppercase[:GRID]]
MIN_GRID_SIDE = 400  # a smaller picture is enlarged, or the cells' names would cover it
MASK_TINT = 0.25  # more would hide the object from the judge of its label


def with_grid(picture: Image.Image) -> Image.Image:
    scale = max(1, MIN_GRID_SIDE / max(picture.size))
    drawn = picture.resize((round(picture.width * scale), round(picture.height * scale)))
    draw, (width, height) = ImageDraw.Draw(drawn, "RGBA"), drawn.size
    for step in range(1, GRID):
        for offset, colour in ((0, "#ffffffa0"), (1, "#000000a0")):
            draw.line([(width * step // GRID + offset, 0), (width * step // GRID + offset, height)], colour)
            draw.line([(0, height * step // GRID + offset), (width, height * step // GRID + offset)], colour)
    for index, cell in enumerate(CELLS):
        _write(draw, (index % GRID * width / GRID + 3, index // GRID * height / GRID + 2), cell, max(drawn.size) / 64)
    return drawn


def with_numbers(picture: Image.Image, marks: Sequence[Mark]) -> Image.Image:
    """Outlines each mark and numbers it from 1, so that a model can speak of it without coordinates.

    A pixel mask is tinted lightly and edged, in its mark's colour.
    """
    drawn = picture.copy()
    draw, size = ImageDraw.Draw(drawn), Size(*picture.size)
    for number, mark in enumerate(marks, start=1):
        if mark.mask:
            inside = Image.fromarray(mark.mask.to_array()).convert("L").resize(size, Image.Resampling.BOX)
            drawn.paste(nth_colour(number), mask=inside.point(lambda value: round(value * MASK_TINT)))
            drawn.paste(nth_colour(number), mask=ImageChops.subtract(inside, inside.filter(ImageFilter.MinFilter(3))))
    for number, mark in enumerate(marks, start=1):
        points = geometry.fractions_to_pixels(mark.vertices, size)
        if points:
            colour = nth_colour(number)
            draw.line([*points, points[0]] if mark.kind.is_closed else points, colour, 2)
            _write(draw, (points[0][0] + 3, points[0][1] + 1), str(number), max(size) / 45, colour)
    return drawn


def _write(draw: ImageDraw.ImageDraw, at: Point, text: str, size: float, colour: str = "yellow") -> None:
    draw.text(at, text, colour, ImageFont.load_default(max(10, size)), stroke_width=2, stroke_fill="black")
