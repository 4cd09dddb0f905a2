"""Turns a detector's output into an inventory, with only what the output and the pixels show."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # which loads `sparse` on first use, and not at the start of every command
from PIL import Image

from judging import geometry
from judging.colours import main_colours
from judging.geometry import Box
from judging.marks import Mark
from judging.neighbours import touching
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


def without_duplicates(detections: Sequence[Detection], iou: float = DUPLICATE_IOU) -> list[Detection]:
    """Drop a box that repeats a surer one of its class: each would cost a reviewer a rejection."""
    ranked = sorted(detections, key=lambda found: -found.score)
    is_kept = np.ones(len(ranked), bool)
    for place, others in enumerate(_touching(ranked, [found.box for found in ranked])):
        surer = (ranked[other] for other in others if other < place and is_kept[other])
        is_kept[place] = all(geometry.iou(other.box, ranked[place].box) < iou for other in surer)
    return list(itertools.compress(ranked, is_kept))


def _touching(detections: Sequence[Detection], boxes: Sequence[Box]) -> Iterator[list[int]]:
    """For each, the places of those of its class whose boxes touch its own."""
    for found, near in zip(detections, touching(boxes, boxes), strict=True):
        yield [place for place in near if detections[place].label == found.label]


def _groups(detections: Sequence[Detection]) -> list[int | None]:
    if not detections:
        return []
    near = list(_touching(detections, [_reach(found.box) for found in detections]))
    others, starts = np.concatenate(near), np.cumsum([0, *map(len, near)])
    graph = scipy.sparse.csr_array((np.ones(len(others)), others, starts), shape=(len(near), len(near)))
    components = scipy.sparse.csgraph.connected_components(graph, directed=False)[1].tolist()
    shared = (component for component, count in Counter(components).items() if count > 1)
    numbers = {component: number for number, component in enumerate(shared, start=1)}
    return [numbers.get(component) for component in components]


def _reach(box: Box) -> Box:
    return geometry.grown(box, (box[2] - box[0]) * GROUP_REACH, (box[3] - box[1]) * GROUP_REACH)
