"""Flat shapes with smooth edges. Everything is drawn larger, and reduced once at the end."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageColor, ImageDraw, ImageFont, ImageOps

from judging import geometry
from judging.geometry import Box, Point, Size

FINE = 3  # drawn pixels to a final one, each way
INK = "#2b2f3a"
SHADOW = "#1c22302e"
SPRITE_SIDE = 280  # of the square that a sprite is drawn in, in its own units


def mixed(colour: str, other: str, share: float) -> str:
    pairs = zip(ImageColor.getrgb(colour), ImageColor.getrgb(other), strict=True)
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in pairs)


def darker(colour: str, share: float = 0.2) -> str:
    return mixed(colour, "#141826", share)


def lighter(colour: str, share: float = 0.25) -> str:
    return mixed(colour, "#ffffff", share)


class Pen:
    """Draws in units of `scale` final pixels, from `origin`. `edge` is the colour of a shape's outline."""

    def __init__(self, image: Image.Image, origin: Point = (0, 0), scale: float = 1) -> None:
        self.image, self._origin, self._scale = image, origin, scale
        self._draw = ImageDraw.Draw(image, "RGBA")

    def at(self, origin: Point, scale: float = 1) -> "Pen":
        return Pen(self.image, origin, scale)

    def polygon(self, points: Sequence[Point], fill: str, edge: str | None = None) -> None:
        self._draw.polygon(self._placed(points), fill)
        if edge:
            self.line([*points, points[0]], edge, 1.2)

    def box(self, box: Box, fill: str, radius: float = 0, edge: str | None = None) -> None:
        corners = self._placed([box[:2], box[2:]])
        self._draw.rounded_rectangle(corners, self._length(radius), fill, edge, self._length(1.2))

    def oval(self, x: float, y: float, rx: float, ry: float, fill: str, edge: str | None = None) -> None:
        self._draw.ellipse(self._placed([(x - rx, y - ry), (x + rx, y + ry)]), fill, edge, self._length(1.2))

    def disc(self, x: float, y: float, radius: float, fill: str, edge: str | None = None) -> None:
        self.oval(x, y, radius, radius, fill, edge)

    def dome(self, x: float, y: float, rx: float, ry: float, fill: str, edge: str | None = None) -> None:
        corners = self._placed([(x - rx, y - ry), (x + rx, y + ry)])
        self._draw.chord(corners, 180, 360, fill, edge, self._length(1.2))

    def line(self, points: Sequence[Point], colour: str, width: float = 1, edge: str | None = None) -> None:
        if edge:
            self.line(points, edge, width + 2.4)
        self._draw.line(self._placed(points), colour, self._length(width))
        if width > 2:
            for x, y in points:
                self.disc(x, y, width / 2 - 0.2, colour)

    def text(self, x: float, y: float, text: str, size: float, colour: str) -> None:
        font = ImageFont.load_default(self._length(size))
        self._draw.text(self._placed([(x, y)])[0], text, colour, font, "mm", stroke_width=1)

    def _length(self, units: float) -> int:
        return round(units * self._scale * FINE)

    def _placed(self, points: Iterable[Point]) -> list[tuple[int, int]]:
        (left, top), scale = self._origin, self._scale
        return [(round((left + x * scale) * FINE), round((top + y * scale) * FINE)) for x, y in points]


def new_canvas(size: Size, top: str, bottom: str, horizon: float) -> Pen:
    """Filled with a sky that fades from one colour at the top to the other at the horizon."""
    pen = Pen(Image.new("RGB", (size.width * FINE, size.height * FINE), bottom))
    for y in range(0, round(horizon), 4):
        pen.box((0, y, size.width, y + 4), mixed(top, bottom, y / horizon))
    return pen


def finished(pen: Pen) -> Image.Image:
    return pen.image.reduce(FINE)


def cloud(pen: Pen) -> None:
    pen.box((-52, -16, 52, 0), "#ffffff", 8)
    for x, y, radius in ((-24, -18, 16), (2, -24, 22), (28, -15, 14)):
        pen.disc(x, y, radius, "#ffffff")


@dataclass(frozen=True)
class Sprite:
    """A thing drawn by itself first, so that its box is exactly the extent of what is painted."""

    pixels: Image.Image
    corner: tuple[int, int]  # its top left, from its foot, in drawn pixels

    def box_at(self, foot: Point) -> Box:
        left, top = self._corner_at(foot)
        x0, y0, x1, y1 = (round(v / FINE, 2) for v in (left, top, left + self.pixels.width, top + self.pixels.height))
        return x0, y0, x1, y1

    def stand(self, pen: Pen, foot: Point) -> None:
        left, _, right, _ = self.box_at(foot)
        pen.oval((left + right) / 2, foot[1] - 1, (right - left) * 0.48, min(9, (right - left) * 0.14), SHADOW)
        pen.image.paste(self.pixels, self._corner_at(foot), self.pixels)

    def _corner_at(self, foot: Point) -> tuple[int, int]:
        return round(foot[0] * FINE) + self.corner[0], round(foot[1] * FINE) + self.corner[1]


def make_sprite(draw: Callable[..., None], scale: float, is_mirrored: bool = False, **looks: Any) -> Sprite:
    """`draw` takes a pen whose origin is the thing's foot, and `looks`."""
    reach = round(SPRITE_SIDE * scale / 2)
    layer = Image.new("RGBA", (2 * reach * FINE, 2 * reach * FINE))
    draw(Pen(layer, (reach, 1.5 * reach), scale), **looks)
    layer = ImageOps.mirror(layer) if is_mirrored else layer
    extent = layer.getbbox()
    assert extent is not None
    return Sprite(layer.crop(extent), (extent[0] - reach * FINE, extent[1] - round(1.5 * reach * FINE)))


def is_clear(box: Box, taken: Iterable[Box], gap: float) -> bool:
    return not any(geometry.overlap(geometry.grown(box, gap, gap), other) for other in taken)
