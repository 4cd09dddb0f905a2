"""Pairs the marks of two people, to tell whether they saw the same things."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from judging import geometry
from judging.assignment import most_pairs
from judging.geometry import Box, Size
from judging.marks import Mark
from judging.masks import union_of
from judging.neighbours import touching
from judging.shapes.kind import SAME_PLACE
from judging.shapes.line import HALF_WAY
from judging.strap import describe

PIXELS_ACROSS, RASTER_SIDES = 64, (512, 8192)  # a small outline is compared on a finer raster, within these limits
FROM_THE_BOX = {"id", "location", "salience", "visibility", "bounding_description", "brief_description"}
SAME_SALIENCE = 0.05
SAME_ANCHOR = 0.2  # of the box's diagonal


def same_mark(a: Mark, b: Mark) -> bool:
    """Whether the two say the same thing about the same place, allowing for two people's hands."""
    return (a.shape, a.label) == (b.shape, b.label) and same_place(a, b) and not differing_fields(a, b)


def differing_fields(a: Mark, b: Mark) -> list[str]:
    """The names in `fields_of` on which they differ, apart from what merely follows from two slightly unlike boxes."""
    ours, theirs = fields_of(a), fields_of(b)
    names = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
    return [name for name in names if not (a.strap and b.strap and _follows_from_boxes(name, a, b))]


def fields_of(mark: Mark) -> dict[str, Any]:
    """All that it says besides its place, by dotted names such as `strap.attributes.colors`."""
    own = {"shape": mark.shape, "label": mark.label, "tag": mark.tag, "color": mark.color}
    return own | {f"extra.{name}": value for name, value in mark.extra.items()} | flattened(mark.strap or {}, "strap.")


def flattened(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    def leaves(inner: dict[str, Any], path: str) -> Iterator[tuple[str, Any]]:
        for name, value in inner.items():
            yield from leaves(value, f"{path}{name}.") if isinstance(value, dict) else [(path + name, value)]

    return dict(leaves(fields, prefix))


def same_place(a: Mark, b: Mark) -> bool:
    if a.shape != b.shape:
        return False
    if a.mask != b.mask and not (a.mask and b.mask and area_overlap(a, b) >= SAME_PLACE):
        return False
    if (a.box, a.points, a.keypoints) == (b.box, b.points, b.keypoints):
        return True
    return a.kind.is_same_place(a, b, lambda: area_overlap(a, b))


def pair_marks(first: Sequence[Mark], second: Sequence[Mark]) -> list[tuple[int, int]]:
    """The largest one-to-one pairing of same marks, as indices."""
    same = ((row, column) for row, column in near_pairs(first, second) if same_mark(first[row], second[column]))
    return most_pairs(dict.fromkeys(same, 1.0))


def near_pairs(first: Sequence[Mark], second: Sequence[Mark]) -> Iterator[tuple[int, int]]:
    """The indices of the marks that lie near enough to be on one object. No others are worth comparing."""

    def reach(mark: Mark) -> Box:
        margin = 0 if mark.kind.has_area else HALF_WAY
        return geometry.grown(mark.bounds or (0, 0, 1, 1), margin, margin)

    for row, columns in enumerate(touching(map(reach, first), [reach(mark) for mark in second])):
        yield from ((row, column) for column in columns)


def area_overlap(a: Mark, b: Mark, size: Size | None = None) -> float:
    """The IoU of their pixels, at the image's size. With none, at that of a mask, or one that suits their extent."""
    first, second = (union_of([mark], size or _raster_for(a, b)) for mark in (a, b))
    if first is None or second is None:
        return 0.0
    return float(np.asarray(coco_mask.iou([first.to_coco()], [second.to_coco()], [False]))[0, 0])


def _raster_for(a: Mark, b: Mark) -> Size:
    if mask := a.mask or b.mask:
        return mask.image_size
    x0, y0, x1, y1 = a.bounds or (0, 0, 1, 1)
    side = int(np.clip(PIXELS_ACROSS / max(x1 - x0, y1 - y0, 1e-9), *RASTER_SIDES))
    return Size(side, side)


def _follows_from_boxes(name: str, a: Mark, b: Mark) -> bool:
    """Whether a STRAP detail differs only as the boxes do. One that a person has set is their own statement."""
    kind, _, path = name.partition(".")
    field = path.partition(".")[0]
    if kind != "strap" or field not in FROM_THE_BOX or not (a.strap and b.strap and a.bounds and b.bounds):
        return False
    if name == "strap.location.anchor_point":
        anchors = [mark.strap["location"]["anchor_point"] for mark in (a, b) if mark.strap]
        is_near = math.dist(*anchors) <= SAME_ANCHOR * math.dist(a.bounds[:2], a.bounds[2:])
        return is_near or anchors == [list(geometry.centre(a.bounds)), list(geometry.centre(b.bounds))]
    if field in ("id", "location") or (field == "salience" and abs(a.strap[field] - b.strap[field]) <= SAME_SALIENCE):
        return True
    derived = _from_box(field, a.label or "", a.bounds), _from_box(field, b.label or "", b.bounds)
    return (a.strap[field], b.strap[field]) == derived


def _from_box(field: str, label: str, box: Box) -> object:
    return {
        "salience": describe.salience(box),
        "visibility": describe.visibility(box),
        "bounding_description": describe.position_in_words(box),
        "brief_description": describe.brief_description(label, box),
    }[field]
