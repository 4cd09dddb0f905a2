"""What a ranking knows about a mark. A signal that a mark lacks counts as 0, so each is centred on saying nothing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from judging import geometry
from judging.geometry import Box

Signals = dict[str, float]
BLOCK = 500  # rows of the table of overlaps at a time, since an image may have 10,000 marks
USUAL_AREA = 0.02


@dataclass(frozen=True)
class Facts:
    label: str | None
    bounds: Box
    score: float | None
    judges: Mapping[str, float] = field(default_factory=dict)  # each one's score
    second_pass: Mapping[str, float] = field(default_factory=dict)


def signals_of(marks: Sequence[Facts]) -> list[Signals]:
    """For the marks that one author gave one image."""
    if not marks:
        return []
    boxes, scores = np.array([mark.bounds for mark in marks]), np.array([mark.score or 0 for mark in marks])
    labels = np.unique([mark.label or "" for mark in marks], return_inverse=True)[1]
    areas, order = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1), np.argsort(np.argsort(-scores, kind="stable"))
    found = []
    for start in range(0, len(marks), BLOCK):
        own = slice(start, start + BLOCK)
        sides = np.minimum(boxes[own, None, 2:], boxes[:, 2:]) - np.maximum(boxes[own, None, :2], boxes[:, :2])
        shared = sides.clip(0).prod(axis=2)
        iou = shared / (areas[own, None] + areas - shared).clip(1e-12)
        is_alike = labels[own, None] == labels
        is_surer = is_alike & (order < order[own, None])
        columns = {
            "overlap with a surer mark": (iou * is_surer).max(axis=1),
            "inside a surer mark": (shared / np.minimum(areas[own, None], areas).clip(1e-12) * is_surer).max(axis=1),
            "overlap with another label": (iou * ~is_alike).max(axis=1),
            "marks of its label": np.log(is_alike.sum(axis=1)),
        }
        found += [dict(zip(columns, row, strict=True)) for row in np.transpose(list(columns.values())).tolist()]
    return [_own_signals(mark) | others for mark, others in zip(marks, found, strict=True)]


def _own_signals(mark: Facts) -> Signals:
    signals = {f"judge {name}": _log_odds(score, 0.02) for name, score in mark.judges.items()}
    signals |= {f"second pass {name}": _log_odds(value, 0.02) for name, value in mark.second_pass.items()}
    if mark.score is not None:
        signals["score"] = _log_odds(mark.score, 1e-4)
    elif "agreement" in mark.second_pass:
        signals["agreement with no score"] = signals["second pass agreement"]
    # A weight on these lets a fit tell a missing signal from a middling one.
    signals |= {f"has {name}": 1 for name in signals}
    if area := geometry.area(mark.bounds):
        signals["size"] = math.log(area / USUAL_AREA)
    return signals | ({f"label {mark.label}": 1} if mark.label else {})


def _log_odds(chance: float, margin: float) -> float:
    chance = min(max(chance, margin), 1 - margin)
    return math.log(chance / (1 - chance))
