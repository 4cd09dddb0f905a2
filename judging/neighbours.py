"""Finds the boxes that lie together without comparing every two in Python, since a picture may have 10,000."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from judging.geometry import Box, iou

__all__: list[str] = []


def touching(boxes: Iterable[Box], others: Sequence[Box]) -> Iterator[list[int]]:
    """For each box, the places of those of the `others` that it overlaps or touches."""
    left, top, right, bottom = np.array(others).reshape(-1, 4).T.copy()
    for x0, y0, x1, y1 in boxes:
        yield np.flatnonzero((left <= x1) & (right >= x0) & (top <= y1) & (bottom >= y0)).tolist()


def best_overlaps(boxes: Sequence[Box], others: Sequence[Box]) -> Iterator[float]:
    """For each box, its highest IoU with any of the `others`."""
    for box, near in zip(boxes, touching(boxes, others), strict=True):
        yield max((iou(box, others[place]) for place in near), default=0.0)
