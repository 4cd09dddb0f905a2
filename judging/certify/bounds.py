"""How many of a set can be wrong, given a sample drawn without replacement. It holds at every sample size at once.

This is a mixture likelihood-ratio test, inverted. No maintained library has one for finite sets.
"""

from collections.abc import Callable

import numpy as np
import scipy  # which loads `special` on first use, and not at the start of every command
from numpy.typing import ArrayLike, NDArray

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]

# The error rates that the test bets on, as multiples of the bearable error, with their weights. They affect only how
# soon it passes. Below about 0.4 any bet wins quickly, and above 1 they serve only to draw a finite bound.
BETS = {0: 0.08, 0.2: 0.08, 0.4: 0.2, 0.55: 0.3, 0.7: 0.22, 0.85: 0.06, 1.2: 0.02, 2: 0.02, 4: 0.01, 8: 0.01}


def log_chance(size: ArrayLike, all_wrong: ArrayLike, drawn: ArrayLike, wrong: ArrayLike) -> Floats:
    """The log chance of one sequence of draws: the hypergeometric law, less the orderings, which cancel in a ratio."""
    size, all_wrong, drawn, wrong = map(np.asarray, (size, all_wrong, drawn, wrong))
    return _log_falling(all_wrong, wrong) + _log_falling(size - all_wrong, drawn - wrong) - _log_falling(size, drawn)


class Samples:
    """Many at once, each of `drawn` marks from a set of `size`, with `wrong` found."""

    def __init__(self, size: Counts, drawn: Counts, wrong: Counts, error: float, risk: Floats) -> None:
        self.size, self.drawn, self.wrong, self.risk = size, drawn, wrong, risk
        self._bets = np.minimum(np.outer(size, list(BETS)) * error, size[:, None]).round()
        support = np.log(list(BETS.values())) + log_chance(size[:, None], self._bets, drawn[:, None], wrong[:, None])
        self._scale = support.max(axis=1, initial=-1e300)
        self._support = np.exp(support - self._scale[:, None])
        self._possible = size - (drawn - wrong)
        self._likeliest = np.clip(wrong * (size + 1) // np.maximum(drawn, 1), wrong, self._possible)

    def rule_out(self, count: Counts) -> NDArray[np.bool_]:
        """Whether each shows that its set has fewer wrong marks than this."""
        # Only bets below the count take part, which is what makes each further wrong mark weaken the evidence.
        with np.errstate(divide="ignore"):
            support = self._scale + np.log((self._support * (self._bets < count[:, None])).sum(axis=1))
        null = log_chance(self.size, count.clip(self.wrong, self._possible), self.drawn, self.wrong)
        is_unlikely = (count > self._likeliest) & (support - null >= -np.log(self.risk))
        return np.asarray(is_unlikely | (count > self._possible))

    def most_wrong(self) -> Counts:
        """The largest count that each does not rule out.

        Along one random order of a set, the chance that this is ever below the truth is at most `risk`. That stays so
        if some right marks are counted as wrong.
        """
        # Above its likeliest value, each larger count is ruled out more firmly.
        return last_that_holds(lambda count: ~self.rule_out(count), self._likeliest, self._possible)


def last_that_holds(holds: Callable[[Counts], NDArray[np.bool_]], low: Counts, high: Counts) -> Counts:
    """Bisects many ranges at once. `low` is taken to hold."""
    while (low < high).any():
        middle = (low + high + 1) // 2
        is_kept = holds(middle) | (low == high)
        low, high = np.where(is_kept, middle, low), np.where(is_kept, high, middle - 1)
    return low


def _log_falling(start: Floats, steps: Floats) -> Floats:
    """log(start * (start - 1) * ...), with `steps` factors. At its poles gammaln is infinite, which gives log 0."""
    return np.asarray(scipy.special.gammaln(start + 1) - scipy.special.gammaln(np.maximum(start - steps + 1, 0)))
