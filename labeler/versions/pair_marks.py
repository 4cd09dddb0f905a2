"""Tells which mark of an image's later state is which of its earlier one."""

from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np

from judging.assignment import best_pairs
from labeler.datasets.current import CurrentMark

SAME_OBJECT = 0.3  # the least overlap of a mark with itself once it has been moved
MARGIN = 0.01  # of the image, round a point or a straight line, which have no area of their own
Pair = tuple[CurrentMark | None, CurrentMark | None]


def pair_marks(
    old: Sequence[CurrentMark], new: Sequence[CurrentMark], name_of: Callable[[CurrentMark], str]
) -> list[Pair]:
    """Pairs marks by id, then place, then overlap, so a file imported again shows only what it changed."""
    pairs: list[Pair] = []
    keys: list[Callable[[CurrentMark], Hashable]] = [lambda mark: mark.pk, lambda m: (name_of(m), _place(m)), _place]
    for key in keys:
        waiting: dict[Hashable, list[CurrentMark]] = {}
        for mark in old:
            waiting.setdefault(key(mark), []).append(mark)
        left = []
        for mark in new:
            if same := waiting.get(key(mark)):
                pairs.append((same.pop(0), mark))
            else:
                left.append(mark)
        old, new = [mark for own in waiting.values() for mark in own], left
    return [*pairs, *_by_overlap(old, new)]


def _place(mark: CurrentMark) -> Hashable:
    return mark.shape, str(mark.geometry)


def _by_overlap(old: Sequence[CurrentMark], new: Sequence[CurrentMark]) -> Iterator[Pair]:
    paired: dict[int, int] = {}
    if old and new:
        a, b = _boxes(old)[:, None], _boxes(new)[None]
        shared = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
        areas = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1)
        overlaps = np.nan_to_num(shared / (areas - shared))
        overlaps[overlaps < SAME_OBJECT] = 0
        paired = {row: column for row, column in best_pairs(overlaps, maximise=True) if overlaps[row, column]}
    yield from ((mark, new[paired[row]] if row in paired else None) for row, mark in enumerate(old))
    taken = set(paired.values())
    yield from ((None, mark) for column, mark in enumerate(new) if column not in taken)


def _boxes(marks: Sequence[CurrentMark]) -> np.ndarray:
    """Each mark's bounds, as an array. A note has none, and overlaps nothing."""
    boxes = np.array([mark.to_mark().bounds or [np.nan] * 4 for mark in marks], np.float32)
    is_flat = (boxes[:, 2:] == boxes[:, :2]).any(axis=1)
    boxes[is_flat] += np.array([-MARGIN, -MARGIN, MARGIN, MARGIN], np.float32)
    return boxes
