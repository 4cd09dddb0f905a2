"""How many objects have no mark, from a random sample of images that people reviewed in full."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class MissedEstimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class MissedObjects:
    sampled: int
    found: int
    images: int  # that the sample was drawn from
    share_of_images: MissedEstimate  # with a missed object. The interval is exact.
    objects: MissedEstimate | None  # missed in all the images. Approximate, and None if the sample shows no spread.


def estimate_misses(counts: Sequence[int], images: int, confidence: float) -> MissedObjects:
    """`counts` has one number an image. Misses come in clusters, so images are what is resampled."""
    from scipy import stats  # slow to import

    test = stats.binomtest(sum(map(bool, counts)), len(counts))
    share = MissedEstimate(float(test.statistic), *map(float, test.proportion_ci(confidence)))
    objects = None
    if len(set(counts)) > 1:
        resampled = stats.bootstrap((counts,), np.mean, confidence_level=confidence, n_resamples=2000, rng=0)
        means = np.mean(counts), *resampled.confidence_interval
        # No figure is below the number that the sample itself found.
        objects = MissedEstimate(*(max(sum(counts), round(float(mean) * images)) for mean in means))
    return MissedObjects(len(counts), sum(counts), images, share, objects)
