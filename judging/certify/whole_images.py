"""The chance that an image needs no more than a few corrections, from its marks and from what was left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from judging.certify.ranking import Ranking
from judging.certify.signals import Facts, Signals, signals_of
from judging.detections import Detection
from judging.geometry import Box
from judging.neighbours import best_overlaps

LEFT_OUT_FROM = 0.05  # the lowest score worth asking a detector for
SAME_OBJECT_IOU = 0.5
LEFT_OUT = "left out"  # the name of that score among a second pass's signals


@dataclass(frozen=True)
class ImageFacts:
    marks: Sequence[Signals]
    left_out: Sequence[float] = ()  # by each pass of a detector


def doubts_of_images(images: Sequence[ImageFacts], ranking: Ranking, corrections: int) -> list[float]:
    doubts = []
    for image in images:
        unmarked = signals_of([Facts(None, (0, 0, 0, 0), max(image.left_out))]) if image.left_out else []
        faults = [*(1 - ranking.chances(image.marks)), *ranking.chances(unmarked)]
        doubts.append(1 - _chance_of_at_most(corrections, faults))
    return doubts


def _chance_of_at_most(count: int, chances: Iterable[float]) -> float:
    exactly = np.ones(1)
    for chance in chances:
        exactly = np.convolve(exactly, [1 - chance, chance])[: count + 1]
    return float(exactly.sum())


def strongest_left_out(found: Iterable[Detection], marked: Sequence[Box]) -> float:
    """The best score among the detections that lie on no mark. Each may be an object that was missed."""
    ranked = sorted(found, key=lambda one: -one.score)
    overlaps = best_overlaps([one.box for one in ranked], marked)
    return next((one.score for one, overlap in zip(ranked, overlaps, strict=True) if overlap < SAME_OBJECT_IOU), 0.0)
