"""LabelMe: a JSON file an image, which may hold the image too."""

import base64
import binascii
import itertools
import math
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from judging import geometry
from judging.canvas import Canvas, foreign_fields, foreign_mark, numbers
from judging.errors import Refused
from judging.geometry import Size
from judging.indexed import mask_from_png, to_indexed_png
from judging.marks import Mark
from labeler.datasets.models import Image
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Selection
from labeler.exchange.formats.shapes import Units, box_mark, join_parts, quad_mark
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, listed, marks_of, numbered
from labeler.exchange.imports.find_files import subject_of
from labeler.exchange.spool import Spool

ROTATED = "is_rotated_box"  # our own key on a polygon, since most versions of LabelMe refuse a shape that they lack
KNOWN = {"label", "points", "shape_type", "flags", "attributes", "mask", "score", "line_color", "fill_color", ROTATED}
FILE_KEYS = {
    "version",
    "flags",
    "shapes",
    "imagePath",
    "imageData",
    "imageWidth",
    "imageHeight",
    "lineColor",
    "fillColor",
}
TYPES = {"polygon": "polygon", "rotated": "polygon", "line": "linestrip", "point": "point"}
VERSION = "5.5.0"


def recognises(document: Document) -> bool:
    keys = document.keys
    return isinstance(keys.get("shapes"), list) or "imagePath" in keys or "imageData" in keys


def read(document: Document) -> Iterator[Entry]:
    data = document.json()
    path = data.get("imagePath") if isinstance(data.get("imagePath"), str) else ""

    def marks(image: Image) -> list[Mark]:
        units = Units(document, [shape.get("points") for shape in listed(data, "shapes")])
        canvas = units.canvas(image, data.get("imageWidth"), data.get("imageHeight"))
        flags = data.get("flags") if isinstance(data.get("flags"), dict) else {}
        shapes = marks_of(numbered("shape", listed(data, "shapes")), lambda shape: _read_shape(shape, canvas, document))
        return join_parts(shapes, image.size, document) + [
            foreign_mark("note", name) for name, is_set in flags.items() if is_set
        ]

    # `imagePath` is often left as it was when the files were renamed.
    own = subject_of(document.file_name)
    is_named_alike = subject_of(path.replace("\\", "/").rpartition("/")[2]).casefold() == own.casefold()
    picture = _decoded(data["imageData"], "imageData") if data.get("imageData") else None
    names = [path, own] if is_named_alike else [own + PurePosixPath(path).suffix, own] if picture else [own, path]
    yield Entry(
        list(filter(None, names)),
        marks,
        is_sidecar=True,
        picture=picture,
        fields={key: value for key, value in data.items() if key not in FILE_KEYS and value not in (None, "", [], {})},
    )


def _read_shape(shape: dict[str, Any], canvas: Canvas, document: Document) -> Iterator[Mark]:
    extra = {name: value for name, value in shape.items() if name not in KNOWN and value not in (None, "", [])}
    for name in ("flags", "attributes"):
        extra |= shape[name] if isinstance(shape.get(name), dict) else {}
    label = shape.get("label")
    details: dict[str, Any] = {"extra": extra, "score": shape.get("score")}

    def mark(kind: str, **area: Any) -> Mark:
        return foreign_mark(kind, label, **details, **area)

    if not isinstance(shape.get("points"), list) or not shape["points"]:
        raise Refused("it has no points")
    pixels = [(x, y) for x, y in (numbers(pair, 2, "a point") for pair in shape["points"])]
    match "rotation" if shape.get(ROTATED) else str(shape.get("shape_type") or "polygon").strip().lower():
        case "rectangle":  # its corners are in the order that they were dragged
            yield box_mark(label, geometry.bounds(pixels), canvas, document, **details)
        case "rotation" | "oriented_rectangle" if len(pixels) == 4:
            extra.pop("direction", None)  # X-AnyLabeling's angle, which the corners give
            yield quad_mark(label, [value for point in pixels for value in point], canvas, **details)
        case "polygon" | "rotation" | "oriented_rectangle":
            yield mark("polygon", points=canvas.points(pixels))
        case "line" | "linestrip":
            yield mark("line", points=canvas.points(pixels))
        case "point" | "points":
            yield from (mark("point", points=[point]) for point in canvas.points(pixels))
        case "circle":
            document.notes["circles, as polygons"] += 1
            radius = math.dist(pixels[0], pixels[-1])
            yield mark("polygon", points=canvas.ellipse(pixels[0], (radius, radius)))
        case "mask":
            left, top = map(int, geometry.bounds(pixels)[:2])
            yield mark("box", mask=canvas.patch(mask_from_png(_decoded(shape.get("mask"), "mask")), left, top))
        case other:
            document.left_out[f"{other!s:.40} shapes, which are no kind of mark"] += 1


