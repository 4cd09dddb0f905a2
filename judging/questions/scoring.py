"""Scores a response against a truth, as Trace's scorer does."""

import contextlib
import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from judging import geometry
from judging.assignment import best_pairs
from judging.errors import Refused
from judging.geometry import Size
from judging.marks import Mark
from judging.questions.answers import same_answer
from judging.questions.instances import Instance, Truth
from judging.questions.witnesses import Groups, Witness, WitnessType

# A point this far from the truth scores a half: a share of the diagonal, within limits in pixels.
HALF_SHARE, HALF_LEAST, HALF_MOST, HALF_UNKNOWN = 0.035, 20, 80, 32
OBJECT_START = re.compile(r'\{\s*"')


@dataclass(frozen=True)
class Score:
    overall: float
    answer_reward: float
    annotation_reward: float
    annotation_parse_ok: float
    format: float  # 1 if the response ends in an object with exactly `answer` and `annotation`


def score_response(instance: Instance, response: Any, size: Size | None) -> Score:
    """`response` is a model's text, or the object that it should hold."""
    truth = _truth_of(instance)
    given, rest = find_response(response) if isinstance(response, str) else (response, "")
    given = given if isinstance(given, dict) else {}
    answer = float("answer" in given and same_answer(given["answer"], truth.answer))
    try:
        groups = instance.witness_type.read(given.get("annotation"))
    except Refused:
        witnesses, is_readable = 0.0, False
    else:
        witnesses, is_readable = _score_groups(instance.witness_type, groups, truth.witnesses, size), True
    is_clean = given.keys() == {"answer", "annotation"} and rest.strip() in ("", "```")
    return Score(answer * (0.5 + 0.5 * witnesses), answer, witnesses, float(is_readable), float(is_clean))


def score_marks(instance: Instance, answer: str, marks: Iterable[Mark], size: Size) -> Score:
    """For an answer given in Truemark. `marks` leaves out the rejected ones."""
    kind = instance.witness_type
    # Marks cannot say that a key has no witnesses, except by having none under it.
    empty: Groups = {key: [] for key, group in _truth_of(instance).witnesses.items() if not group}
    annotation = kind.write(empty | kind.marks_to_pixels(marks, size))
    return score_response(instance, {"answer": answer, "annotation": annotation}, size)


def find_response(text: str) -> tuple[dict[str, Any], str]:
    """The last object with an answer or an annotation, since a model may think aloud first; and what follows it."""
    decoder, found, end, at = json.JSONDecoder(), {}, 0, 0
    while start := OBJECT_START.search(text, at):
        at = start.start() + 1
        with contextlib.suppress(ValueError, RecursionError):
            value, stop = decoder.raw_decode(text, start.start())
            if value.keys() & {"answer", "annotation"}:
                found, end, at = value, stop, stop
    return found, text[end:]


def _truth_of(instance: Instance) -> Truth:
    if instance.truth is None:
        raise Refused(f"{instance.id} has no truth to score against")
    return instance.truth


def _score_groups(kind: WitnessType, given: Groups, true: Groups, size: Size | None) -> float:
    half = min(HALF_MOST, max(HALF_LEAST, HALF_SHARE * math.hypot(*size))) if size else HALF_UNKNOWN
    keys = given.keys() | true.keys()
    shared = (_score_group(kind, given[key], true[key], half) for key in true if key in given)
    return sum(shared) / len(keys) if keys else 1.0


def _score_group(kind: WitnessType, given: Sequence[Witness], true: Sequence[Witness], half: float) -> float:
    if not given or not true:
        return float(not given and not true)
    cost = _minus_iou if kind.shape == "box" else _distance
    if kind.form == "sequence":
        costs = list(map(cost, given, true))
    else:
        table = [[cost(one, other) for other in true] for one in given]
        costs = [table[row][column] for row, column in best_pairs(table)]
    rewards = (-value if kind.shape == "box" else 2 ** -((value / half) ** 2) for value in costs)
    return sum(rewards) / max(len(given), len(true))


def _minus_iou(one: Witness, other: Witness) -> float:
    return -geometry.iou((*one[0], *one[1]), (*other[0], *other[1]))


def _distance(one: Witness, other: Witness) -> float:
    """For segments, the larger distance between their ends, in the direction that makes it smaller."""
    return min(max(map(math.dist, one, ends)) for ends in (other, other[::-1]))
