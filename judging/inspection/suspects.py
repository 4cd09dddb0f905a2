"""What an inspection finds. Images and marks are named by their places in the examples that it was given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from judging.geometry import Box

Kind = Literal["wrong-label", "missing", "loose", "not-there", "duplicate", "tiny"]
Report = Callable[[float, str], None]  # the share that is done, and what is going on. It may raise, to stop the work.


@dataclass(frozen=True)
class Suspect:
    kind: Kind
    image: int
    score: float  # the estimated chance that it is a real mistake, whatever its kind
    reason: str
    box: Box
    mark: int | None = None
    twin: int | None = None  # the mark that this one doubles
    label: str = ""  # the label that it should have
    better_box: Box | None = None


@dataclass(frozen=True)
class Seen:
    """What a detector that never learned from an image made of it."""

    boxes: Any  # the detections, the surest first
    sureness: Any
    chances: Any  # of each label, for each detection


def as_boxes(boxes: Sequence[Box]) -> Any:
    return np.array(boxes, np.float32).reshape(-1, 4)


def as_box(row: Any) -> Box:
    x0, y0, x1, y1 = (round(float(side), 5) for side in row)
    return x0, y0, x1, y1


def areas(boxes: Any) -> Any:
    return (boxes[:, 2:] - boxes[:, :2]).prod(1)


def shared_areas(ours: Any, theirs: Any) -> Any:
    sides = np.minimum(ours[:, None, 2:], theirs[:, 2:]) - np.maximum(ours[:, None, :2], theirs[:, :2])
    return sides.clip(0).prod(2)


def ious(ours: Any, theirs: Any) -> Any:
    shared = shared_areas(ours, theirs)
    return shared / (areas(ours)[:, None] + areas(theirs) - shared + 1e-12)


def fit_of(overlaps: Any) -> Any:
    """From 0 to 1, how far two boxes with this IoU are the same outline."""
    return ((overlaps - 0.35) / 0.35).clip(0, 1)


def part_of(report: Report, start: float, end: float) -> Report:
    return lambda share, doing: report(start + share * (end - start), doing)
