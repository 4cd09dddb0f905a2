"""One COCO annotation as a mark, and back."""

from typing import Any

from pydantic import ValidationError

from judging import geometry
from judging.canvas import Canvas, foreign_fields, foreign_mark, numbers
from judging.errors import Refused, explain
from judging.geometry import Point, Size
from judging.marks import Mark
from judging.masks import area_of_outlines, pixel_area, pixel_outlines, union_of
from judging.rle import PixelMask
from judging.strap.rules import MIN_CROWD

SAME_BOX = 1.0  # in pixels: a `bbox` this near to its polygon's own bounds was only rounded
KNOWN = {"id", "image_id", "file_name", "category_id", "bbox", "area", "segmentation", "iscrowd", "score", "attributes"}
OWN = ("tag", "color")
BESIDE_ATTRIBUTES = ("keypoints", "num_keypoints", "caption")  # where COCO's own tools look for them


def read_object(entry: dict[str, Any], label: str | None, canvas: Canvas, *, is_result: bool = False) -> Mark:
    """One outline is a polygon. Run lengths, several parts, or a box that is not the outline's make a masked box."""
    details, segmentation = _other_fields(entry, canvas), entry.get("segmentation")
    details["score"] = entry.get("score")
    area: dict[str, Any] = {}
    if entry.get("bbox"):
        area["box"] = canvas.box_from_xywh(entry["bbox"], may_overhang=is_result)
    if isinstance(segmentation, dict):
        area["mask"] = canvas.mask(_run_lengths(segmentation, canvas))
    elif segmentation and (parts := _outlines(segmentation, canvas)):
        size = canvas.upright_size
        bounds = geometry.bounds(parts[0])
        gaps = (abs(a - b) * side for a, b, side in zip(area.get("box", bounds), bounds, size * 2, strict=True))
        if len(parts) == 1 and max(gaps) <= SAME_BOX + 1e-6:
            return foreign_mark("polygon", label, points=parts[0], **details)
        area["mask"] = union_of((Mark(shape="polygon", points=part) for part in parts), size)
    if not area and not entry.keys() & {"keypoints", "caption"}:
        raise Refused("it has neither a `bbox` nor a `segmentation`")
    return foreign_mark("box" if area else "note", label, **area, **details)


def _other_fields(entry: dict[str, Any], canvas: Canvas) -> dict[str, Any]:
    if entry.keys() <= KNOWN and not entry.get("attributes") and not entry.get("iscrowd"):
        return {}
    own = {name: entry[name] for name in OWN if isinstance(entry.get(name), str)}
    extra = {name: value for name, value in entry.items() if name not in KNOWN and name not in own}
    if attributes := entry.get("attributes"):
        extra |= attributes if isinstance(attributes, dict) else {"attributes": attributes}
    if entry.get("iscrowd") in (1, "1"):
        extra["iscrowd"] = 1
    if canvas.turn and isinstance(extra.get("keypoints"), list):
        extra["keypoints"] = _upright_keypoints(extra["keypoints"], canvas)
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


def _upright_keypoints(values: list[Any], canvas: Canvas) -> list[Any]:
    turned: list[Any] = []
    for x, y, seen in zip(values[::3], values[1::3], values[2::3], strict=False):
        [point] = geometry.fractions_to_pixels(canvas.points([(x, y)]), canvas.upright_size) if seen else [(0, 0)]
        turned += [*point, seen]
    return turned


def write_object(mark: Mark, size: Size, judge_score: float | None) -> dict[str, Any]:
    bounds = mark.box or (mark.mask or mark).bounds
    assert bounds is not None
    box = geometry.fractions_to_pixel_xywh(bounds, size)
    area: float
    if mark.mask:
        segmentation, area = mark.mask.to_coco(), pixel_area(mark, size)
    elif mark.box:
        segmentation, area = [], round(box[2] * box[3], 6)
    else:
        segmentation = pixel_outlines(mark, size)
        area = area_of_outlines(segmentation, size)
    entry = {"bbox": box, "area": area, "segmentation": segmentation, "iscrowd": int(is_crowd(mark))}
    known = {"score": mark.score, "judge_score": judge_score, "tag": mark.tag, "color": mark.color}
    if mark.extra:
        attributes = {name: value for name, value in foreign_fields(mark).items() if name != "iscrowd"}
        known |= {name: attributes.pop(name, None) for name in BESIDE_ATTRIBUTES}
        entry |= {"attributes": attributes} if attributes else {}
    for name, value in known.items():
        if value is not None:
            entry[name] = value
    return entry


def is_crowd(mark: Mark) -> bool:
    """STRAP's single entry for many that cannot be told apart is what COCO calls a crowd."""
    return mark.extra.get("iscrowd") in (1, "1") or (mark.strap is not None and mark.strap["count"] >= MIN_CROWD)
