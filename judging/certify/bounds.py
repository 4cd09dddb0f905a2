"""How many of a set can be wrong, given a sample drawn without replacement. It holds at every sample size at once.

This is a mixture likelihood-ratio test, inverted. No maintained library has one for finite sets.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]

# The error rates that the test bets on, as multiples of the bearable error, with their weights. They affect only how
# soon it passes. Below about 0.4 any bet wins quickly, and above 1 they serve only to draw a finite bound.
BETS = {0: 0.08, 0.2: 0.08, 0.4: 0.2, 0.55: 0.3, 0.7: 0.22, 0.85: 0.06, 1.2: 0.02, 2: 0.02, 4: 0.01, 8: 0.01}


def log_chance(size: ArrayLike, all_wrong: ArrayLike, drawn: ArrayLike, wrong: ArrayLike) -> Floats:
    """Of one sequence of draws: the hypergeometric law, without the count of orderings, which cancels in a ratio."""
    size, all_wrong, drawn, wrong = map(np.asarray, (size, all_wrong, drawn, wrong))
    return _log_falling(all_wrong, wrong) + _log_falling(size - all_wrong, drawn - wrong) - _log_falling(size, drawn)


def most_wrong(size: Counts, drawn: Counts, wrong: Counts, error: float, risk: Floats) -> Counts:
    """For each sample, the largest count of wrong marks in its set that it does not rule out.

    Along one random order of a set, the chance that this is ever below the truth is at most `risk`. That stays so
    if some right marks are counted as wrong.
    """
    rivals = np.minimum(np.outer(size, list(BETS)) * error, size[:, None]).round()
    support = np.log(list(BETS.values())) + log_chance(size[:, None], rivals, drawn[:, None], wrong[:, None])
    top = support.max(axis=1, initial=-1e300)
    support = np.exp(support - top[:, None])

    # Above its likeliest value, each larger count is ruled out more firmly, so bisection finds the edge.
    high = size - (drawn - wrong)
    low = np.clip(wrong * (size + 1) // np.maximum(drawn, 1), wrong, high)
    while (low < high).any():
        middle = (low + high + 1) // 2
        # Only bets below the count take part, which is what makes each further wrong mark weaken the evidence.
        with np.errstate(divide="ignore"):
            evidence = top + np.log((support * (rivals < middle[:, None])).sum(axis=1))
        is_ruled_out = (evidence - log_chance(size, middle, drawn, wrong) >= -np.log(risk)) & (low < high)
        low, high = np.where(is_ruled_out, low, middle), np.where(is_ruled_out, middle - 1, high)
    return low


def _log_falling(start: Floats, steps: Floats) -> Floats:
    """log(start * (start - 1) * ...), with `steps` factors. At its poles gammaln is infinite, which gives log 0."""
    return np.asarray(gammaln(start + 1) - gammaln(np.maximum(start - steps + 1, 0)))
