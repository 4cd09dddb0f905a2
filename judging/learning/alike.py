"""Finds the objects in a picture that look like one boxed example, with no training."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image
from torch.nn import functional
from torchvision import ops

from judging.geometry import Box
from judging.learning.detector import CELL, WIDTH, as_tensor, describe_cells, tiles

OBJECT_CELLS = 4  # how large the example is made, a side
MOST_CELLS = 2000  # since someone is waiting
SIZES = (0.8, 1, 1.25)
MOST_FOUND = 300
LEAST_LIKENESS, BEHIND_BEST = 0.15, 0.17
APART = 0.2  # the IoU below which two boxes are on different objects


def find_alike(backbone: Any, picture: Image.Image, box: Box, others: Sequence[Box] = ()) -> list[tuple[Box, float]]:
    """Boxes with their likeness, the likest first. None lies on `box` or on one of the `others`.

    The example's features are slid over the picture's, at a few sizes.
    """
    share = math.sqrt(max((box[2] - box[0]) * (box[3] - box[1]), 1e-9))
    side = min(max(OBJECT_CELLS / share, 20), math.sqrt(MOST_CELLS))
    across, down = (max(2, round(side * length / math.sqrt(math.prod(picture.size)))) for length in picture.size)
    cells = _features(backbone, picture, across, down)
    frame = cells.new_tensor([cells.shape[3], cells.shape[2]] * 2)
    example = cells.new_tensor([box]) * frame
    boxes, likeness = (torch.cat(part) for part in zip(*(_slid(cells, example, size) for size in SIZES), strict=True))
    is_like = likeness >= LEAST_LIKENESS
    boxes, likeness = (boxes[is_like] / frame).clamp(0, 1), likeness[is_like].clamp(max=1)
    kept = ops.nms(boxes, likeness, APART)
    kept = kept[ops.box_iou(boxes[kept], cells.new_tensor([box]))[:, 0] < APART]
    # Likeness runs higher for rigid things than for cells or leaves, so the best match says how much to expect.
    kept = kept[likeness[kept] >= likeness[kept[:1]].sum() - BEHIND_BEST]
    kept = kept[ops.box_iou(boxes[kept], cells.new_tensor([box, *others])).amax(1) < 2 * APART][:MOST_FOUND]
    return [(tuple(one), like) for one, like in zip(boxes[kept].tolist(), likeness[kept].tolist(), strict=True)]


def _features(backbone: Any, picture: Image.Image, across: int, down: int) -> Any:
    """Unit vectors of how each place differs from the picture's average, at two places a cell."""
    pixels = as_tensor([picture.resize((across * CELL, down * CELL), Image.Resampling.BICUBIC)])
    total, count = (torch.zeros(depth, down, across, device=backbone.device) for depth in (WIDTH, 1))
    for (left, top, right, bottom), _ in tiles(across, down):
        tile = describe_cells(backbone, pixels[:, :, top:bottom, left:right])[0][0, -WIDTH:]  # the last layer's
        window = slice(top // CELL, bottom // CELL), slice(left // CELL, right // CELL)
        total[:, window[0], window[1]] += tile
        count[:, window[0], window[1]] += 1
    rows = (total / count).flatten(1).T
    rows = rows - rows.mean(0)
    # The picture's main contrasts are damped, or all that is not background would look alike.
    strengths, directions = (part[..., -64:] for part in torch.linalg.eigh(rows.T @ rows))
    rows = rows @ directions / strengths.clamp(min=1e-6) ** 0.25
    places = functional.interpolate(rows.T.reshape(1, -1, down, across), scale_factor=2, mode="bilinear")
    return functional.normalize(places)


def _slid(cells: Any, example: Any, size: float) -> tuple[Any, Any]:
    """A box of this relative size at every place, and its likeness."""
    sides = (example[0, 2:] - example[0, :2]) * size
    across, down = (max(1, round(float(side) / 2)) * 2 + 1 for side in sides)
    template = functional.normalize(ops.roi_align(cells, [example], (down, across), aligned=True))
    weights = torch.outer(*(torch.hann_window(length + 4, periodic=False)[2:-2] for length in (down, across)))
    likeness = functional.conv2d(cells, template * (weights / weights.sum()).to(cells.device), padding="same")[0, 0]
    centres = torch.cartesian_prod(*map(torch.arange, likeness.shape)).flip(1).to(cells.device) + 0.5
    return torch.cat([centres - sides / 2, centres + sides / 2], 1), likeness.flatten() - 0.03 * (size != 1)
