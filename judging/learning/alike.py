"""Finds the objects in a picture that look like one boxed example, with no training."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image
from torch.nn import functional
from torchvision import ops

from judging.geometry import Box
from judging.learning.detector import CELL, as_tensor, describe_cells, tiles

OBJECT_CELLS = 3  # how large the example is made, a side
MOST_CELLS = 3000  # since someone is waiting
SIZES = (0.8, 1, 1.25)
MOST_FOUND = 300
LEAST_LIKENESS = 0.45


def find_alike(backbone: Any, picture: Image.Image, box: Box, others: Sequence[Box] = ()) -> list[tuple[Box, float]]:
    """Boxes with their likeness, the likest first. None lies on `box` or on one of the `others`.

    The example's features are slid over the picture's, at a few sizes.
    """
    share = math.sqrt(max((box[2] - box[0]) * (box[3] - box[1]), 1e-9))
    side = min(max(OBJECT_CELLS / share, 16), math.sqrt(MOST_CELLS))
    across, down = (max(2, round(side * length / math.sqrt(math.prod(picture.size)))) for length in picture.size)
    cells = _features(backbone, picture, across, down)
    frame = cells.new_tensor([cells.shape[3], cells.shape[2]] * 2)
    example = cells.new_tensor([box]) * frame
    boxes, likeness = (torch.cat(part) for part in zip(*(_slid(cells, example, size) for size in SIZES), strict=True))
    is_like = likeness >= LEAST_LIKENESS
    boxes, likeness = (boxes[is_like] / frame).clamp(0, 1), likeness[is_like]
    kept = ops.nms(boxes, likeness, 0.25)
    kept = kept[ops.box_iou(boxes[kept], cells.new_tensor([box, *others])).amax(1) < 0.25][:MOST_FOUND]
    return [
        (tuple(one), min(1.0, like)) for one, like in zip(boxes[kept].tolist(), likeness[kept].tolist(), strict=True)
    ]


def _features(backbone: Any, picture: Image.Image, across: int, down: int) -> Any:
    """Unit vectors of how each place differs from the picture's average, at three places a cell."""
    pixels = as_tensor([picture.resize((across * CELL, down * CELL), Image.Resampling.BICUBIC)])
    total, count = None, torch.zeros(down, across, device=backbone.device)
    for (left, top, right, bottom), _ in tiles(across, down):
        tile = describe_cells(backbone, pixels[:, :, top:bottom, left:right])[0][0]
        total = tile.new_zeros(len(tile), down, across) if total is None else total
        window = slice(top // CELL, bottom // CELL), slice(left // CELL, right // CELL)
        total[:, window[0], window[1]] += tile
        count[window] += 1
    rows = (total / count).flatten(1).T
    rows = rows - rows.mean(0)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        rows = rows @ torch.svd_lowrank(rows, min(96, len(rows)))[2]
    return functional.normalize(
        functional.interpolate(rows.T.reshape(1, -1, down, across), scale_factor=3, mode="bilinear")
    )


def _slid(cells: Any, example: Any, size: float) -> tuple[Any, Any]:
    """A box of this relative size at every place, and its likeness."""
    sides = (example[0, 2:] - example[0, :2]) * size
    across, down = (max(1, round(float(side) / 2)) * 2 + 1 for side in sides)
    template = functional.normalize(ops.roi_align(cells, [example], (down, across), aligned=True))
    weights = torch.outer(*(torch.hann_window(length + 4, periodic=False)[2:-2] for length in (down, across)))
    likeness = functional.conv2d(cells, template * (weights / weights.sum()).to(cells.device), padding="same")[0, 0]
    centres = torch.cartesian_prod(*map(torch.arange, likeness.shape)).flip(1).to(cells.device) + 0.5
    return torch.cat([centres - sides / 2, centres + sides / 2], 1), likeness.flatten()
