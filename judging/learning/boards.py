"""Generated circuit boards with small defects: labels that no stock model knows, for the demo and the tests."""

import math
import random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from judging import geometry
from judging.geometry import Box

DEFECTS = ("open", "short", "bite", "spur", "speck", "hole")
REMOVE_COPPER = ("open", "bite", "hole")
COPPER, BARE = 0, 255


class Track(NamedTuple):
    """The straight part of one."""

    left: float
    right: float
    y: float
    width: int
    gap: int
    has_neighbour: bool


def draw_board(
    seed: int, side: int = 640, defects: tuple[str, ...] = DEFECTS
) -> tuple[Image.Image, list[str], list[Box]]:
    """The picture, and the label and box of each defect."""
    chance, plan = random.Random(seed), Image.new("L", (side, side), BARE)
    pen = ImageDraw.Draw(plan)
    tracks, labels, boxes = _draw_tracks(pen, side, chance), list[str](), list[Box]()
    for _ in range(chance.randint(6, 11)):
        track, label = chance.choice(tracks), chance.choice(defects)
        x, y, across, down = _defect(label, track, chance)
        box = geometry.grown((x, y, x, y), across + chance.uniform(9, 14), down + chance.uniform(8, 13))
        is_clear = 0 < min(box) < max(box) < side and not any(geometry.overlap(box, other) for other in boxes)
        if is_clear and (track.has_neighbour or label != "short"):
            outline = [
                (
                    x + across * math.cos(angle) * chance.uniform(0.7, 1.2),
                    y + down * math.sin(angle) * chance.uniform(1, 1.15),
                )
                for angle in np.arange(10) * math.pi / 5
            ]
            pen.polygon(outline, BARE if label in REMOVE_COPPER else COPPER)
            labels.append(label)
            boxes.append(box)
    ragged = np.asarray(plan.filter(ImageFilter.GaussianBlur(1))) + np.random.default_rng(seed).normal(0, 22, plan.size)
    picture = ImageOps.colorize(Image.fromarray(ragged > 128).convert("L"), "#d9a25f", "#0d4a32")
    if chance.random() < 0.5:
        picture, boxes = picture.transpose(Image.Transpose.TRANSPOSE), [(y0, x0, y1, x1) for x0, y0, x1, y1 in boxes]
    return picture, labels, [geometry.clipped([at / side for at in box]) for box in boxes]


def _draw_tracks(pen: ImageDraw.ImageDraw, side: int, chance: random.Random) -> list[Track]:
    """Bundles of them, with rows of pads between."""
    tracks, y = [], chance.randint(10, 40)
    while y < side - 30:
        width, gap, count = chance.randint(7, 20), chance.randint(9, 20), chance.randint(2, 5)
        bend, rise = side * chance.uniform(0.55, 0.85), chance.choice((0, 20, 35))
        for index in range(count):
            start, end = chance.choice((-20, -20, chance.randint(20, 90))), side + chance.randint(-40, 80)
            x = bend - index * (width + gap) / 2
            pen.line([(start, y), (x, y), (x + rise, y + rise), (end, y + rise)], COPPER, width, joint="curve")
            for at in ((start, y), (end, y + rise)):
                pen.circle(at, width / 2 + 4, COPPER)
                pen.circle(at, width / 3, BARE)
            tracks.append(Track(start + 30, x - 25, y, width, gap, index < count - 1))
            y += width + gap
        y += rise + 20
        for x in range(chance.randint(10, 200), chance.randint(200, side), chance.randint(40, 90)):
            pen.rounded_rectangle((x - 11, y - 9, x + 11, y + 9), 9 * (width % 2), COPPER)
        y += chance.randint(35, 70)
    return tracks


def _defect(label: str, track: Track, chance: random.Random) -> tuple[float, float, float, float]:
    """Its centre, and half of its width and height."""
    radius, half, between = chance.uniform(3, 6), track.width / 2, (track.width + track.gap) / 2
    offset, down = {
        "open": (0, half + 3),
        "short": (between, track.gap / 2 + 3),
        "bite": (half, min(radius, half)),
        "spur": (-half, min(radius, half)),
        "speck": (between, min(radius, track.gap / 2 - 2)),
        "hole": (0, min(radius, half - 2)),
    }[label]
    return chance.uniform(track.left, track.right), track.y + offset, radius, down
