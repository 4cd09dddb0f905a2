"""What to do on a rejection: take again until a judge accepts or the takes run out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from judging.errors import Refused
from judging.steps.judgement import Judgement

T = TypeVar("T")


@dataclass(frozen=True)
class Take(Generic[T]):
    number: int
    result: T  # a picture, or marks
    judgement: Judgement | None  # None when there is no judge but a person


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
