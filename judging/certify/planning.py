"""Guesses where audits will pay, and how many it will take. A bad guess wastes audits, but cannot break a bound."""

from dataclasses import dataclass

import numpy as np
import scipy  # which loads `special` on first use, and not at the start of every command
from numpy.typing import NDArray

from judging.certify.bounds import Counts, Floats, Samples, last_that_holds
from judging.certify.slices import Draws, Findings, Outcome, Terms

ROUND = 50  # marks drawn before the slice to draw from is chosen again
# The ranking's forecast may be off by a shift and a slope in the log odds. A slope of 0 is a useless ranking.
SHIFTS = np.linspace(-5, 5, 81)
SHIFT_SPREAD = 0.45  # of a heavy-tailed prior: most forecasts are close, and some are far off
SLOPES = {0: 0.1, 0.5: 0.2, 1: 0.5, 1.5: 0.2}
LIKELY, EVEN = 0.8, 0.5  # chances of passing. The first is cautious, since some audits go to finding the right slice.
MORE_AUDITS = (25, 50, 100, 200, 350, 500, 750, 1000, 1500, 2000, 3000, 5000, 10_000)
WORTHWHILE = 1.02
LOOSER_ERRORS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
MOST_DRAWN = 0.6  # of a slice. Beyond it, too few marks are left to bear even one error.
TOP_UP, TOP_UP_CHANCE = 1000, 0.02  # a lead may ask for more, which decides where to draw when too few are left
AGAINST = Outcome.WRONG, Outcome.SKIPPED


@dataclass(frozen=True)
class Prospect:
    audits: int  # more than so far
    saved: int  # marks that nobody would have to look at, in the best slice that is then likely to pass
    is_likely: bool  # or else its chance is about even


def fewest_audits(terms: Terms) -> int:
    """That could prove the bound for the whole set, if none found an error."""
    size = int(terms.sizes[-1])
    drawn = np.arange(min(size, int(20 / terms.error)))
    samples = Samples(np.full_like(drawn, size), drawn, np.zeros_like(drawn), terms.error, terms.risks[-1])
    return int(drawn[samples.most_wrong() <= terms.error * (size - drawn)].min(initial=size))


class Outlook:
    """The ranking's forecast, corrected by the audits so far."""

    def __init__(self, terms: Terms, draws: Draws) -> None:
        self.terms, slices = terms, len(terms.sizes)
        right, wrong = draws.count(slices, Outcome.RIGHT), draws.count(slices, *AGAINST)
        shifts, slopes = (grid.reshape(-1, 1) for grid in np.meshgrid(SHIFTS, list(SLOPES)))
        centre = scipy.special.logit(terms.error)
        rates = scipy.special.expit(
            centre + shifts + slopes * (scipy.special.logit(terms.forecast.clip(1e-3, 1 - 1e-3)) - centre)
        )
        prior = np.log(list(SLOPES.values())).repeat(len(SHIFTS)) - 2 * np.log1p((shifts[:, 0] / SHIFT_SPREAD) ** 2 / 3)
        weights = scipy.special.softmax(
            prior + (scipy.special.xlogy(wrong, rates) + scipy.special.xlog1py(right, -rates)).sum(axis=1)
        )
        is_credible = weights > 1e-5
        self._weights = weights[is_credible]
        self._rates = (rates[is_credible] * terms.widths).cumsum(axis=1) / terms.sizes
        samples = [draws.sample(index) for index in range(slices)]
        self._undrawn = terms.sizes - draws.count(slices, *Outcome).cumsum()
        self._answered = np.array([(sample != Outcome.WAITING).sum() for sample in samples])
        self._wrong = np.array([np.isin(sample, AGAINST).sum() for sample in samples])

    @property
    def errors(self) -> Floats:
        """The likeliest error of each slice. Before any audit, that is the forecast."""
        return np.asarray(self._rates[self._weights.argmax()])

    def chances(self, audits: int) -> Floats:
        """That each slice passes, if this many more audits all go to it."""
        return np.asarray(self._weights @ self._chances_at(self._rates, audits))

    def prospect(self, audits: int, chance: float = LIKELY) -> Prospect:
        """From at most this many more."""
        drawn = self._drawn_after(audits)
        saved = (self.terms.sizes - drawn) * (self._chances_at(self.errors, audits) >= chance)
        best = int(saved.argmax())
        return Prospect(int(drawn[best] - self._answered[best]), int(saved[best]), chance >= LIKELY)

    def prospects(self, saved: int = 0) -> list[Prospect]:
        """Each number of further audits that should save more than any smaller one, and than is `saved` already."""
        worthwhile: list[Prospect] = []
        for chance in (LIKELY, EVEN):
            for prospect in (self.prospect(audits, chance) for audits in MORE_AUDITS):
                if prospect.audits and prospect.saved > saved * WORTHWHILE:
                    worthwhile.append(prospect)
                    saved = prospect.saved
            if worthwhile:
                break
        return worthwhile

    def looser_terms(self) -> tuple[float, Prospect] | None:
        """The least bearable error at which a new certificate on these marks should save more than it takes audits."""
        terms = self.terms
        doubts = (np.diff(self.errors * terms.sizes, prepend=0) / terms.widths).repeat(terms.widths)
        for error in (one for one in LOOSER_ERRORS if one > terms.error):
            fresh = Outlook(Terms.of(doubts, error, terms.confidence), Draws(*np.zeros((3, 0), np.int64)))
            if paying := [one for one in fresh.prospects() if one.saved > one.audits]:
                return error, paying[0]
        return None

    def slice_to_draw_from(self, findings: Findings, audits: int) -> int | None:
        """The one that is expected to add most to what has passed, or None if there is nothing to add."""
        passed = 0 if findings.best is None else self.terms.sizes[findings.best]
        is_open = (self.terms.sizes > passed) & (self._undrawn > 0)
        chances = self.chances(audits) + TOP_UP_CHANCE * self.chances(audits + TOP_UP)
        gains = np.where(is_open, chances * (self.terms.sizes - passed), -1)
        return int(gains.argmax()) if is_open.any() else None

    def _chances_at(self, rates: Floats, audits: int) -> Floats:
        drawn = self._drawn_after(audits)
        more, spare = drawn - self._answered, self._bearable(drawn) - self._wrong
        return np.where(spare < 0, 0, scipy.special.bdtr(spare.clip(0, more), more, rates))

    def _drawn_after(self, audits: int) -> Counts:
        most = (self.terms.sizes * MOST_DRAWN).astype(int)
        return np.asarray(np.minimum(self._answered + audits, most).clip(self._answered))

    def _bearable(self, drawn: Counts) -> Counts:
        """The most wrong marks that a sample of each slice may have and pass, or -1."""
        sizes, error = self.terms.sizes, self.terms.error
        room = (error * (sizes - drawn)).astype(int)

        def passes(wrong: Counts) -> NDArray[np.bool_]:
            return Samples(sizes, drawn, wrong.clip(0), error, self.terms.risks).rule_out(wrong + room + 1)

        return last_that_holds(passes, np.full(len(sizes), -1), (drawn * error).astype(int))
