"""Chooses from the examples what would otherwise be settings: resolution, augmentation and how long to train."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from judging.learning.detector import CELL, Sizing
from judging.learning.examples import Example
from judging.learning.turns import Turn, safe_turns

# The work for twenty images, in cells: described for views, described for close-ups, and passed through the head.
# It grows more slowly than the images do, and stops at four times as much, which bounds time and memory.
VIEW_CELLS, CLOSE_UP_CELLS, STEP_CELLS = 56_000, 32_000, 1_000_000
MOST_EFFORT = 4
MOST_CLOSE_UPS = 2400
BATCH_CELLS = 1024
PICTURE_CELLS = 500, 1150  # the least and the most, unless it is tiled


@dataclass(frozen=True)
class Recipe:
    sizing: Sizing
    window: tuple[int, int]  # cells across and down, in each view that the head learns from
    scale_spread: float  # views are zoomed by up to this factor, in or out
    turns: tuple[Turn | None, ...]
    views: int
    close_ups: int
    steps: int
    batch: int


def choose_recipe(backbone: Any, examples: Sequence[Example]) -> Recipe:
    sizing = _sizing(examples)
    sides = np.concatenate([_sides(one) * sizing.scale(one.size) / CELL for one in examples])
    # A window is small, so that many can be afforded, but holds a large object with room to spare.
    reach = max(16, round(2 * np.percentile(sides.max(1), 90)))
    across, down = (
        int(np.clip(side, 8, min(reach, 32))) for side in np.median([sizing.cells(one.size) for one in examples], 0)
    )
    effort = float(np.clip((len(examples) / 20) ** 0.6, 0.5, MOST_EFFORT))
    batch = max(2, round(BATCH_CELLS / (across * down)))
    return Recipe(
        sizing,
        (across, down),
        scale_spread=float(np.clip(np.exp(np.log(sides.prod(1)).std() / 2), 1.15, 1.5)),
        turns=safe_turns(backbone, examples),
        views=round(effort * VIEW_CELLS / (across * down)),
        close_ups=min(MOST_CLOSE_UPS, round(effort * CLOSE_UP_CELLS / sizing.close_up**2)),
        steps=round(effort * STEP_CELLS / (batch * across * down)),
        batch=batch,
    )


def _sides(example: Example) -> Any:
    """Each box's width and height, in pixels."""
    boxes = np.array(example.boxes).reshape(-1, 4)
    return np.maximum((boxes[:, 2:] - boxes[:, :2]) * example.size, 1)


def _sizing(examples: Sequence[Example]) -> Sizing:
    """Large enough that small objects span a few cells, and in one pass unless most objects would be specks."""
    sizes = np.concatenate([np.sqrt(_sides(one).prod(1)) for one in examples])
    frames = np.concatenate([np.full(len(one.boxes), math.sqrt(math.prod(one.size))) for one in examples])
    # Photos of one scene from different cameras are alike by area. Cuts of one survey are alike by pixel.
    fits_area = bool(np.log(sizes / frames).std() <= np.log(sizes).std() + 0.1)
    shares, frame = sizes / frames, float(np.median(frames))
    side = np.clip(3 * CELL / np.percentile(shares, 5), *(CELL * np.sqrt(PICTURE_CELLS)))
    if side * np.median(shares) < 1.2 * CELL:
        side = max(side, min(1.8 * CELL / np.median(shares), 3 * frame))
    # A close-up is as large as an image's objects can all afford, and no larger than its pixels justify.
    crowding = np.mean([len(one.boxes) for one in examples if one.boxes])
    cells = min(math.sqrt(500 / crowding), 2 * np.percentile(sizes, 75) / CELL)
    return Sizing(float(side if fits_area else side / frame), fits_area, int(np.clip(round(cells), 5, 14)))
