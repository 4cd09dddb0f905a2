"""One COCO annotation as a mark, and back. Other formats hold such objects too."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import ValidationError

from judging import geometry
from judging.canvas import Canvas, foreign_fields, foreign_mark, numbers
from judging.errors import Refused, explain
from judging.geometry import Point, Size
from judging.keypoints import OUTLINE, outline_of
from judging.marks import Mark
from judging.masks import area_of_outlines, pixel_area, pixel_outlines, union_of
from judging.rle import PixelMask
from judging.strap.rules import MIN_CROWD
from labeler.datasets.current import CurrentMark
from labeler.datasets.models import Image
from labeler.exchange.formats import shapes
from labeler.exchange.formats.shapes import Units
from labeler.exchange.imports.documents import Document

SAME_BOX = 1.0  # in pixels: a `bbox` this near to its polygon's own bounds was only rounded
KNOWN = {"id", "image_id", "file_name", "category_id", "bbox", "area", "segmentation", "iscrowd", "score", "attributes"}
KNOWN |= {"bbox_mode", "category_name"}
OWN = ("tag", "color")
BESIDE_ATTRIBUTES = ("keypoints", "num_keypoints", "caption")  # where COCO's own tools look for them
BOX_MODES = {"0": "xyxy", "1": "xywh"}  # Detectron2's
ROTATED = "rotated_box"  # our own field: four corners, in pixels
SAMPLE = 2000  # objects


class Canvases(NamedTuple):
    """A file may give its boxes in fractions and its polygons in pixels."""

    boxes: Canvas
    outlines: Canvas
    keypoints: Canvas
    layout: str
    document: Document


class CocoUnits:
    """What a file's objects show of their units, and of the order of their boxes' numbers."""

    def __init__(self, document: Document) -> None:
        self.document, self._seen, self._layouts = document, 0, Counter[str]()
        self._units = Units(document), Units(document), Units(document)

    def see(self, entry: dict[str, Any]) -> None:
        self._seen += 1
        self._units[0].see(box := entry.get("bbox"))
        if self._seen > SAMPLE:
            return
        self._units[1].see(entry.get("segmentation"))
        if isinstance(keypoints := entry.get("keypoints"), list):
            self._units[2].see([keypoints[::3], keypoints[1::3]])
        match box, entry.get("area"):
            case [
                int() | float() as a,
                int() | float() as b,
                int() | float() as c,
                int() | float() as d,
            ], int() | float() as area:
                is_by_corners = c > a and d > b and math.isclose(area, (c - a) * (d - b), rel_tol=1e-3)
                self._layouts["xywh" if math.isclose(area, c * d, rel_tol=1e-3) or not is_by_corners else "xyxy"] += 1

    def canvases(self, image: Image, width: Any = 0, height: Any = 0) -> Canvases:
        declared = Canvas.declared(width, height, image.size, image.orientation)
        boxes, outlines, keypoints = [units.applied_to(declared) for units in self._units]
        usual = "xyxy" if self._layouts.keys() == {"xyxy"} else "xywh"  # as their areas show
        is_usual = usual == "xywh" and self.document.options.boxes == "auto"
        return Canvases(
            boxes, outlines, keypoints, usual if is_usual else shapes.layout_of(self.document, usual), self.document
        )


def read_object(
    entry: dict[str, Any], label: str | None, on: Canvases, *, is_result: bool = False, joints: Sequence[Any] = ()
) -> Mark:
    """One outline is a polygon. Run lengths, several parts, or a box that is not the outline's make a masked box."""
    details, segmentation = _other_fields(entry), entry.get("segmentation")
    details["score"], extra = entry.get("score"), details.get("extra", {})
    area: dict[str, Any] = {}
    if extra and isinstance(turned := extra.get(ROTATED), list) and len(turned) == 8:
        values = numbers(extra.pop(ROTATED), 8, "a rotated box")
        points = on.outlines.overhanging(list(zip(values[::2], values[1::2], strict=True)))
        return foreign_mark("rotated", label, points=points, **details)
    if bbox := entry.get("bbox"):
        layout = BOX_MODES.get(str(entry["bbox_mode"]), on.layout) if "bbox_mode" in entry else on.layout
        corners = shapes.corners_of(bbox, layout)
        if extra and _is_bare(segmentation) and (degrees := shapes.take_rotation(extra, on.document)):
            return shapes.turned_mark(label, corners, degrees, on.boxes, **details)
        area["box"] = on.boxes.box(corners, may_overhang=is_result)
    if isinstance(segmentation, dict):
        area["mask"] = on.outlines.mask(_run_lengths(segmentation, on.outlines))
    elif segmentation and (parts := _outlines(segmentation, on.outlines)):
        bounds, size = geometry.bounds(parts[0]), on.boxes.upright_size
        gaps = (abs(a - b) * side for a, b, side in zip(area.get("box", bounds), bounds, size * 2, strict=True))
        if len(parts) == 1 and extra.get("keypoints"):
            extra.setdefault(OUTLINE, [list(point) for point in parts[0]])
        elif len(parts) == 1 and max(gaps) <= SAME_BOX + 1e-6:
            return foreign_mark("polygon", label, points=parts[0], **details)
        area["mask"] = union_of((Mark(shape="polygon", points=part) for part in parts), size)
    if extra.get("keypoints"):
        keypoints = shapes.keypoints_from(extra.pop("keypoints"), joints, on.keypoints, on.document)
        extra.pop("num_keypoints", None)
        if box := area.get("box") or (geometry.clipped(area["mask"].bounds) if area else shapes.box_round(keypoints)):
            return foreign_mark("skeleton", label, **area | {"box": box}, keypoints=keypoints, **details)
    if not area and not entry.keys() & {"keypoints", "caption"}:
        raise Refused("it has neither a `bbox` nor a `segmentation`")
    return foreign_mark("box" if area else "note", label, **area, **details)


