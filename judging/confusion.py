"""Pairs a detector's boxes with people's, for a confusion matrix."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask

from judging.assignment import pair_in_rounds
from judging.conflicts import FITS
from judging.geometry import Box
from judging.marks import Mark


class Pair(NamedTuple):
    """One side is None for an object that was missed, or for a mark on nothing."""

    truth: Mark | None
    predicted: Mark | None

    @property
    def labels(self) -> tuple[str | None, str | None]:
        return self.truth.label if self.truth else None, self.predicted.label if self.predicted else None

    @property
    def is_right(self) -> bool:
        return self.labels[0] == self.labels[1]


def pair_up(truth: Sequence[Mark], predicted: Sequence[Mark], crowds: Sequence[Mark] = ()) -> list[Pair]:
    """By their bounds, and within a label first. An unpaired mark inside a crowd of its label is left out."""
    overlaps = _overlaps(predicted, truth, are_crowds=False)
    fitting = {(row, column): overlaps[row, column] for row, column in np.argwhere(overlaps >= FITS).tolist()}
    alike = {pair: value for pair, value in fitting.items() if predicted[pair[0]].label == truth[pair[1]].label}
    rows = {column: row for _, row, column in pair_in_rounds({"one label": alike, "any label": fitting})}
    in_crowd = ((_overlaps(predicted, crowds, are_crowds=True) >= FITS) & _same_label(predicted, crowds)).any(axis=1)
    spare = np.setdiff1d(np.flatnonzero(~in_crowd), list(rows.values()))
    pairs = [Pair(truth[column], predicted[row]) for column, row in rows.items()]
    pairs += [Pair(mark, None) for column, mark in enumerate(truth) if column not in rows]
    return pairs + [Pair(None, predicted[row]) for row in spare.tolist()]


def _overlaps(marks: Sequence[Mark], others: Sequence[Mark], *, are_crowds: bool) -> NDArray[np.float64]:
    """IoU, or for crowds the share of each mark that lies inside."""
    if not marks or not others:
        return np.zeros((len(marks), len(others)))
    return np.asarray(mask.iou(_xywh(marks), _xywh(others), [are_crowds] * len(others)))


def _xywh(marks: Sequence[Mark]) -> NDArray[Any]:
    boxes: list[Box] = [mark.bounds or (0, 0, 0, 0) for mark in marks]
    return np.array([(x0, y0, x1 - x0, y1 - y0) for x0, y0, x1, y1 in boxes], np.float64)


def _same_label(marks: Sequence[Mark], others: Sequence[Mark]) -> NDArray[np.bool_]:
    labels, other_labels = (np.array([mark.label for mark in side], object) for side in (marks, others))
    return np.asarray(labels[:, None] == other_labels, bool)
