"""Guesses how many audits a ladder will take, and which ladders to choose. A bad guess cannot break a bound."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # which loads `special` on first use, and not at the start of every command

from judging.certify.bounds import Counts, Floats
from judging.certify.ladder import LADDERS_RISK, Ladder, Rung, rungs_for
from judging.certify.slices import Terms

WHOLE_SET_RISK = 0.2  # of a certificate's: for a ladder that starts at the whole set, beside one that starts lower
USUAL_CHANCE = 0.5  # at which a rung is reckoned to pass
BAD_LUCK = 0.7  # in standard deviations: a climb waits for its unluckiest rung
MOST_DRAWN = 0.6  # of a slice. Beyond it, too few marks are left to bear even one error.
TOP_UP, TOP_UP_WORTH = 1000, 0.3  # a lead may ask for more audits than were planned
ERRORS_TRIED = np.unique(np.geomspace(1, 300, 40).astype(int)) - 1  # the counts at which to see if a rung may pass
NEVER = 1e9  # audits


@dataclass(frozen=True)
class Climber:
    """One number a slice."""

    sizes: Counts
    answered: Counts
    wrong: Counts

    def audits_to(self, rungs: Sequence[Rung], rates: Floats, chance: float = USUAL_CHANCE) -> Floats:
        """For each row of error rates, the further audits to reach each slice by these rungs. Infinite off them."""
        audits = np.full(rates.shape, np.inf)
        if rungs:
            indices, firsts = np.unique([rung.index for rung in rungs], return_index=True)
            audits[:, indices] = self.costs([rungs[first] for first in firsts], rates, chance)[:, :, 0]
        return audits

    def costs(self, rungs: Sequence[Rung], rates: Floats, chance: float = USUAL_CHANCE) -> Floats:
        """The further audits of a climb, by row of rates, last rung and first rung."""
        indices = [rung.index for rung in rungs]
        sizes, answered = self.sizes[indices], self.answered[indices]
        needed = np.array([_at_errors_tried(rung, size) for rung, size in zip(rungs, sizes.tolist(), strict=True)])
        expected = rates[:, indices, None] * (needed - answered[:, None]).clip(0)
        caution = max(scipy.special.ndtri(chance), BAD_LUCK if len(rungs) > 1 else 0)
        wrong = self.wrong[indices, None] + expected + caution * np.sqrt(expected)
        lengths = np.where(wrong <= ERRORS_TRIED + 0.5, needed, NEVER).min(axis=2)
        # A band is read as densely as any rung that holds it needs.
        is_on_the_way = np.tri(len(rungs), dtype=bool)
        density = np.maximum.accumulate(((lengths / sizes)[:, None] * is_on_the_way)[:, :, ::-1], axis=2)[:, :, ::-1]
        in_bands = (density * np.diff(sizes, prepend=0) - np.diff(answered, prepend=0)).clip(0) * is_on_the_way
        above = in_bands.sum(axis=2, keepdims=True) - in_bands.cumsum(axis=2)
        return np.where(is_on_the_way, (density * sizes - answered).clip(0) + above, np.inf)


def choose_ladders(terms: Terms, audits: int, rates: Floats, weights: Floats) -> tuple[Ladder, ...]:
    """Those that should certify most, if each row of rates is the truth with its weight.

    A low start is safe but has far to climb, so the whole set also gets a ladder of its own.
    """
    sizes, last = terms.sizes, len(terms.sizes) - 1
    climber = Climber(sizes, *np.zeros((2, len(sizes)), np.int64))

    def ladder(first: int, share: float) -> Ladder:
        return rungs_for(sizes, first, terms.error, share * (1 - terms.confidence), audits)

    def savings(rungs: Ladder) -> Floats:
        """By budget, row of rates and first rung."""
        on_slices = rungs[: last + 1 - rungs[0].index]
        costs, tops = climber.costs(on_slices, rates), sizes[rungs[0].index :, None]
        return np.array([np.where(costs <= most, tops - costs, 0).max(axis=1) for most in (audits, audits + TOP_UP)])

    alone, beside = ladder(last, LADDERS_RISK), ladder(last, WHOLE_SET_RISK)
    from_below = ladder(0, LADDERS_RISK - WHOLE_SET_RISK)
    saved = np.concatenate([np.maximum(savings(from_below)[:, :, :last], savings(beside)), savings(alone)], axis=2)
    expected = weights @ (saved[0] + TOP_UP_WORTH * saved[1])
    if not expected.any():
        return ()
    return (alone,) if (first := int(expected.argmax())) == last else (from_below[first:], beside)


def _at_errors_tried(rung: Rung, size: int) -> Floats:
    usable = [length for length in rung.needed if length <= size * MOST_DRAWN]
    return np.asarray(np.append(usable, NEVER)[ERRORS_TRIED.clip(max=len(usable))])
