"""Rules that every reader shares: units, the order of a box's numbers, rotations, keypoints and objects in parts."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from judging import geometry
from judging.canvas import Canvas, foreign_mark, number, numbers
from judging.errors import Refused
from judging.geometry import Box, Point, Size
from judging.keypoints import STATES, VISIBILITY
from judging.marks import Mark
from judging.masks import union_of
from labeler.datasets.models import Image
from labeler.exchange.imports.documents import Document

LAYOUTS = {"xywh": "left, top, width, height", "xyxy": "left, top, right, bottom", "cxcywh": "centre, width, height"}
ANGLES = ("rotation", "rotation_angle", "angle", "theta")  # only the first has a settled meaning: degrees, clockwise
SQUARE = 0.05  # in pixels: four corners this near to a rectangle's are one


class Units:
    """Whether a file's coordinates are fractions of the image. All of them together show it, and no single one does."""

    def __init__(self, document: Document, *values: Any) -> None:
        self.document, self.largest, self.has_decimals = document, 0.0, False
        self.see(values)

    def see(self, values: Any) -> None:
        """Numbers, or lists of them at any depth. What is no number is refused later, with its place."""
        if self.largest >= 2 or values is None:
            return
        if isinstance(values, list | tuple):
            for value in values:
                self.see(value)
            return
        try:
            found = abs(number(values, ""))
        except Refused:
            return
        self.largest, self.has_decimals = max(self.largest, found), self.has_decimals or not found.is_integer()

    @property
    def are_fractions(self) -> bool:
        if (chosen := self.document.options.coordinates) != "auto":
            return chosen == "fractions"
        if found := self.largest < 2 and self.has_decimals:
            self.document.notes["coordinates read as fractions of the image; if not, use --coordinates pixels"] = 1
        return found

    def canvas(self, image: Image, width: Any = 0, height: Any = 0) -> Canvas:
        return self.applied_to(Canvas.declared(width, height, image.size, image.orientation))

    def applied_to(self, canvas: Canvas) -> Canvas:
        return replace(canvas, in_fractions=True) if self.are_fractions else canvas


def layout_of(document: Document, usual: str) -> str:
    """For a format in which a box's four numbers have no names."""
    layout = usual if document.options.boxes == "auto" else document.options.boxes
    document.notes[f"boxes read as {LAYOUTS[layout]}; --boxes gives another order"] = 1
    return layout


def corners_of(values: Any, layout: str) -> Box:
    a, b, c, d = numbers(values, 4, "a box")
    if layout == "cxcywh":
        return a - c / 2, b - d / 2, a + c / 2, b + d / 2
    return (a, b, c, d) if layout == "xyxy" else (a, b, a + c, b + d)


def take_rotation(extra: dict[str, Any], document: Document) -> float:
    """The clockwise degrees that a box's fields turn it by. A field that is applied is taken out of them."""
    unit = document.options.angles
    for name in [name for name in extra if name.casefold() in ANGLES and unit != "ignore"]:
        try:
            angle = number(extra[name], name)
        except Refused:
            continue
        if angle and unit == "auto" and name.casefold() != "rotation":
            document.left_out[
                f"turns by `{name}`, which is kept as a field; apply it with --angles degrees or radians"
            ] += 1
        elif angle:
            del extra[name]
            told = f"`{name}` read as clockwise {'radians' if unit == 'radians' else 'degrees'}"
            document.notes[f"{told}; --angles gives another reading"] += 1
            return math.degrees(angle) if unit == "radians" else angle
    return 0


def box_mark(label: Any, corners: Sequence[Any], canvas: Canvas, document: Document, **details: Any) -> Mark:
    """A box, turned if its `extra` fields say so."""
    return turned_mark(label, corners, take_rotation(details.get("extra", {}), document), canvas, **details)


def turned_mark(
    label: Any, corners: Sequence[Any], degrees: float, canvas: Canvas, pivot: Point | None = None, **details: Any
) -> Mark:
    """Turned clockwise, round its centre unless a `pivot` is given."""
    if not degrees % 360:
        return foreign_mark("box", label, box=canvas.box(corners), **details)
    x0, y0, x1, y1 = box = canvas.in_pixels(numbers(corners, 4, "a box"))
    if x1 < x0 or y1 < y0:
        raise Refused(f"the box has a negative {'width' if x1 < x0 else 'height'}")
    outline = geometry.rotated(
        geometry.corners((x0, y0, x1, y1)), degrees, pivot or geometry.centre(geometry.in_order(box))
    )
    return foreign_mark("rotated", label, points=canvas.overhanging(outline), **details)


