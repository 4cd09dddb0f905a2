"""Describes boxes and whole pictures as vectors, with the backbone that learned models use."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from torch.nn import functional

from judging.geometry import Box
from judging.learning.detector import CELL, ONE_PASS, WIDTH, as_tensor, close_up, describe_cells
from judging.routes.learned_detector import backbone

# In cells a side. Changing these, or `_describe`, needs a migration that deletes the stored vectors.
CLOSE_UP, WHOLE = 7, 12
SIZE = 4 * WIDTH


def describe_boxes(picture: Image.Image, boxes: Sequence[Box]) -> NDArray[np.float32]:
    """A unit vector for each box."""
    vectors, together = [np.zeros((0, SIZE), np.float32)], ONE_PASS // CLOSE_UP**2
    for start in range(0, len(boxes), together):
        in_pixels = np.multiply(boxes[start : start + together], picture.size * 2).tolist()
        vectors.append(_describe([close_up(picture, box, CLOSE_UP) for box in in_pixels], edge=1))
    return np.concatenate(vectors)


def describe_pictures(pictures: Sequence[Image.Image]) -> NDArray[np.float32]:
    side = WHOLE * CELL
    return _describe([picture.resize((side, side), Image.Resampling.BICUBIC) for picture in pictures], edge=0)


def _describe(squares: Sequence[Image.Image], edge: int) -> NDArray[np.float32]:
    """The last layer's summary says what it is. The mean cell of the last three layers adds its colour and texture."""
    cells, whole = describe_cells(backbone(), as_tensor(squares))
    inside = slice(edge, cells.shape[2] - edge)
    parts = cells[:, :, inside, inside].mean((2, 3)).unflatten(1, (4, WIDTH))
    parts[:, 0] = whole[:, -WIDTH:]
    return np.asarray(functional.normalize(functional.normalize(parts, dim=2).flatten(1)).cpu(), np.float32)
