"""The chance that an image needs no more than a few corrections, from its marks and from what was left out."""

from collections.abc import Iterable, Sequence

from judging import geometry
from judging.detections import Detection
from judging.geometry import Box

LEFT_OUT_FROM = 0.05  # the lowest score worth asking a detector for
SAME_OBJECT_IOU = 0.5


def strongest_left_out(found: Iterable[Detection], marked: Sequence[Box]) -> float:
    """The best score among the detections that lie on no mark. Each may be an object that was missed."""
    for one in sorted(found, key=lambda one: -one.score):
        if all(geometry.iou(one.box, box) < SAME_OBJECT_IOU for box in marked):
            return one.score
    return 0.0