def quad_mark(label: Any, values: Sequence[float], canvas: Canvas, **details: Any) -> Mark:
    """Four corners, which may hang over the image's edge: a rotated box if they make a rectangle, or else a polygon."""
    pixels = canvas.in_pixels(values)
    a, b, c, d = outline = list(zip(pixels[::2], pixels[1::2], strict=True))
    gaps = math.hypot(a[0] + c[0] - b[0] - d[0], a[1] + c[1] - b[1] - d[1]), abs(math.dist(a, c) - math.dist(b, d))
    if max(gaps) <= SQUARE and a not in (b, d):
        return foreign_mark("rotated", label, points=canvas.overhanging(outline), **details)
    return foreign_mark("polygon", label, points=canvas.cut(outline), **details)


def box_and_angle(mark: Mark, size: Size) -> tuple[Box, float]:
    """A rotated mark as the upright box in pixels that, turned clockwise round its centre by the degrees, gives it."""
    a, b, c, d = geometry.fractions_to_pixels(mark.points, size)
    x, y, width, height = (a[0] + c[0]) / 2, (a[1] + c[1]) / 2, math.dist(a, b), math.dist(a, d)
    return corners_of([x, y, width, height], "cxcywh"), math.degrees(math.atan2(b[1] - a[1], b[0] - a[0])) % 360


def keypoints_from(values: Any, names: Sequence[Any], canvas: Canvas, document: Document) -> list[dict[str, Any]]:
    """From COCO's x, y and visibility. Without a name for each, they are numbered from 1."""
    if not isinstance(values, list) or len(values) % 3:
        raise Refused("its keypoints are not a list of x, y and visibility")
    if names and all(seen == 0 for seen in values[3 * len(names) + 2 :: 3]):  # YOLO pads a shorter skeleton
        values = values[: 3 * len(names)]
    count = len(values) // 3
    named = [str(name) for name in names] if len(set(map(str, names))) == len(names) == count else range(1, count + 1)
    keypoints = []
    for name, start in zip(named, range(0, len(values), 3), strict=True):
        x, y, seen = numbers(values[start : start + 3], 3, "a keypoint")
        at = None
        if seen > 0:
            try:
                [at] = canvas.points([(x, y)])
            except Refused:
                document.left_out["keypoints that lie outside the image"] += 1
        document.left_out["keypoints' own scores"] += not seen.is_integer()
        keypoints.append({"name": str(name), "at": at, "state": STATES[(1 if seen == 1 else 2) if at else 0]})
    return keypoints


def keypoint_values(mark: Mark, names: Sequence[str], size: Size) -> list[float]:
    """COCO's x, y and visibility for each of the names, in pixels."""
    placed = {
        one.name: (*geometry.fractions_to_pixels([one.at], size)[0], VISIBILITY[one.state])
        for one in mark.keypoints
        if one.at
    }
    return [value for name in names for value in placed.get(name, (0, 0, 0))]


def box_round(keypoints: Iterable[dict[str, Any]]) -> Box | None:
    placed = [one["at"] for one in keypoints if one["at"]]
    return geometry.bounds(placed) if placed else None


def join_parts(marks: list[Mark], size: Size, document: Document) -> list[Mark]:
    """Outlines and masks with one label and one `group_id` are one object. A box among them is that object's."""
    groups = defaultdict(list)
    for place, mark in enumerate(marks if document.options.groups == "join" else ()):
        if "group_id" in mark.extra and mark.shape in ("polygon", "box"):
            groups[mark.label, str(mark.extra["group_id"])].append(place)
    joined: dict[int, Mark | None] = {}
    for places in groups.values():
        parts = [marks[place] for place in places if marks[place].points or marks[place].mask]
        boxes = [marks[place].box for place in places if not (marks[place].points or marks[place].mask)]
        if parts and len(places) > 1 and len(boxes) < 2:
            corners = [corner for part in parts if part.bounds for corner in geometry.corners(part.bounds)]
            extra = {name: value for place in reversed(places) for name, value in marks[place].extra.items()}
            area = {"box": boxes[0] if boxes else geometry.bounds(corners), "mask": union_of(parts, size)}
            joined |= dict.fromkeys(places) | {places[0]: parts[0].changed(shape="box", points=(), extra=extra, **area)}
            document.notes["objects joined from parts with one group id; to keep parts apart, use --groups apart"] += 1
    return [kept for place, mark in enumerate(marks) if (kept := joined.get(place, mark))]
