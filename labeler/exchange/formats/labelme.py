"""LabelMe: a JSON file an image, which may hold the image too."""

import base64
import binascii
import functools
import math
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from judging import geometry
from judging.canvas import Canvas, foreign_mark, numbers
from judging.errors import Refused
from judging.indexed import mask_from_png
from judging.marks import Mark
from labeler.datasets.models import Image
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, listed, marks_of, numbered
from labeler.exchange.imports.find_files import subject_of

KNOWN = {"label", "points", "shape_type", "flags", "attributes", "mask", "score", "line_color", "fill_color"}


def recognises(document: Document) -> bool:
    keys = document.keys
    return isinstance(keys.get("shapes"), list) or "imagePath" in keys or "imageData" in keys


def read(document: Document) -> Iterator[Entry]:
    data = document.json()
    path = data.get("imagePath") if isinstance(data.get("imagePath"), str) else ""

    def marks(image: Image) -> list[Mark]:
        canvas = Canvas.declared(data.get("imageWidth"), data.get("imageHeight"), image.size, image.orientation)
        flags = data.get("flags") if isinstance(data.get("flags"), dict) else {}
        shapes = marks_of(numbered("shape", listed(data, "shapes")), lambda shape: _read_shape(shape, canvas, document))
        return shapes + [foreign_mark("note", name) for name, is_set in flags.items() if is_set]

    # `imagePath` is often left as it was when the files were renamed.
    own = subject_of(document.file_name)
    is_named_alike = subject_of(path.replace("\\", "/").rpartition("/")[2]).casefold() == own.casefold()
    picture = _decoded(data["imageData"], "imageData") if data.get("imageData") else None
    names = [path, own] if is_named_alike else [own + PurePosixPath(path).suffix, own] if picture else [own, path]
    yield Entry(list(filter(None, names)), marks, is_sidecar=True, picture=picture)


def _read_shape(shape: dict[str, Any], canvas: Canvas, document: Document) -> Iterator[Mark]:
    extra = {name: value for name, value in shape.items() if name not in KNOWN and value not in (None, "", [])}
    for name in ("flags", "attributes"):
        extra |= shape[name] if isinstance(shape.get(name), dict) else {}
    mark = functools.partial(foreign_mark, label=shape.get("label"), extra=extra, score=shape.get("score"))
    if not isinstance(shape.get("points"), list) or not shape["points"]:
        raise Refused("it has no points")
    pixels = [(x, y) for x, y in (numbers(pair, 2, "a point") for pair in shape["points"])]
    match shape.get("shape_type") or "polygon":
        case "rectangle":  # its corners are in the order that they were dragged
            yield mark("box", box=canvas.box(geometry.bounds(pixels)))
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
