"""When to train, and which images teach most: varied ones before there is a model, and then those that it doubts."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from judging.detections import Detection

FIRST_TRAINING = 5  # reviewed images. Correcting even a weak model is quicker than drawing.
GROWTH = 1.5


def next_training(reviewed: int) -> int:
    """Each waits for half as many images again, so that trainings stay few in a project of any size."""
    return max(reviewed + FIRST_TRAINING, round(reviewed * GROWTH))


def most_varied(vectors: Any, count: int) -> list[int]:
    """The places of `count` rows, in an order whose every start stands for the whole set as well as it can.

    Each is the one that brings all the others nearest to a chosen one, so typical images come before odd ones.
    """
    squares = (vectors**2).sum(1)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * vectors @ vectors.T, 0))
    nearest, chosen = np.full(len(vectors), distances.max()), list[int]()
    for _ in range(min(count, len(vectors))):
        totals = np.minimum(distances, nearest).sum(1)
        totals[chosen] = np.inf
        chosen.append(int(totals.argmin()))
        nearest = np.minimum(nearest, distances[chosen[-1]])
    return chosen


def doubt_in(found: Iterable[Detection], threshold: float) -> float:
    """From 0 to 1. It is high where a box is near the threshold, or nearly got another label.

    It is the mean of the three most doubtful boxes, since a sum would always choose the most crowded image.
    """

    def doubt(one: Detection) -> float:
        near = 1 - abs(one.score - threshold) / (threshold if one.score < threshold else 1 - threshold or 1)
        rival = max((score for _, score in one.rivals), default=0) / one.score if one.score >= threshold else 0
        return min(1.0, max(near, rival))

    return sum(sorted((doubt(one) for one in found if one.score), reverse=True)[:3]) / 3
