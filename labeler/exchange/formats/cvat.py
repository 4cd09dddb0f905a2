"""CVAT's XML, for images and for video frames. `cvat_writer.py` writes it."""

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np
from defusedxml.ElementTree import fromstring

from judging.canvas import Canvas, foreign_mark, number
from judging.errors import Refused
from judging.marks import Mark
from labeler.datasets.models import Image
from labeler.exchange.formats import xml_text
from labeler.exchange.formats.cvat_labels import UNSET, adopt_labels
from labeler.exchange.formats.cvat_tracks import Task, shapes_of, stills_of, tasks_in
from labeler.exchange.formats.shapes import Units, box_round, join_parts, keypoints_from, take_rotation, turned_mark
from labeler.exchange.formats.xml_text import text_of
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of
from labeler.exchange.spool import Spool

FLAGS = ("occluded", "z_order", "group_id", "track_id")  # kept when they are not 0
CORNERS = ("xtl", "ytl", "xbr", "ybr")
SKELETON_BOX = "skeleton_box"  # our own attribute, since CVAT's skeletons have no box


def recognises(document: Document) -> bool:
    return xml_text.root_tag(document) == "annotations"


def read(document: Document) -> Iterator[Entry]:
    units = Units(document)
    for element in xml_text.children(document):  # first, so that a file that was cut short is not half imported
        for shape in element if units.largest < 2 and element.tag != "meta" else ():
            units.see([shape.get(name) for name in (*CORNERS, "cx", "cy")] + re.split("[,;]", shape.get("points", "")))
    kinds: dict[tuple[str, str], str] = {}
    frames, tasks = Spool(), {"": Task()}

    def marks(shapes: list[Element], size: tuple[Any, Any], image: Image) -> list[Mark]:
        canvas = units.canvas(image, *size)
        placed = ((f"{shape.tag} {place}", shape) for place, shape in enumerate(shapes, start=1))
        return join_parts(
            marks_of(placed, lambda shape: _read_shape(shape, canvas, kinds, document)), image.size, document
        )

    subsets: dict[str, str] = {}
    for element in xml_text.children(document):
        if element.tag == "meta":
            kinds, tasks = adopt_labels(element, document), tasks_in(element)
            subsets = {
                text_of(one, "id"): text_of(one, "subset")
                for one in (*element.findall(".//task"), *element.findall("job"))
            }
            continue
        task_id = element.get("task_id", "")
        subset = (
            element.get("subset") or subsets.get(task_id) or ("".join(subsets.values()) if len(subsets) == 1 else "")
        )
        if element.tag == "image":
            read_marks = functools.partial(marks, list(element), (element.get("width"), element.get("height")))
            yield Entry([element.get("name", "")], read_marks, subset=subset, objects=len(element))
        elif element.tag == "track":
            for frame, shape in shapes_of(element, tasks.get(task_id, tasks[""]), document):
                frames.add(f"{frame:012} {subset}", (task_id, tostring(shape)))
    stills = functools.cache(lambda subset: stills_of(document, subset, tasks[""].count))
    for key, shapes in frames:
        frame, subset = int(key[:12]), key[13:]
        read_marks = functools.partial(
            marks, [fromstring(text) for _, text in shapes], tasks.get(shapes[0][0], tasks[""]).size
        )
        if (names := stills(subset)) is None:
            yield Entry([f"frame_{frame:06}"], read_marks, subset=subset, objects=len(shapes))
        elif 0 <= frame < len(names):
            document.notes["frames taken to be the images in name order"] = 1
            yield Entry(["/" + names[frame]], read_marks, subset=subset, objects=len(shapes))
        else:
            document.left_out["frames past the last image"] += 1


def _read_shape(
    shape: Element, canvas: Canvas, kinds: dict[tuple[str, str], str], document: Document
) -> Iterator[Mark]:
    label = shape.get("label", "")
    extra: dict[str, Any] = {name: int(number(shape.get(name), name)) for name in FLAGS if shape.get(name, "0") != "0"}
    if track := shape.get("track"):
        extra["track_id"] = int(number(track, "its track's id"))
    for attribute in shape.findall("attribute"):
        name = attribute.get("name", "")
        if attribute.text != UNSET:
            extra[name] = _typed(attribute.text or "", kinds.get((label, name), ""))
    details: dict[str, Any] = {
        "extra": extra,
        "score": extra.pop("score")
        if kinds.get((label, "score")) == "number" and isinstance(extra.get("score"), float)
        else None,
    }

    def mark(kind: str, **area: Any) -> Mark:
        return foreign_mark(kind, label, **details, **area)

    def values(*names: str) -> list[float]:
        return [number(shape.get(name), name) for name in names]

    def points() -> list[tuple[float, float]]:
        return canvas.points([pair.split(",") for pair in shape.get("points", "").split(";") if pair.strip()])

    rotation = number(shape.get("rotation", 0), "rotation") % 360
    match shape.tag:
        case "box":
            yield turned_mark(label, values(*CORNERS), rotation or take_rotation(extra, document), canvas, **details)
        case "polygon" | "polyline":
            yield mark("polygon" if shape.tag == "polygon" else "line", points=points())
        case "points":
            yield from (mark("point", points=[point]) for point in points())
        case "ellipse":
            document.notes["ellipses, as polygons"] += 1
            x, y, rx, ry = values("cx", "cy", "rx", "ry")
            yield mark("polygon", points=canvas.ellipse((x, y), (rx, ry), rotation))
        case "mask":
            left, top, width, height = map(int, values("left", "top", "width", "height"))
            Canvas(canvas.size).box_from_xywh([left, top, width, height])
            yield mark("box", mask=canvas.patch(_pixels(shape.get("rle", ""), width, height), left, top))
        case "tag":
            yield mark("note")
        case "skeleton":
            joints = shape.findall("points")
            given = [value for joint in joints for value in _keypoint(joint)]
            keypoints = keypoints_from(given, [joint.get("label") for joint in joints], canvas, document)
            own = str(extra.pop(SKELETON_BOX, "")).split(",")
            document.left_out["keypoints' own attributes"] += len(shape.findall("points/attribute"))
            if box := canvas.box(own) if len(own) == 4 else box_round(keypoints):
                yield mark("skeleton", box=box, keypoints=keypoints)
        case other:
            document.left_out[f"{other} shapes, which are no kind of mark"] += 1


def _keypoint(joint: Element) -> list[Any]:
    x, _, y = joint.get("points", "0,0").partition(",")
    return [x, y, 0 if joint.get("outside") == "1" else 1 if joint.get("occluded") == "1" else 2]


def _typed(text: str, input_type: str) -> Any:
    if input_type == "checkbox":
        return text.strip().lower() == "true"
    if input_type == "number":
        with contextlib.suppress(Refused):
            return number(text, "")
    return text


def _pixels(rle: str, width: int, height: int) -> Any:
    """CVAT's runs go along the rows of the mask's own box."""
    runs = [int(number(run, "a run of its mask")) for run in rle.split(",")]
    if min(runs) < 0 or sum(runs) != width * height:
        raise Refused("the mask's runs do not add up to its size")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
