"""Passes whole pictures through the backbone, which is most of what an inspection costs."""

from typing import Any

import torch
from PIL import Image

from judging.learning.detector import CELL, LAYERS, WIDTH, as_tensor, describe_cells, tiles
from judging.routes.learned_detector import backbone


def describe_map(picture: Image.Image) -> Any:
    """The features of its cells, with channels last. Its sides are whole cells."""
    pixels = as_tensor([picture]).to(backbone().device)
    across, down = picture.width // CELL, picture.height // CELL
    cells = torch.empty(down, across, len(LAYERS) * WIDTH, dtype=torch.half, device=pixels.device)
    for (left, top, right, bottom), core in tiles(across, down):
        tile = describe_cells(backbone(), pixels[:, :, top:bottom, left:right])[0][0].permute(1, 2, 0)
        x, y = int(max(core[0], left)) // CELL, int(max(core[1], top)) // CELL  # a tile's rim lacks context
        cells[y : bottom // CELL, x : right // CELL] = tile[y - top // CELL :, x - left // CELL :]
    return cells
