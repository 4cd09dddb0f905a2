"""Guesses where audits will pay, and how many it will take. A bad guess wastes audits, but cannot break a bound."""

from dataclasses import dataclass, replace

import numpy as np
import scipy  # which loads `special` on first use, and not at the start of every command
from numpy.typing import NDArray

from judging.certify.bounds import Counts, Floats, Samples, last_that_holds
from judging.certify.climbing import MOST_DRAWN, TOP_UP, USUAL_CHANCE, Climber, choose_ladders
from judging.certify.slices import Draws, Findings, Outcome, Terms, climbed

ROUND = 50  # marks drawn before the slice to draw from is chosen again
# The ranking's forecast may be off by a shift and a slope in the log odds. A slope of 0 is a useless ranking.
SHIFTS = np.linspace(-5, 5, 81)
SHIFT_SPREAD, GUESS_SPREAD = 0.45, 1.2  # of a heavy-tailed prior: most forecasts are close, and some are far off
SLOPES = {0: 0.1, 0.5: 0.2, 1: 0.5, 1.5: 0.2}
LIKELY, EVEN = 0.8, 0.5  # chances of passing. The first is cautious, since some audits go to finding the right slice.
MORE_AUDITS = (25, 50, 100, 200, 350, 500, 750, 1000, 1500, 2000, 3000, 5000, 10_000)
WORTHWHILE = 1.02
LOOSER_ERRORS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
NEARLY = 0.7  # as likely as the best way
TOP_UP_CHANCE = 0.02  # that a lead asks for more, which decides where to draw when too few are left
AGAINST = Outcome.WRONG, Outcome.SKIPPED
NO_DRAWS = Draws(*np.zeros((3, 0), np.int64))


@dataclass(frozen=True)
class Prospect:
    audits: int  # more than so far
    saved: int  # marks that nobody would have to look at, in the best slice that is then likely to pass
    is_likely: bool  # or else its chance is about even


def fewest_audits(terms: Terms) -> int:
    """The fewest audits that could prove the bound for the whole set, if none found an error."""
    size = int(terms.sizes[-1])
    drawn = np.arange(min(size, int(20 / terms.error)))
    samples = Samples(np.full_like(drawn, size), drawn, np.zeros_like(drawn), terms.error, terms.risks[-1])
    fewest = int(drawn[samples.most_wrong() <= terms.error * (size - drawn)].min(initial=size))
    on_the_whole = (ladder[0] for ladder in terms.ladders if ladder[0].index == len(terms.sizes) - 1)
    return min([fewest, *(needed for rung in on_the_whole for needed in rung.needed[:1])])


class Outlook:
    """The ranking's forecast, corrected by the audits so far."""

    def __init__(self, terms: Terms, draws: Draws, *, plans: bool = True) -> None:
        self.terms, slices = terms, len(terms.sizes)
        right, wrong = draws.count(slices, Outcome.RIGHT), draws.count(slices, *AGAINST)
        shifts, slopes = (grid.reshape(-1, 1) for grid in np.meshgrid(SHIFTS, list(SLOPES)))
        centre = scipy.special.logit(terms.error)
        rates = scipy.special.expit(
            centre + shifts + slopes * (scipy.special.logit(terms.forecast.clip(1e-3, 1 - 1e-3)) - centre)
        )
        spread = GUESS_SPREAD if terms.is_guess else SHIFT_SPREAD
        prior = np.log(list(SLOPES.values())).repeat(len(SHIFTS)) - 2 * np.log1p((shifts[:, 0] / spread) ** 2 / 3)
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
        self._is_fresh = plans and not terms.ladders and not len(draws.bands)
        self._once_planned: dict[int, Outlook] = {}
        self._climber = Climber(terms.sizes, (right + wrong).cumsum(), wrong.cumsum())
        self._ahead = [ladder[len(climbed(ladder, draws)) :] for ladder in terms.ladders]

    @property
    def errors(self) -> Floats:
        """The likeliest error of each slice. Before any audit, that is the forecast."""
        return np.asarray(self._rates[self._weights.argmax()])

    def planned(self, audits: int) -> Terms:
        """The terms, with the ladders that should certify most from so many audits. The first draw fixes them."""
        if not self._is_fresh:
            return self.terms
        return replace(self.terms, ladders=choose_ladders(self.terms, audits, self._rates, self._weights))

    def chances(self, audits: int) -> Floats:
        """The chance that each slice passes, if this many more audits all go to it."""
        by_ladder = self._by_ladder(self._rates) <= audits
        return np.asarray(self._weights @ np.maximum(self._chances_at(self._rates, audits), by_ladder))

    def prospect(self, audits: int, chance: float = LIKELY) -> Prospect:
        """What at most this many more audits should save."""
        if self._is_fresh:
            if audits not in self._once_planned:
                self._once_planned[audits] = Outlook(self.planned(audits), NO_DRAWS, plans=False)
            return self._once_planned[audits].prospect(audits, chance)
        drawn = self._drawn_after(audits)
        passes = (self._chances_at(self.errors, audits) >= chance) | (
            self._by_ladder(self.errors[None], chance)[0] <= drawn - self._answered
        )
        saved = (self.terms.sizes - drawn) * passes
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
            # Without ladders, which are slow to plan and would promise only a little more.
            fresh = Outlook(Terms.of(doubts, error, terms.confidence), NO_DRAWS, plans=False)
            if paying := [one for one in fresh.prospects() if one.saved > one.audits]:
                return error, max(paying, key=lambda one: one.saved - one.audits)
        return None

    def slice_to_draw_from(self, findings: Findings, audits: int) -> int | None:
        """The one that is expected to add most to what has passed, or None if there is nothing to add."""
        passed = 0 if findings.best is None else self.terms.sizes[findings.best]
        is_open = (self.terms.sizes > passed) & (self._undrawn > 0)
        if not is_open.any():
            return None
        climbs = [self._climber.audits_to(rungs, self._rates) for rungs in self._ahead]

        def chances(most: int) -> Floats:
            """By way, and by slice. The first way is a slice's own bound, and the others are the ladders."""
            ways = [self._chances_at(self._rates, most), *(climb <= most for climb in climbs)]
            return np.asarray(self._weights @ np.array(ways))

        by_way = chances(audits) + TOP_UP_CHANCE * chances(audits + TOP_UP)
        goal = int(np.where(is_open, by_way.max(axis=0) * (self.terms.sizes - passed), -1).argmax())
        # The last way is the most direct, so it takes the fewest audits when it works.
        way = int(np.flatnonzero(by_way[:, goal] >= NEARLY * by_way[:, goal].max())[-1])
        if not way or not by_way[way, goal]:
            return goal
        # Audits of a lower rung count for the higher ones too, so go only as high as one round should reach.
        is_near = self._weights @ (climbs[way - 1] <= ROUND) >= EVEN
        near = min(goal, int(np.flatnonzero(is_near).max(initial=self._ahead[way - 1][0].index)))
        return near if self._undrawn[near] else goal

    def _by_ladder(self, rates: Floats, chance: float = USUAL_CHANCE) -> Floats:
        """The further audits to reach each slice by the quickest ladder."""
        climbs = (self._climber.audits_to(rungs, rates, chance) for rungs in self._ahead)
        return np.asarray(np.min([np.full(rates.shape, np.inf), *climbs], axis=0))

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
