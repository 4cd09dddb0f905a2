"""Skeletons to and from COCO's list of x, y and visibility in pixels, which YOLO's pose format shares."""

from collections.abc import Sequence
from typing import Any

from judging.geometry import Size, bounds
from judging.marks import Keypoint, Mark
from judging.masks import union_of
from judging.shapes.skeleton import MAX_KEYPOINTS

VISIBILITY = {"absent": 0, "hidden": 1, "visible": 2}
STATES = {number: state for state, number in VISIBILITY.items()}
OUTLINE = "outline"  # the extra field with the vertices that a skeleton's mask was filled from


def pixels_to_keypoints(values: Any, size: Size, names: Sequence[str] = ()) -> list[Keypoint] | None:
    """None if they are not such a list, or if a point lies outside the image. With no names, they count from 1."""
    if not (isinstance(values, list) and values and len(values) % 3 == 0):
        return None
    triples = list(zip(values[::3], values[1::3], values[2::3], strict=True))
    try:
        return [
            Keypoint.model_validate(
                {"name": name, "at": (x / size.width, y / size.height) if seen else None, "state": STATES[seen]}
            )
            for name, (x, y, seen) in zip(names or map(str, range(1, len(triples) + 1)), triples, strict=True)
        ]
    except (KeyError, TypeError, ValueError):
        return None


def under_names(own: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """A skeleton's names, given its label's. A point takes a new name that stands in its old one's place."""
    if len(own) != len(wanted):
        return list(own)
    old, new = set(own), set(wanted)
    return [now if was not in new and now not in old else was for was, now in zip(own, wanted, strict=True)]


def as_skeleton(mark: Mark, size: Size, names: Sequence[str] = ()) -> Mark:
    """A box, polygon or note whose extra field `keypoints` is such a list, as a skeleton. Any other stays as it is.

    A polygon's area becomes the skeleton's mask, and its vertices are kept in a field.
    """
    keypoints = pixels_to_keypoints(mark.extra.get("keypoints"), size, names)
    placed = [one.at for one in keypoints or () if one.at]
    box = mark.bounds or (bounds(placed) if placed else None)
    if not (keypoints and box and len(keypoints) <= MAX_KEYPOINTS and mark.shape in ("box", "polygon", "note")):
        return mark
    extra = {name: value for name, value in mark.extra.items() if name not in ("keypoints", "num_keypoints")}
    mask = union_of([mark], size) if mark.points else mark.mask
    if mark.points:
        extra[OUTLINE] = [list(point) for point in mark.points]
    return mark.changed(shape="skeleton", box=box, points=(), mask=mask, keypoints=keypoints, extra=extra)


def outline_of(skeleton: Mark, size: Size) -> Mark | None:
    """The polygon that it came with, unless its mask has been changed since."""
    try:
        polygon = Mark(shape="polygon", points=skeleton.extra[OUTLINE])
    except (KeyError, ValueError):
        return None
    return polygon if union_of([polygon], size) == skeleton.mask else None
