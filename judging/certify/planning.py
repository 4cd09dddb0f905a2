"""Guesses where audits will pay, and how many it will take. A bad guess wastes audits, but cannot break a bound."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, expit, logit, softmax, xlog1py, xlogy

from judging.certify.bounds import Counts, Floats, most_wrong
from judging.certify.slices import Draws, Findings, Outcome, Terms

ROUND = 50  # marks drawn before the slice to draw from is chosen again
# The ranking's forecast may be off by a shift and a slope in the log odds. A slope of 0 is a useless ranking.
SHIFTS = np.linspace(-5, 5, 81)
SHIFT_SPREAD = 1.2
SLOPES = {0: 0.1, 0.5: 0.2, 1: 0.5, 1.5: 0.2}
LIKELY = 0.5
AGAINST = Outcome.WRONG, Outcome.SKIPPED


@dataclass(frozen=True)
class Prospect:
    audits: int  # more than so far
    size: int  # of the largest slice that is then likely to pass
    saved: int  # marks that nobody would have to look at


class Outlook:
    """The ranking's forecast, corrected by the audits so far."""

    def __init__(self, terms: Terms, draws: Draws) -> None:
        self.terms, slices = terms, len(terms.sizes)
        right, wrong = draws.count(slices, Outcome.RIGHT), draws.count(slices, *AGAINST)
        shifts, slopes = (grid.reshape(-1, 1) for grid in np.meshgrid(SHIFTS, list(SLOPES)))
        centre = logit(terms.error)
        rates = expit(centre + shifts + slopes * (logit(terms.forecast.clip(1e-3, 1 - 1e-3)) - centre))
        prior = np.log(list(SLOPES.values())).repeat(len(SHIFTS)) - (shifts[:, 0] / SHIFT_SPREAD) ** 2 / 2
        weights = softmax(prior + (xlogy(wrong, rates) + xlog1py(right, -rates)).sum(axis=1))
        is_credible = weights > 1e-5
        self._weights = weights[is_credible]
        self._rates = (rates[is_credible] * terms.widths).cumsum(axis=1) / terms.sizes
        samples = [draws.sample(index) for index in range(slices)]
        self._undrawn = terms.sizes - draws.count(slices, *Outcome).cumsum()
        self._answered = np.array([(sample != Outcome.WAITING).sum() for sample in samples])
        self._wrong = np.array([np.isin(sample, AGAINST).sum() for sample in samples])

    @property
    def errors(self) -> Floats:
        """The likely error of each slice."""
        return self._weights @ self._rates

    def chances(self, audits: int) -> Floats:
        """That each slice passes, if this many more audits all go to it."""
        drawn = np.minimum(self._answered + audits, self.terms.sizes - 1).clip(self._answered)
        more, spare = drawn - self._answered, self._bearable(drawn) - self._wrong
        return np.where(spare < 0, 0, self._weights @ bdtr(spare.clip(0, more), more, self._rates))

    def prospect(self, audits: int) -> Prospect:
        saved = self._saved(audits) * (self.chances(audits) >= LIKELY)
        best = int(saved.argmax())
        return Prospect(audits, int(self.terms.sizes[best]) if saved[best] else 0, int(saved[best]))

    def slice_to_draw_from(self, findings: Findings, audits: int) -> int | None:
        """The one that is expected to add most to what has passed, or None if there is nothing to add."""
        passed = 0 if findings.best is None else self.terms.sizes[findings.best]
        is_open = (self.terms.sizes > passed) & (self._undrawn > 0)
        gains = np.where(is_open, self.chances(audits) * (self.terms.sizes - passed), -1)
        return int(gains.argmax()) if is_open.any() else None

    def _saved(self, audits: int) -> Counts:
        return np.asarray((self.terms.sizes - self._answered - audits).clip(0))

    def _bearable(self, drawn: Counts) -> Counts:
        """The most wrong marks that a sample of each slice may have and pass, or -1."""
        sizes, error = self.terms.sizes, self.terms.error
        low, high = np.full(len(sizes), -1), (drawn * error).astype(int)
        while (low < high).any():
            middle = (low + high + 1) // 2
            wrong = middle.clip(0)
            passes = most_wrong(sizes, drawn, wrong, error, self.terms.risks) - wrong <= error * (sizes - drawn)
            low, high = np.where(passes, middle, low), np.where(passes | (low == high), high, middle - 1)
        return low
