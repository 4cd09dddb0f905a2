"""Shares with 95% intervals, where the marks of one image tend to be right or wrong together."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import scipy  # which loads `special` on first use, and not at the start of every command

CONFIDENCE = 0.95
TAIL = (1 - CONFIDENCE) / 2


@dataclass(frozen=True)
class Share:
    hits: int
    total: int
    low: float
    high: float

    @property
    def value(self) -> float:
        return self.hits / self.total

    @property
    def percents(self) -> tuple[float, float, float]:
        return 100 * self.value, 100 * self.low, 100 * self.high

    @property
    def decimals(self) -> int:
        """That the ends of its interval need, as percentages."""
        return 0 if self.high - self.low > 0.05 else 1


def share_of(clusters: Iterable[tuple[int, int]]) -> Share | None:
    """Takes each image's (hits, total).

    This is Korn and Graubard's interval: Clopper-Pearson's, on the number of independent marks that would give the
    variance seen between images. With one mark an image it is plain Clopper-Pearson.
    """
    counts = np.array([cluster for cluster in clusters if cluster[1]]).reshape(-1, 2)
    if not len(counts):
        return None
    hits, total = map(int, counts.sum(axis=0))
    images, value = len(counts), hits / total
    spread = float(((counts[:, 0] - value * counts[:, 1]) ** 2).sum())
    size = float(images)  # where there is no variance to measure, an image counts once
    if spread > 1e-9 and total > images:
        variance = images / (images - 1) * spread / total**2
        for_few_images = float(scipy.special.stdtrit(total - 1, TAIL) / scipy.special.stdtrit(images - 1, TAIL)) ** 2
        size = min(total, value * (1 - value) / variance * for_few_images)
    return _clopper_pearson(hits, total, size)


def independent_share(hits: int, total: int) -> Share:
    return _clopper_pearson(hits, total, total)


def share_by_image(outcomes: Iterable[tuple[Hashable, bool]]) -> Share | None:
    """Takes each mark's (image, is a hit)."""
    counts = Counter(outcomes)
    images = {image for image, _ in counts}
    return share_of((counts[image, True], counts[image, True] + counts[image, False]) for image in images)


def _clopper_pearson(hits: int, total: int, size: float) -> Share:
    """SciPy's `binomtest` takes no fractional sample size."""
    good, bad = hits / total * size, (1 - hits / total) * size
    low = float(scipy.special.betaincinv(good, bad + 1, TAIL)) if hits else 0
    high = float(scipy.special.betaincinv(good + 1, bad, 1 - TAIL)) if hits < total else 1
    return Share(hits, total, low, high)
