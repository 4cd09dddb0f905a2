"""A detector looks again, at a changed picture. What it finds both ways is likelier to be there."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from PIL import Image, ImageOps, ImageStat

from judging import geometry
from judging.detections import Detection
from judging.geometry import Box
from judging.marks import Mark
from judging.neighbours import touching
from judging.routes.config import Route
from judging.steps.judgement import Judgement
from judging.steps.review_marks import overall
from judging.steps.yes_no import MISFIT, has_misfit_mask

SHORT_SIDE = 512
MIN_SCORE = 0.05
AGREES_FROM = 0.35
MARGIN = 0.07


def detect_mirrored(
    detect: Callable[[Route, Image.Image, float], list[Detection]], route: Route, picture: Image.Image
) -> list[Detection]:
    """Detects on a small mirror image, and gives the boxes in the frame of `picture`."""
    found = detect(route.model_copy(update={"short_side": SHORT_SIDE}), ImageOps.mirror(picture), MIN_SCORE)
    return [replace(one, box=(1 - one.box[2], one.box[1], 1 - one.box[0], one.box[3])) for one in found]


def detect_again(
    detect: Callable[[Route, Image.Image, float], list[Detection]], route: Route, picture: Image.Image
) -> list[Detection]:
    """Detects on a changed picture: mirrored for everyday objects, and shifted for a team's own, such as letters."""
    if route.kind == "detector":
        return detect_mirrored(detect, route, picture)
    left, top = (round(side * MARGIN) for side in picture.size)
    colour = tuple(round(mean) for mean in ImageStat.Stat(picture).mean)
    framed = ImageOps.expand(picture, (left, top, 0, 0), fill=colour)

    def in_picture(box: Box) -> Box:
        x0, x1 = ((x * framed.width - left) / picture.width for x in box[::2])
        y0, y1 = ((y * framed.height - top) / picture.height for y in box[1::2])
        return geometry.clipped((x0, y0, x1, y1))

    found = (replace(one, box=in_picture(one.box)) for one in detect(route, framed, MIN_SCORE))
    return [one for one in found if geometry.area(one.box)]


def agreement(label: str, bounds: Box, found: Sequence[Detection]) -> float:
    """From 0 to 1: the best IoU times score among the detections of its label."""
    alike = (one for one in found if one.label.casefold() == label.casefold())
    return round(max((geometry.iou(one.box, bounds) * one.score for one in alike), default=0), 4)


def agreements(marks: Sequence[Mark], found: Sequence[Detection], known: Collection[str]) -> dict[int, float]:
    """Each mark's `agreement`, by its index. It leaves out points, lines, and labels that are not `known`."""
    near = touching((mark.bounds or (0, 0, 0, 0) for mark in marks), [one.box for one in found])
    return {
        place: agreement(mark.label, mark.bounds, [found[other] for other in others])
        for place, (mark, others) in enumerate(zip(marks, near, strict=True))
        if mark.kind.has_area and mark.bounds and mark.label and mark.label.casefold() in known
    }


def judge_by_agreement(
    agreed: dict[int, float], marks: Sequence[Mark] = (), missing: Sequence[Mark] = (), agrees_from: float = AGREES_FROM
) -> Judgement:
    def judge(place: int) -> Judgement:
        if agreed[place] < agrees_from:
            return Judgement(False, "a second pass did not find it")
        return Judgement(False, MISFIT) if marks and has_misfit_mask(marks[place]) else Judgement(True)

    return overall({place: judge(place) for place in agreed}, missing)