def _decoded(text: Any, name: str) -> bytes:
    try:
        return base64.b64decode(text)
    except (binascii.Error, TypeError, ValueError):
        raise Refused(f"its `{name}` is not base64") from None


def write(selection: Selection, bundle: Bundle) -> None:
    taken = Spool()
    for chosen in selection:
        image, path, shapes = chosen.image, PurePosixPath(chosen.name), []
        groups = itertools.count(
            1 + max((one for mark in chosen.marks if type(one := mark.extra.get("group_id")) is int), default=0)
        )
        for row, mark in chosen:
            if mark.shape != "note":
                shapes += _shapes(mark, selection.classes.name_of(row), image.size, groups)
            bundle.losses["marks' tags, colours and other details"] += bool(mark.tag or mark.color or mark.strap)
            bundle.losses["skeletons, written as a box and its points in one group"] += bool(mark.keypoints)
        bundle.losses["inventories' scene fields"] += chosen.has_scene_fields
        flags = {mark.label: True for mark in chosen.marks if mark.shape == "note" and mark.label}
        data = {"version": VERSION, "flags": flags, "shapes": shapes, "imagePath": path.name, "imageData": None}
        stem = chosen.name if str(path.with_suffix("")).casefold() in taken else str(path.with_suffix(""))
        taken.add(stem.casefold())
        fields = {key: value for key, value in chosen.fields.items() if key not in FILE_KEYS}
        bundle.write_json(f"{stem}.json", data | {"imageHeight": image.height, "imageWidth": image.width} | fields)
        if selection.options.images:
            bundle.write_image(chosen.name, image)


def _shapes(mark: Mark, label: str, size: Size, groups: Iterator[int]) -> list[dict[str, Any]]:
    fields = foreign_fields(mark)
    group = fields.pop("group_id") if type(fields.get("group_id")) is int else next(groups) if mark.keypoints else None
    plain: dict[str, Any] = {"label": label, "group_id": group, "description": "", "flags": {}, "mask": None}
    shape = plain | ({"description": fields.pop("description")} if isinstance(fields.get("description"), str) else {})
    if mark.mask:
        pixels, left, top = mark.mask.patch()
        corners = [(left, top), (left + pixels.shape[1] - 1, top + pixels.shape[0] - 1)]
        shape |= {
            "shape_type": "mask",
            "points": corners,
            "mask": base64.b64encode(to_indexed_png(pixels * np.uint8(255))).decode(),
        }
    else:
        points = geometry.fractions_to_pixels([mark.box[:2], mark.box[2:]] if mark.box else mark.points, size)
        shape |= {"shape_type": TYPES.get(mark.shape, "rectangle"), "points": points}
    own = {ROTATED: mark.shape == "rotated" and not mark.mask, "score": mark.score, "attributes": fields}
    joints = [
        plain | {"label": one.name, "shape_type": "point", "points": geometry.fractions_to_pixels([one.at], size)}
        for one in mark.keypoints
        if one.at
    ]
    return [shape | {name: value for name, value in own.items() if value or isinstance(value, float)}, *joints]
