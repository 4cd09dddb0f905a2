"""Nested slices from the top of a frozen ranking, and what the audits so far prove about each."""

import itertools
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
import scipy  # which loads `special` on first use, and not at the start of every command

from judging.certify.bounds import Counts, Floats, Samples
from judging.certify.ladder import LADDERS_RISK, Ladder

# Every slice takes a part of the risk, so each must be worth having: this much larger than the last, and with room
# for this many more errors.
GROWTH, STEP_ERRORS = 1.1, 10
SMALLEST_SHARE, WIDEST_SHARE = 0.08, 0.04  # of the set: the first slice, and any other band
# Part of the risk is spread evenly, and part is kept for the whole set. The rest goes to slices whose forecast is
# near this multiple of the bearable error, which is about the most that a thousand audits can tell from it.
EVEN_RISK, WHOLE_RISK = 0.3, 0.1
PASSABLE, PASSABLE_SPREAD = 0.55, 0.35


class Outcome(IntEnum):
    """What the audit of one drawn mark found. Wrong means that the certificate's decision would be."""

    RIGHT = 0
    WRONG = 1
    SKIPPED = 2  # this and the next count as wrong in a bound
    WAITING = 3


@dataclass(frozen=True)
class Terms:
    """All of this is fixed before any mark is drawn."""

    sizes: Counts
    forecast: Floats  # the share of each band that the ranking expects to be wrong
    error: float
    confidence: float
    is_guess: bool = False  # the forecast gives only an order
    ladders: tuple[Ladder, ...] = ()  # with none, the slices' own bounds take all the risk

    @classmethod
    def of(cls, doubts: Floats, error: float, confidence: float, *, is_guess: bool = False) -> Self:
        """`doubts` are the ranking's chances that each mark is wrong, in ranked order."""
        sizes = slice_sizes(len(doubts), error)
        if is_guess:  # so expect half of the marks to be about passable
            odds = scipy.special.logit(doubts.clip(1e-6, 1 - 1e-6))
            doubts = scipy.special.expit(odds - np.median(odds) + scipy.special.logit(PASSABLE * error))
        return cls(sizes, np.array([band.mean() for band in np.split(doubts, sizes[:-1])]), error, confidence, is_guess)

    @property
    def widths(self) -> Counts:
        """The size of each band. A band is what a slice adds to the one before."""
        return np.diff(self.sizes, prepend=0)

    @property
    def expected_errors(self) -> Floats:
        return np.asarray((self.forecast * self.widths).cumsum() / self.sizes)

    @cached_property
    def risks(self) -> Floats:
        """Each slice's part of the risk that the ladders leave. Their bounds hold together, so any may be chosen."""
        distance = np.log(self.expected_errors.clip(1e-6) / (PASSABLE * self.error)) / PASSABLE_SPREAD
        shares = EVEN_RISK / len(self.sizes) + (1 - EVEN_RISK - WHOLE_RISK) * scipy.special.softmax(-(distance**2) / 2)
        shares[-1] += WHOLE_RISK
        return np.asarray((1 - self.confidence) * (1 - LADDERS_RISK if self.ladders else 1) * shares)


@dataclass(frozen=True)
class Draws:
    """The marks drawn so far, by turn. A mark's turn is its place in one random order of the whole set.

    A draw from a slice takes its undrawn marks of the lowest turns, so each slice has a random sample of its own.
    """

    bands: Counts  # the first slice that holds each
    sources: Counts  # the slice that each was drawn from
    outcomes: Counts

    def sample(self, index: int) -> Counts:
        """The outcomes of the slice's marks, as far along the random order as all of them were drawn."""
        reach = np.flatnonzero(self.sources >= index).max(initial=-1) + 1
        return np.asarray(self.outcomes[:reach][self.bands[:reach] <= index])

    def lengths(self, index: int) -> Counts:
        """The sample's length just before each mark that counts against it, and in all. There its evidence is best."""
        sample = self.sample(index)
        return np.append(np.flatnonzero(sample != Outcome.RIGHT), len(sample))

    def count(self, slices: int, *outcomes: Outcome) -> Counts:
        """How many draws in each band have one of these outcomes."""
        return np.bincount(self.bands[np.isin(self.outcomes, outcomes)], minlength=slices)


@dataclass(frozen=True)
class Findings:
    """One number a slice."""

    left: Counts  # the marks that a certificate would decide
    most_wrong: Counts  # among those
    error: float

    @property
    def bounds(self) -> Floats:
        return np.where(self.left > 0, self.most_wrong / np.maximum(self.left, 1), 1)

    @property
    def best(self) -> int | None:
        """The largest slice that meets the bound."""
        return max(np.flatnonzero(self.bounds <= self.error).tolist(), default=None)


def slice_sizes(total: int, error: float) -> Counts:
    sizes, step = [total], round(STEP_ERRORS / error)
    while True:
        size = min(round(max(sizes[-1] / GROWTH, sizes[-1] - total * WIDEST_SHARE)), sizes[-1] - step)
        if size < max(2 * step, total * SMALLEST_SHARE):
            return np.array(sizes[::-1])
        sizes.append(size)


def bands_of(places: Counts, sizes: Counts) -> Counts:
    """The band of each place in the ranking, both counted from 0."""
    return np.searchsorted(sizes, places, side="right")


def weigh(terms: Terms, draws: Draws, left: Counts | None = None) -> Findings:
    """Bounds the errors that are left in each slice.

    `left` counts each band's undecided marks. By default, those are all that were not audited.
    """
    slices = len(terms.sizes)
    if left is None:
        left = terms.widths - draws.count(slices, Outcome.RIGHT, Outcome.WRONG, Outcome.SKIPPED)
    # Audits take mostly right marks out of a slice, so the rest are held to the bound by themselves.
    unfound = _most_wrong_in_slices(terms, draws) - draws.count(slices, Outcome.WRONG).cumsum()
    # More found than the bound allows means that the bound has failed, and then it says nothing.
    return Findings(
        left.cumsum(), np.where(unfound < 0, left.cumsum(), np.minimum(unfound, left.cumsum())), terms.error
    )


def climbed(ladder: Ladder, draws: Draws) -> Ladder:
    """The rungs that have passed. One counts only once all before it have."""
    return tuple(itertools.takewhile(lambda rung: rung.is_passed(draws.lengths(rung.index)), ladder))


def _most_wrong_in_slices(terms: Terms, draws: Draws) -> Counts:
    """The lowest bound on each slice's errors, from any length of its sample or any rung that has passed."""
    looks = []
    for index in range(len(terms.sizes)):
        lengths = draws.lengths(index)
        looks.append([np.full(len(lengths), index), lengths, np.arange(len(lengths))])
    slices, drawn, wrong = np.hstack(looks)
    least = terms.sizes.copy()
    np.minimum.at(
        least, slices, Samples(terms.sizes[slices], drawn, wrong, terms.error, terms.risks[slices]).most_wrong()
    )
    for rung in (rung for ladder in terms.ladders for rung in climbed(ladder, draws)):
        least[rung.index] = min(least[rung.index], rung.most_wrong)
    return least
