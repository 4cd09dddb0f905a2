"""The parts of a STRAP object that follow from a label and a box alone."""

import math
from collections.abc import Sequence

from judging import geometry
from judging.geometry import Box
from judging.strap.inventory import (
    SALIENT,
    Attributes,
    Confusable,
    Hierarchy,
    Level,
    Location,
    Object,
    Visibility,
)
from judging.taxonomy import coarser_labels

SMALL_AREA = 0.01
FRAME_MARGIN = 0.005


def describe_box(
    object_id: int,
    label: str,
    box: Box,
    *,
    confidence: float,
    colors: Sequence[str] = (),
    rivals: Sequence[Confusable] = (),
) -> Object:
    weight = salience(box)
    position = position_in_words(box)
    return Object(
        id=object_id,
        count=1,
        group_id=None,
        salience=weight,
        brief_description=brief_description(label, box),
        basic_label=label,
        rendition=None,
        recognition_requires_text=False,
        recognition_requires_context=False,
        hierarchy=hierarchy(label, confidence) if weight >= SALIENT else None,
        confusable_with=list(rivals) if weight >= SALIENT else [],
        context_typicality=None,
        location=Location(anchor_point=list(geometry.centre(box)), bounding_box=list(box)),
        bounding_description=position,
        visibility=visibility(box),
        occluded_by_id=None,
        intrinsic_parts=[],
        associated_items=[],
        attributes=Attributes(
            colors=list(colors),
            materials=[],
            pose_or_state=None,
            size_cue=None,
            expression=None,
            markings=[],
            clothing=[],
            condition=None,
            other=[],
        ),
        text_on_object=[],
    )


def hierarchy(label: str, confidence: float) -> Hierarchy:
    # A dog is an animal at least as surely as it is a dog, so the label's confidence is a floor for each level.
    levels = [Level(label=name, confidence=confidence) for name in coarser_labels(label)]
    return Hierarchy(coarser_levels=levels, basic_confidence=confidence, finer_levels=[], confidence_note=None)


def salience(box: Box) -> float:
    """Grows with size, and falls by up to a half towards the corners. A centred quarter of the image is 1."""
    off_centre = math.dist(geometry.centre(box), (0.5, 0.5)) / math.sqrt(0.5)
    return round(min(1.0, 2 * math.sqrt(geometry.area(box))) * (1 - off_centre / 2), 2)


def position_in_words(box: Box) -> str:
    column, row = (min(2, int(value * 3)) for value in geometry.centre(box))
    words = ("top", "", "bottom")[row], ("left", "", "right")[column]
    return " ".join(filter(None, words)) or "center"


def brief_description(label: str, box: Box) -> str:
    return f"{label} at the {position_in_words(box)}"


def visibility(box: Box) -> Visibility:
    """A guess from the box's size, and whether the frame cuts it. STRAP allows no "unknown" here."""
    if geometry.area(box) < SMALL_AREA:
        return "small_or_distant"
    if min(box[0], box[1], 1 - box[2], 1 - box[3]) < FRAME_MARGIN:
        return "partially_visible"
    return "mostly_visible"