def _is_bare(segmentation: Any) -> bool:
    """Whether it says no more than a box's four corners, turned or not."""
    return not segmentation or (
        isinstance(segmentation, list)
        and len(segmentation) == 1
        and isinstance(segmentation[0], list)
        and len(segmentation[0]) == 8
    )


def _other_fields(entry: dict[str, Any]) -> dict[str, Any]:
    if KNOWN.issuperset(entry) and not entry.get("attributes") and not entry.get("iscrowd"):
        return {}
    own = {name: entry[name] for name in OWN if isinstance(entry.get(name), str)}
    extra = {name: value for name, value in entry.items() if name not in KNOWN and name not in own}
    if attributes := entry.get("attributes"):
        extra |= attributes if isinstance(attributes, dict) else {"attributes": attributes}
    if entry.get("iscrowd") in (1, "1"):
        extra["iscrowd"] = 1
    return own | {"extra": extra}


def _outlines(segmentation: Any, canvas: Canvas) -> list[list[Point]]:
    if not isinstance(parts := segmentation, list):
        raise Refused("its `segmentation` is neither polygons nor run lengths")
    if not isinstance(parts[0], list):  # some tools leave off the outer list
        parts = [parts]
    if any(not isinstance(part, list) or len(part) % 2 for part in parts):
        raise Refused("a polygon of its `segmentation` is not a list of x, y pairs")
    # One or two points cover no pixel.
    return [canvas.points(list(zip(part[::2], part[1::2], strict=True))) for part in parts if len(part) >= 6]


def _run_lengths(segmentation: dict[str, Any], canvas: Canvas) -> PixelMask:
    height, width = map(int, numbers(segmentation.get("size"), 2, "a mask's size"))
    canvas.require_size(Size(width, height))
    if isinstance(counts := segmentation.get("counts"), list):
        return PixelMask.from_runs(counts, Size(width, height))
    try:
        return PixelMask(size=(height, width), counts=counts)
    except ValidationError as error:
        raise Refused(explain(error, show_values=False)) from None


def write_object(
    mark: Mark, size: Size, judge_score: float | None, joints: Sequence[str], entry: dict[str, Any]
) -> dict[str, Any]:
    """Adds to the entry, which has its ids."""
    bounds = mark.box or (mark.mask or mark).bounds
    assert bounds is not None
    entry["bbox"] = box = geometry.fractions_to_pixel_xywh(bounds, size)
    outline = outline_of(mark, size) if mark.keypoints else None
    if mark.mask and not outline:
        entry["area"], entry["segmentation"] = pixel_area(mark, size), mark.mask.to_coco()
    elif mark.box and not outline:
        entry["area"], entry["segmentation"] = round(box[2] * box[3], 6), []
    else:
        outlines = pixel_outlines(outline or mark, size)
        entry["area"], entry["segmentation"] = area_of_outlines(outlines, size), outlines
    entry["iscrowd"] = int(is_crowd(mark))
    known: dict[str, Any] = {"score": mark.score, "judge_score": judge_score, "tag": mark.tag, "color": mark.color}
    if mark.extra:
        written = ("iscrowd", OUTLINE) if outline else ("iscrowd",)
        attributes = {name: value for name, value in foreign_fields(mark).items() if name not in written}
        known |= {name: attributes.pop(name, None) for name in BESIDE_ATTRIBUTES}
        entry |= {"attributes": attributes} if attributes else {}
    if mark.shape == "rotated":  # COCO's own fields hold the part inside the image, upright
        known[ROTATED] = [value for point in geometry.fractions_to_pixels(mark.points, size) for value in point]
    if mark.keypoints:
        values = shapes.keypoint_values(mark, joints, size)
        known |= {"keypoints": values, "num_keypoints": sum(map(bool, values[2::3]))}
    for name, value in known.items():
        if value is not None:
            entry[name] = value
    return entry


def is_bare_box(row: CurrentMark) -> bool:
    """As most marks in a large project are."""
    return row.shape == "box" and not (row.mask or row.extra or row.strap or row.tag) and row.color is None


def write_bare_box(row: CurrentMark, size: Size, entry: dict[str, Any]) -> dict[str, Any]:
    """What `write_object` would, with no `Mark` made on the way."""
    entry["bbox"] = box = geometry.fractions_to_pixel_xywh(row.geometry, size)
    entry["area"], entry["segmentation"], entry["iscrowd"] = round(box[2] * box[3], 6), (), 0
    if row.score is not None:
        entry["score"] = row.score
    if row.judge_score is not None:
        entry["judge_score"] = row.judge_score
    return entry


def is_crowd(mark: Mark) -> bool:
    """STRAP's single entry for many that cannot be told apart is what COCO calls a crowd."""
    return mark.extra.get("iscrowd") in (1, "1") or (mark.strap is not None and mark.strap["count"] >= MIN_CROWD)
