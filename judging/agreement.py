"""Krippendorff's alpha for nominal values. SciPy and scikit-learn have none."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from judging.shares import CONFIDENCE

Unit = Sequence[Hashable]  # the values that reviewers gave to one thing
MIN_IMAGES = 10  # a bootstrap over fewer says little
RESAMPLES = 999


@dataclass(frozen=True)
class Alpha:
    value: float
    units: int
    low: float | None  # with too few images or no disagreement, there is no interval
    high: float | None


def krippendorff_alpha(images: Sequence[Sequence[Unit]]) -> Alpha | None:
    """Takes each image's units, and resamples whole images for the interval. None where every value is the same."""
    pairable = [units for image in images if (units := [unit for unit in image if len(unit) > 1])]
    values = dict.fromkeys(value for image in pairable for unit in image for value in unit)
    if len(values) < 2:
        return None
    columns = {value: column for column, value in enumerate(values, start=1)}
    # A row for each image: its observed disagreement, then how often it has each value.
    table = np.zeros((len(pairable), len(columns) + 1))
    for row, image in zip(table, pairable, strict=True):
        for unit in image:
            for value, count in Counter(unit).items():
                row[0] += count * (len(unit) - count) / (len(unit) - 1)
                row[columns[value]] += count
    return Alpha(_alpha(table), sum(map(len, pairable)), *_interval(table))


def _alpha(table: NDArray[np.float64]) -> float:
    sums = table.sum(axis=0)
    observed, counts = sums[0], sums[1:]
    expected = (counts.sum() ** 2 - (counts**2).sum()) / (counts.sum() - 1)
    return float(1 - observed / expected) if expected else 1.0


def _interval(table: NDArray[np.float64]) -> tuple[float, float] | tuple[None, None]:
    if len(table) < MIN_IMAGES or not table[:, 0].any():  # with no disagreement, every resample gives 1
        return None, None
    from scipy.stats import bootstrap  # slow to import

    found = bootstrap(
        (np.arange(len(table)),),
        lambda rows: _alpha(table[rows]),
        n_resamples=RESAMPLES,
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=0,
    ).confidence_interval
    return float(found.low), float(found.high)
