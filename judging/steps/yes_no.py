"""Judges with a small local model. It cannot point, but its odds of "yes" say more than its words do."""

import re
from collections.abc import Sequence

from PIL import Image

from judging import geometry
from judging.crops import crop_pixels, square_window
from judging.geometry import Box, Size
from judging.marks import Mark
from judging.pictures import to_jpeg
from judging.routes.calls import Request
from judging.routes.model import Model
from judging.steps.judgement import Judgement
from judging.steps.review_marks import overall, uncovered

YES_FROM = 0.5
CROP_PADDING = 0.15
MIN_CROP_SIDE = 64
MIN_MASK_IOU = 0.5
MISFIT = "its mask does not fit its outline"
# The model passes over a "no", so a criterion of this form is turned into a question about what it rules out.
RULES_OUT = re.compile(r"(?:there (?:is|are)|(?:it|the \w+) (?:has|shows|contains))? ?no (.+?)\.?", re.IGNORECASE)
# They overlap, so that a small fault lies whole in one of them.
TILES = [(x, y, round(x + 0.4, 1), round(y + 0.4, 1)) for y in (0, 0.3, 0.6) for x in (0, 0.3, 0.6)]


def review_crops(
    model: Model, picture: Image.Image, marks: Sequence[Mark], candidates: Sequence[Mark] = ()
) -> Judgement:
    """Each label on its crop. What is missing is whichever of a detector's `candidates` it agrees with."""
    on_marks = {
        place: _review_crop(model, picture, mark) for place, mark in enumerate(marks) if mark.bounds and mark.label
    }
    missing = [mark for mark in uncovered(candidates, marks) if chance_of_label(model, picture, mark) >= YES_FROM]
    return overall(on_marks, missing)


def chance_of_label(model: Model, picture: Image.Image, mark: Mark) -> float:
    assert mark.bounds is not None
    crop = picture.crop(square_window(mark.bounds, Size(*picture.size), CROP_PADDING, MIN_CROP_SIDE))
    # The wording matters: adding "Answer yes or no" makes the model say no to half of the true labels.
    return _chance_of_yes(model, crop, f"Is there a {mark.label} in the image?")


def review_criteria(
    model: Model, picture: Image.Image, criteria: Sequence[str], question: str = "", *, with_marks: bool = True
) -> Judgement:
    """One question for each criterion. Where one rules a thing out, the tile that most seems to hold it is marked."""
    chances, marks = {}, []
    for criterion in criteria:
        if ruled_out := RULES_OUT.fullmatch(criterion):
            asked = f"Is there any {ruled_out[1]} in the image?"
            chances[criterion] = 1 - _chance_of_yes(model, picture, asked)
            if with_marks and chances[criterion] < YES_FROM:
                marks.append(Mark(shape="box", box=_likeliest_tile(model, picture, asked), label=criterion))
        else:
            asked = f"Is it true that {criterion[:1].lower()}{criterion[1:].rstrip('.')}?"
            chances[criterion] = _chance_of_yes(model, picture, asked)
    results = {criterion: chance >= YES_FROM for criterion, chance in chances.items()}
    score = min([*chances.values(), _chance_of_yes(model, picture, question) if question else 1])
    return Judgement(score >= YES_FROM, criteria=results, marks=marks, score=round(score, 6))


def _review_crop(model: Model, picture: Image.Image, mark: Mark) -> Judgement:
    chance = chance_of_label(model, picture, mark)
    if chance < YES_FROM:
        return Judgement(False, "the crop does not look like its label", score=chance)
    return Judgement(False, MISFIT, score=chance) if has_misfit_mask(mark) else Judgement(True, score=chance)


def has_misfit_mask(mark: Mark) -> bool:
    """Whether its mask's bounds are far from its own. A local model cannot tell a good cut-out from a bad one."""
    outline = mark.bounds if mark.kind.has_area else None
    return bool(mark.mask and outline and geometry.iou(mark.mask.bounds, outline) < MIN_MASK_IOU)


def _likeliest_tile(model: Model, picture: Image.Image, question: str) -> Box:
    size = Size(*picture.size)
    return max(TILES, key=lambda tile: _chance_of_yes(model, picture.crop(crop_pixels(tile, size)), question))


def _chance_of_yes(model: Model, picture: Image.Image, question: str) -> float:
    request = Request(question, (to_jpeg(model.sized(picture)),), task="yes-no")
    return model.call(request, lambda reply: float(reply.text))
