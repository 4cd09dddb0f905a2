"""What to do on a rejection: take again until a judge accepts or the takes run out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from judging import geometry
from judging.errors import Refused
from judging.steps.judgement import Judgement

T = TypeVar("T")
Ending = Literal["review", "continue", "keep-best", "skip", "fail"]


@dataclass(frozen=True)
class Take(Generic[T]):
    number: int
    result: T  # a picture, or marks
    judgement: Judgement | None  # None when there is no judge but a person

    @property
    def is_accepted(self) -> bool:
        return self.judgement is not None and self.judgement.accepts


def retake(
    first: Take[T], most: int, make: Callable[[Take[T]], T], judge: Callable[[T, Take[T]], Judgement] | None
) -> tuple[list[Take[T]], str]:
    """The further takes, and the cause if they stopped early. `most` counts the first take too.

    `make` and `judge` are given the take before. With no judge there is nothing to go on, so one more is made.
    """
    takes = [first]
    while len(takes) < most and (last := takes[-1]).judgement and not last.judgement.accepts:
        result = None
        try:
            result = make(last)
            takes.append(Take(last.number + 1, result, judge(result, last) if judge else None))
        except Refused as cause:  # what has been paid for is still worth showing
            if result is not None:
                takes.append(Take(last.number + 1, result, None))
            return takes[1:], str(cause)
    return takes[1:], ""


def kept_take(takes: Sequence[Take[T]], then: Ending, otherwise: Take[T]) -> Take[T] | None:
    """The take that goes on: an accepted one, or else as `then` says. For "review" that is `otherwise`."""
    if takes[-1].is_accepted:
        return takes[-1]
    if then == "fail":
        raise Refused(f"the judge accepted none of {len(takes)} takes")
    return {"review": otherwise, "continue": takes[-1], "keep-best": min(takes, key=_faults), "skip": None}[then]


def _faults(take: Take[T]) -> tuple[float, float]:
    """How many criteria and marks are wrong, and then how much of the picture is marked."""
    if (judgement := take.judgement) is None:
        return math.inf, math.inf
    results = [*judgement.criteria.values(), *(one.accepts for one in judgement.on_marks.values())]
    return results.count(False), sum(geometry.area(mark.bounds or (0, 0, 1, 1)) for mark in judgement.marks)
