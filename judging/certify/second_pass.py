"""A detector looks again, at the picture mirrored and smaller. What it finds both ways is likelier to be there."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from PIL import Image, ImageOps

from judging import geometry
from judging.detections import Detection
from judging.geometry import Box
from judging.marks import Mark
from judging.routes.config import Route
from judging.steps.judgement import Judgement

SHORT_SIDE = 512
MIN_SCORE = 0.05
AGREES_FROM = 0.35


def detect_mirrored(
    detect: Callable[[Route, Image.Image, float], list[Detection]], route: Route, picture: Image.Image
) -> list[Detection]:
    """The boxes come back in the frame of `picture`."""
    found = detect(route.model_copy(update={"short_side": SHORT_SIDE}), ImageOps.mirror(picture), MIN_SCORE)
    return [replace(one, box=(1 - one.box[2], one.box[1], 1 - one.box[0], one.box[3])) for one in found]


def agreement(label: str, bounds: Box, found: Sequence[Detection]) -> float:
    """From 0 to 1: the best IoU times score among the detections of its label."""
    alike = (one for one in found if one.label.casefold() == label.casefold())
    return round(max((geometry.iou(one.box, bounds) * one.score for one in alike), default=0), 4)


def agreements(marks: Sequence[Mark], found: Sequence[Detection], known: Collection[str]) -> dict[int, float]:
    """By index. A detector has nothing to say about a point, a line, or a label that it does not know."""
    return {
        place: agreement(mark.label, mark.bounds, found)
        for place, mark in enumerate(marks)
        if mark.kind.has_area and mark.bounds and mark.label and mark.label.casefold() in known
    }


def judge_by_agreement(agreed: dict[int, float]) -> Judgement:
    on_marks = {
        place: Judgement(value >= AGREES_FROM, "" if value >= AGREES_FROM else "a second pass did not find it")
        for place, value in agreed.items()
    }
    doubtful = sum(not verdict.accepts for verdict in on_marks.values())
    return Judgement(not doubtful, f"{doubtful} doubtful" if doubtful else "", on_marks=on_marks)
