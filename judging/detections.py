"""Turns a detector's output into an inventory, with only what the output and the pixels show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # which loads `sparse` on first use, and not at the start of every command
from PIL import Image

from judging import geometry
from judging.colours import main_colours
from judging.geometry import Box
from judging.marks import Mark
from judging.strap.convert import object_to_mark
from judging.strap.describe import describe_box
from judging.strap.inventory import Confusable

DUPLICATE_IOU = 0.7
GROUP_REACH = 0.25  # neighbours are grouped when their boxes touch once each has grown by this much of its size


@dataclass(frozen=True)
class Detection:
    label: str
    score: float
    box: Box
    rivals: tuple[tuple[str, float], ...] = ()  # other classes that the model weighed for this box


def centred_box(x: float, y: float, width: float, height: float) -> Box | None:
    """From a centre and a size, clipped to the image. None if nothing of it is left."""
    box = geometry.clipped([round(side, 5) for side in geometry.grown((x, y, x, y), width / 2, height / 2)])
    return box if geometry.area(box) > 0 else None


def detections_to_marks(picture: Image.Image, detections: Sequence[Detection]) -> list[Mark]:
    """One inventory object a detection, the surest first."""
    distinct = without_duplicates(detections)
    marks = []
    for number, (found, group) in enumerate(zip(distinct, _groups(distinct), strict=True), start=1):
        rivals = [
            Confusable.model_validate({"class": label, "reason": f"the detector scored it {score:.2f}"})
            for label, score in found.rivals
        ]
        colors = main_colours(picture, found.box)
        entry = describe_box(number, found.label, found.box, confidence=found.score, colors=colors, rivals=rivals)
        entry.group_id = group
        # STRAP keeps a confidence for salient objects only; the mark keeps one for all.
        marks.append(object_to_mark(entry).changed(score=found.score))
    return marks


def without_duplicates(detections: Sequence[Detection]) -> list[Detection]:
    """Drop a box that repeats a surer one of its class: each would cost a reviewer a rejection."""
    kept: list[Detection] = []
    for found in sorted(detections, key=lambda found: -found.score):
        if all(other.label != found.label or geometry.iou(other.box, found.box) < DUPLICATE_IOU for other in kept):
            kept.append(found)
    return kept


def _groups(detections: Sequence[Detection]) -> list[int | None]:
    if not detections:
        return []
    near = np.array([[_are_neighbours(a, b) for b in detections] for a in detections])
    components = scipy.sparse.csgraph.connected_components(near, directed=False)[1].tolist()
    shared = [component for component in dict.fromkeys(components) if components.count(component) > 1]
    return [shared.index(component) + 1 if component in shared else None for component in components]


def _are_neighbours(a: Detection, b: Detection) -> bool:
    return a.label == b.label and geometry.overlap(_reach(a.box), _reach(b.box)) > 0


def _reach(box: Box) -> Box:
    return geometry.grown(box, (box[2] - box[0]) * GROUP_REACH, (box[3] - box[1]) * GROUP_REACH)
