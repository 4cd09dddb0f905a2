"""Tests slices in a fixed order, and stops at the first that has not passed. So each test may take the same risk.

Each test is exact, and may be looked at after every audit. It spends most of its risk by the planned number of audits.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from judging.certify.bounds import Counts, Floats

LADDERS_RISK = 0.85  # their part of a certificate's risk
BY_THE_PLAN, EARLINESS = 0.85, 0.8  # the part of a test's risk that is spent by then, and the power by which it grows
OVERTIME = 3  # times the planned audits, by when all of it is spent
FEWEST_PLANNED, MOST_PLANNED = 15, 75  # audits, as the errors that they would find at the bearable rate
MOST_OF_A_SLICE, MOST_AUDITS = 0.3, 20_000
# The marks that audits or reviewers decide leave a slice, and may leave its errors behind. A rung has room for that.
ROOM_FOR_AUDITS, ROOM_FOR_REVIEWS = 3.6, 0.01  # in standard deviations of the errors found, and as a share
TIGHTER = (0.9, 0.8, 0.65, 0.5)  # more rungs on the whole set, for when reviewers have decided more than that


@dataclass(frozen=True)
class Rung:
    """The test that a slice has at most so many wrong."""

    index: int  # of the slice
    most_wrong: int
    needed: tuple[int, ...]  # the length of sample that passes with no error, with one, and so on

    def is_passed(self, lengths: Counts) -> bool:
        """`lengths` are those of the sample just before its first error, its second, and so on."""
        return any(length >= needed for length, needed in zip(lengths.tolist(), self.needed, strict=False))


Ladder = tuple[Rung, ...]


def rungs_for(sizes: Counts, first: int, error: float, risk: float, audits: int) -> Ladder:
    """One for each slice from the `first`, and then the tighter ones."""
    audits = min(max(audits, round(FEWEST_PLANNED / error)), round(MOST_PLANNED / error), MOST_AUDITS)
    rungs = []
    for index, share in [
        *((index, 1.0) for index in range(first, len(sizes))),
        *((len(sizes) - 1, one) for one in TIGHTER),
    ]:
        size = int(sizes[index])
        planned = min(audits, math.ceil(size * MOST_OF_A_SLICE))
        room = min(ROOM_FOR_AUDITS * math.sqrt(error * planned), error * planned) + ROOM_FOR_REVIEWS * error * size
        most_wrong = max(0, int(share * (error * size - room)))
        rungs.append(Rung(index, most_wrong, audits_needed(size, most_wrong, risk, planned)))
    return tuple(rungs)


@functools.lru_cache(maxsize=1024)
def audits_needed(size: int, most_wrong: int, risk: float, planned: int) -> tuple[int, ...]:
    """The length of sample that passes with no error, with one, and so on.

    If the slice has more than `most_wrong`, the chance that its sample ever passes is at most `risk`.
    That chance is summed exactly for a slice with one more, which is the likeliest to pass. All orders of a sample
    with the same length and errors are equally likely, so it is enough to count those that have not passed sooner.
    """
    bad, longest = most_wrong + 1, min(size, OVERTIME * planned)
    lengths = np.arange(longest + 1)
    overtime = (lengths - planned).clip(0) / max(longest - planned, 1)
    allowed = risk * (BY_THE_PLAN * (lengths / planned).clip(max=1) ** EARLINESS + (1 - BY_THE_PLAN) * overtime)
    log_any, log_right = _log_falling(size, longest), _log_falling(size - bad, longest)
    needed: list[int] = []
    # Of the orders that get this many errors without passing, the share that has them by each length.
    reached, log_weight, spent, start = np.ones(1), 0.0, 0.0, 1
    for wrong in range(bad):
        start = max(start, wrong)
        chances = np.exp(log_weight + log_right[start - wrong : longest + 1 - wrong] - log_any[start:])
        if not (affordable := np.flatnonzero(spent + chances <= allowed[start:])).size:
            break
        spent, start = spent + chances[affordable[0]], start + int(affordable[0])
        needed.append(start)
        # The next error may come at any length that has not passed.
        orders = np.concatenate([[0], reached, np.ones(start - len(reached))]).cumsum()
        if not orders[-1]:
            break
        reached, log_weight = orders[:-1] / orders[-1], log_weight + math.log(orders[-1] * (bad - wrong))
    return tuple(needed)


def _log_falling(start: int, steps: int) -> Floats:
    """log(start * (start - 1) * ...), for each number of factors up to `steps`."""
    with np.errstate(divide="ignore"):
        return np.append(0, np.log((start - np.arange(steps)).clip(0)).cumsum())
