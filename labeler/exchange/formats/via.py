"""The VGG Image Annotator, versions 1 and 2: its JSON, its project file and its CSV."""

import csv
import functools
import math
from collections.abc import Iterator
from typing import Any

from judging.canvas import Canvas, foreign_mark, number
from judging.errors import Refused
from judging.json_text import parse_json
from judging.marks import Mark
from labeler.datasets.models import Image
from labeler.exchange.formats.shapes import Units, box_mark, corners_of
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of, numbered

Json = dict[str, Any]
LABEL_NAMES = ("label", "class", "category", "name", "type", "object", "labels", "classes", "names", "objects")


def recognises(document: Document) -> bool:
    if document.suffix == ".csv":
        return "region_shape_attributes" in document.text_start[:1000]
    first = next(iter(document.keys.values()), None)
    is_project = bool(document.keys.keys() & {"_via_img_metadata", "_via_settings"})
    return is_project or any(
        isinstance(one, dict) and one.keys() >= {"filename", "regions"} for one in (first, document.first_row)
    )


def read(document: Document) -> Iterator[Entry]:
    files = _from_table(document) if document.suffix == ".csv" else _from_json(document.json())
    regions = [region for file in files for region in file["regions"]]
    units = Units(document, [list(region["shape_attributes"].values()) for region in regions])
    label = _label_attribute(regions, document)
    for file in files:
        fields = file.get("file_attributes") if isinstance(file.get("file_attributes"), dict) else {}
        marks = functools.partial(_marks, file["regions"], label, units)
        yield Entry([file["filename"]], marks, fields=fields or {}, objects=len(file["regions"]))


def _from_json(data: Any) -> list[Json]:
    try:
        files = (
            data
            if isinstance(data, list)
            else [data]
            if "regions" in data
            else data.get("_via_img_metadata", data).values()
        )
        return [file | {"filename": str(file["filename"]), "regions": _regions(file["regions"])} for file in files]
    except (AttributeError, LookupError, TypeError, ValueError):
        raise Refused("one of its entries lacks the `filename` or the `regions` that VIA writes") from None


def _regions(given: Any) -> list[Json]:
    return [
        {name: dict(one.get(name) or {}) for name in ("shape_attributes", "region_attributes")}
        for one in (given.values() if isinstance(given, dict) else given)
        if one and one["shape_attributes"]
    ]


def _from_table(document: Document) -> list[Json]:
    document.require_small()
    files: dict[str, Json] = {}
    delimiter = max(",;\t", key=document.text_start.partition("region_shape_attributes")[0].count)
    rows = csv.DictReader((line for line in document.lines() if line.strip()), delimiter=delimiter)
    try:
        for row in rows:
            name = row.get("filename") or row["#filename"]
            cells = {
                key: parse_json(row.get(key) or "{}")
                for key in ("file_attributes", "region_shape_attributes", "region_attributes")
            }
            file = files.setdefault(
                name, {"filename": name, "regions": [], "file_attributes": cells["file_attributes"]}
            )
            file["regions"] += _regions([cells | {"shape_attributes": cells["region_shape_attributes"]}])
    except (csv.Error, LookupError, TypeError, ValueError) as error:
        raise Refused(f"row {rows.line_num} is not as VIA writes them: {error}") from None
    return list(files.values())


def _label_attribute(regions: list[Json], document: Document) -> str:
    """VIA has no labels, only attributes that each project names for itself."""
    names: list[str] = list(dict.fromkeys(name for region in regions for name in region["region_attributes"]))
    if told := document.options.named_columns.get("label"):
        return told
    usual = [name for wanted in LABEL_NAMES for name in names if name.casefold() == wanted]
    if len(names) < 2:
        return "".join(names)
    if not usual:
        raise Refused(f"any of {', '.join(names):.200} could be the label; choose with --columns label=NAME")
    document.notes[f"labels taken from `{usual[0]:.40}`; --columns label=NAME takes another attribute"] = 1
    return usual[0]


def _marks(regions: list[Json], label: str, units: Units, image: Image) -> list[Mark]:
    canvas = units.canvas(image)
    return marks_of(numbered("region", regions), lambda region: [_read_region(region, label, canvas, units.document)])


def _read_region(region: Json, label_name: str, canvas: Canvas, document: Document) -> Mark:
    shape = region["shape_attributes"]
    extra = {name: value for name, value in region["region_attributes"].items() if value not in ("", {})}
    if isinstance(label := extra.pop(label_name, None), dict):  # ticked boxes
        label, *others = [name for name, is_ticked in label.items() if is_ticked] or [None]
        extra |= {"other_labels": others} if others else {}

    def values(*names: str) -> list[float]:
        return [number(shape.get(name), name) for name in names]

    match shape.get("name"):
        case "rect":
            return box_mark(
                label, corners_of(values("x", "y", "width", "height"), "xywh"), canvas, document, extra=extra
            )
        case "polygon" | "polyline" as name:
            xs, ys = shape.get("all_points_x"), shape.get("all_points_y")
            if not (isinstance(xs, list) and isinstance(ys, list) and len(xs) == len(ys)):
                raise Refused("its `all_points_x` and `all_points_y` are not two lists of one length")
            points = canvas.points(list(zip(xs, ys, strict=True)))
            return foreign_mark("polygon" if name == "polygon" else "line", label, points=points, extra=extra)
        case "point":
            return foreign_mark("point", label, points=canvas.points([values("cx", "cy")]), extra=extra)
        case "circle" | "ellipse" as name:
            document.notes["circles and ellipses, as polygons"] += 1
            x, y, rx, ry = values("cx", "cy", *(("r", "r") if name == "circle" else ("rx", "ry")))
            degrees = math.degrees(number(shape.get("theta") or 0, "theta"))
            return foreign_mark("polygon", label, points=canvas.ellipse((x, y), (rx, ry), degrees), extra=extra)
    raise Refused(f"VIA has no shape {shape.get('name')!r:.40}")
