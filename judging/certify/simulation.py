"""Takes a certificate through its audits on marks or images whose truth is known, for benchmarks and tests."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from judging.certify.bounds import Floats
from judging.certify.planning import NO_DRAWS, ROUND, Outlook
from judging.certify.slices import Draws, Outcome, Terms, bands_of, weigh


@dataclass(frozen=True)
class Look:
    """What a lead who issued the certificate now would get."""

    audits: int
    decided: int  # by the certificate
    wrong: int  # among those


def simulate(
    is_wrong: NDArray[np.bool_],
    doubts: Floats,
    chance: np.random.Generator,
    *,
    error: float,
    confidence: float,
    budget: int,
    skips: NDArray[np.bool_] | None = None,
    is_guess: bool = False,
    planned: int | None = None,
    reviewed: NDArray[np.bool_] | None = None,
) -> Iterator[Look]:
    """One look a round. The marks come in ranked order, and `doubts` are the ranking's chances that each is wrong.

    `planned` is what the lead first asks for, if that is less. People decide the `reviewed` marks after the freeze.
    """
    terms = Outlook(Terms.of(doubts, error, confidence, is_guess=is_guess), NO_DRAWS).planned(planned or budget)
    places = chance.permutation(len(is_wrong))
    bands, is_wrong = bands_of(places, terms.sizes), is_wrong[places]
    outcomes = np.where(is_wrong, Outcome.WRONG, Outcome.RIGHT)
    if skips is not None:
        outcomes[skips[places]] = Outcome.SKIPPED
    is_open = np.ones(len(places), bool) if reviewed is None else ~reviewed[places]
    sources = np.full(len(places), -1)
    while True:
        is_drawn = sources >= 0
        draws = Draws(bands[is_drawn], sources[is_drawn], outcomes[is_drawn])
        left = np.bincount(bands[is_open & ~is_drawn], minlength=len(terms.sizes))
        findings, audits = weigh(terms, draws, left), len(draws.bands)
        last = -1 if findings.best is None else findings.best
        is_decided = (bands <= last) & is_open & ~is_drawn
        yield Look(audits, int(is_decided.sum()), int((is_decided & is_wrong).sum()))

        index = Outlook(terms, draws).slice_to_draw_from(findings, budget - audits)
        if index is None or audits == budget:
            return
        sources[np.flatnonzero(~is_drawn & (bands <= index))[: min(ROUND, budget - audits)]] = index
