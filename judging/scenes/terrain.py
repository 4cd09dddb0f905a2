"""Terraced ground on an isometric grid. Tile (0, 0) is at the back."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from random import Random

from PIL import Image, ImageDraw

from judging.geometry import Box, Point, Size
from judging.scenes.drawing import Pen, darker, lighter

Tile = tuple[int, int]  # its column, which runs down to the right, and its row, which runs down to the left

SIDE = 15  # tiles
FAMILIES = ("corner", "ridge", "shoulder", "elbow")
SOIL = "#a5764a"
CROPS = {"wheat": "#e9c75a", "cabbages": "#a9d977", "pumpkins": "#f08c2e", "fallow": ""}


def sample_levels(random: Random, family: str, top: int) -> dict[Tile, int]:
    """Terraces are rectangles against the back edges, so every step shows its wall and hides little."""
    a, b, shift = random.randint(5, 6), random.randint(5, 6), random.randint(2, 3)
    summits = {
        "corner": [(0, 0, a + 1, b)],
        "ridge": [(0, 0, SIDE, 4)],
        "shoulder": [(shift, 0, shift + a + 1, 5)],
        "elbow": [(0, 0, a + 2, 3), (0, 0, 3, b + 2)],
    }[family]
    is_turned = random.random() < 0.5
    levels = {}
    for column, row in itertools.product(range(SIDE), repeat=2):
        u, v = (row, column) if is_turned else (column, row)
        away = min(max(u0 - u, u - u1 + 1, v0 - v, v - v1 + 1) for u0, v0, u1, v1 in summits)
        levels[column, row] = top if away <= 0 else top - 1 if away <= 3 else 0
    return levels


@dataclass(frozen=True)
class Terrain:
    levels: dict[Tile, int]
    size: Size

    @property
    def half(self) -> int:
        """Half a tile's width, which is also its height."""
        return (self.size.width - 60) // (2 * SIDE)

    @property
    def rise(self) -> int:
        return round(self.half * 0.8)

    @property
    def origin(self) -> Point:
        return self.size.width / 2, (self.size.height - SIDE * self.half) / 2 + 1.4 * self.rise

    def project(self, column: float, row: float, level: float) -> Point:
        x, y = self.origin
        return x + (column - row) * self.half, y + (column + row) * self.half / 2 - level * self.rise

    def on(self, tile: Tile, u: float = 0.5, v: float = 0.5) -> Point:
        """A point on the tile's top, by default its centre."""
        return self.project(tile[0] + u, tile[1] + v, self.levels[tile])

    def is_under_a_step(self, tile: Tile) -> bool:
        """Whether any of its eight neighbours is higher."""
        around = itertools.product(*(range(at - 1, at + 2) for at in tile))
        return any(self.levels.get((column, row), 0) > self.levels[tile] for column, row in around)

    def is_on_a_back_rim(self, tile: Tile) -> bool:
        """Whether lower ground lies just behind it. No wall shows there, so what stands on it could be on either."""
        behind = itertools.product(*((at - 1, at) for at in tile))
        return any(self.levels.get((column, row), math.inf) < self.levels[tile] for column, row in behind)

    def highest_within(self, box: Box) -> int:
        """The highest level whose ground or wall shows in that part of the picture."""
        return max(self._level_map.crop(box).tobytes())

    def draw(self, pen: Pen, grass: tuple[str, ...], patches: Mapping[Tile, str], random: Random) -> None:
        for tile in self._back_to_front():
            green = grass[self.levels[tile]]
            for side, (a, b, depth) in enumerate(self._walls(tile)):
                soil = darker(SOIL, 0.05 + 0.22 * side)
                pen.polygon(_hanging(a, b, 0, depth), soil)
                for share in (0.45, 0.72):
                    pen.polygon(_hanging(a, b, depth * share, depth * share + 1), darker(soil, 0.14))
                pen.polygon(_hanging(a, b, 0, 5), darker(green, 0.2 + 0.12 * side))
            pen.polygon(self._top(tile), darker(green, 0.035 * (sum(tile) % 2)))
            if tile in patches:
                self._draw_patch(pen, tile, patches[tile])
            elif random.random() < 0.3:
                x, y = self.on(tile, random.uniform(0.25, 0.75), random.uniform(0.25, 0.75))
                pen.line([(x - 3, y - 4), (x - 1, y), (x, y - 5), (x + 1, y), (x + 3, y - 4)], darker(green, 0.16))
            self._draw_rim(pen, tile, green)

    def _draw_patch(self, pen: Pen, tile: Tile, crop: str) -> None:
        pen.polygon(self._top(tile), lighter(SOIL, 0.12))
        for v in (0.17, 0.5, 0.83):
            pen.line([self.on(tile, 0, v), self.on(tile, 1, v)], darker(SOIL, 0.1), 2)
            for u in (0.17, 0.5, 0.83) if CROPS[crop] else ():
                x, y = self.on(tile, u, v)
                if crop == "wheat":
                    pen.line([(x - 3, y - 7), (x, y), (x, y - 9), (x, y), (x + 3, y - 7)], CROPS[crop], 1.8)
                else:
                    pen.oval(x, y - 2, 4.2, 3.2, CROPS[crop], darker(CROPS[crop], 0.35))

    def _draw_rim(self, pen: Pen, tile: Tile, green: str) -> None:
        """A back edge has no wall that shows, so it gets a dark line."""
        (column, row), corners = tile, self._top(tile)
        for side, beyond in enumerate(((column, row - 1), (column + 1, row), (column, row + 1), (column - 1, row))):
            if self.levels.get(beyond, -1) < self.levels[tile]:
                colour = lighter(green, 0.45) if side in (1, 2) else darker(green, 0.45)
                pen.line([corners[side], corners[(side + 1) % 4]], colour, 2)

    @cached_property
    def _level_map(self) -> Image.Image:
        image = Image.new("L", self.size)
        draw = ImageDraw.Draw(image)
        for tile in self._back_to_front():
            for face in (self._top(tile), *(_hanging(a, b, 0, depth) for a, b, depth in self._walls(tile))):
                draw.polygon(face, self.levels[tile])
        return image

    def _back_to_front(self) -> list[Tile]:
        return sorted(self.levels, key=sum)

    def _top(self, tile: Tile) -> list[Point]:
        return [self.on(tile, u, v) for u, v in ((0, 0), (1, 0), (1, 1), (0, 1))]

    def _walls(self, tile: Tile) -> list[tuple[Point, Point, float]]:
        """The left and the right one: the ends of its top edge, and its depth. The tiles in front cover most."""
        _, right, front, left = self._top(tile)
        depth = (self.levels[tile] + 0.55) * self.rise
        return [(left, front, depth), (front, right, depth)]


def _hanging(a: Point, b: Point, top: float, bottom: float) -> list[Point]:
    return [(a[0], a[1] + top), (b[0], b[1] + top), (b[0], b[1] + bottom), (a[0], a[1] + bottom)]
