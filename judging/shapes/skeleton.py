"""A skeleton: a box with named keypoints. The label's schema gives their order and the lines between them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from judging import geometry
from judging.geometry import Point
from judging.shapes.box import BoxKind
from judging.shapes.kind import PixelOverlap

if TYPE_CHECKING:
    from judging.marks import Keypoint, Mark

FX_FIELD = "skeleton"
MAX_KEYPOINTS = 1000
HALF_WAY = 0.12  # keypoints this far apart, as a share of the box's size, are half alike. It is about COCO's mean.
BOX_ALONE = 0.3  # what is left of two boxes' overlap when no keypoint agrees, so that they are still paired


class SkeletonKind(BoxKind):
    has_keypoints = True

    def check(self, mark: Mark) -> None:
        super().check(mark)
        names = {keypoint.name for keypoint in mark.keypoints}
        if not 0 < len(mark.keypoints) <= MAX_KEYPOINTS:
            raise ValueError(f"a skeleton needs from 1 to {MAX_KEYPOINTS} keypoints")
        if len(names) < len(mark.keypoints):
            raise ValueError("each keypoint of a skeleton needs a name of its own")

    def through(self, mark: Mark, vertices: list[Point]) -> Mark:
        """The keypoints keep their places in the box."""
        assert mark.box
        old, new = mark.box, geometry.bounds(vertices)

        def moved(value: float, axis: int) -> float:
            share = (value - old[axis]) / ((old[axis + 2] - old[axis]) or 1)
            return min(1.0, max(0.0, new[axis] + share * (new[axis + 2] - new[axis])))

        keypoints = [
            dict(one) | {"at": one.at and (moved(one.at[0], 0), moved(one.at[1], 1))} for one in mark.keypoints
        ]
        return mark.changed(box=new, keypoints=keypoints)

    def is_same_place(self, a: Mark, b: Mark, pixels: PixelOverlap) -> bool:
        """Every keypoint counts, since a left wrist taken for the right is one point of seventeen."""
        return super().is_same_place(a, b, pixels) and not differing_keypoints(a, b)

    def overlap(self, a: Mark, b: Mark, pixels: PixelOverlap) -> float:
        """The boxes' IoU, lowered by how unlike the keypoints are on average."""
        assert a.box
        assert b.box
        likeness = [_likeness(first, second, a, b) for first, second in _pairs(a, b).values()]
        mean = sum(likeness) / len(likeness) if likeness else 1
        return geometry.iou(a.box, b.box) * (BOX_ALONE + (1 - BOX_ALONE) * mean)

    def to_fx(self, mark: Mark) -> dict[str, Any]:
        """fx has no such shape. It gets the box, and the keypoints as a field."""
        return super().to_fx(mark) | {FX_FIELD: [keypoint.model_dump(mode="json") for keypoint in mark.keypoints]}

    def from_fx(self, fields: Any, extra: dict[str, Any]) -> dict[str, Any] | None:
        held = extra.get(FX_FIELD)
        is_ours = isinstance(held, list) and all(
            isinstance(one, dict) and one.keys() == {"name", "at", "state"} for one in held
        )
        return (
            {"box": fields.box, "keypoints": extra.pop(FX_FIELD)}
            if fields.shape == "box" and held and is_ours
            else None
        )


def differing_keypoints(a: Mark, b: Mark) -> list[str]:
    """The names of those to which two skeletons give another state, or a place that is under half alike."""
    return [
        name
        for name, (first, second) in _pairs(a, b).items()
        if not (first and second and first.state == second.state and _likeness(first, second, a, b) >= 0.5)
    ]


def _pairs(a: Mark, b: Mark) -> dict[str, tuple[Keypoint | None, Keypoint | None]]:
    """By name, the keypoints that either has placed."""
    first, second = ({one.name: one for one in mark.keypoints if one.at} for mark in (a, b))
    return {name: (first.get(name), second.get(name)) for name in first | second}


def _likeness(first: Keypoint | None, second: Keypoint | None, a: Mark, b: Mark) -> float:
    """From 0 to 1. It falls with distance as COCO's keypoint similarity does."""
    if not (first and second and first.at and second.at and a.box and b.box):
        return 0
    size = math.sqrt((geometry.area(a.box) + geometry.area(b.box)) / 2) or 1e-6
    return float(2 ** -min(100, (math.dist(first.at, second.at) / size / HALF_WAY) ** 2))
