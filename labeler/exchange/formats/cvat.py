"""CVAT's XML, for images and for video frames."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np
from defusedxml.ElementTree import fromstring

from judging.canvas import Canvas, foreign_mark, number
from judging.errors import Refused
from judging.marks import Mark
from labeler.datasets.labels import add_labels
from labeler.datasets.models import Image
from labeler.exchange.formats import xml_text
from labeler.exchange.formats.xml_text import text_of
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of
from labeler.exchange.spool import Spool

FLAGS = ("occluded", "z_order", "group_id", "track_id")  # kept when they are not 0


def recognises(document: Document) -> bool:
    return xml_text.root_tag(document) == "annotations"


def read(document: Document) -> Iterator[Entry]:
    xml_text.check(document)
    kinds: dict[tuple[str, str], str] = {}
    frames, frame_size = Spool(), ("", "")

    def marks(shapes: list[Element], size: tuple[Any, Any], image: Image) -> list[Mark]:
        canvas = Canvas.declared(*size, image.size, image.orientation)
        placed = ((f"{shape.tag} {place}", shape) for place, shape in enumerate(shapes, start=1))
        return marks_of(placed, lambda shape: _read_shape(shape, canvas, kinds, document))

    for element in xml_text.children(document):
        if element.tag == "meta":
            kinds = _adopt_labels(element, document)
            frame_size = text_of(element, ".//original_size/width"), text_of(element, ".//original_size/height")
        elif element.tag == "image":
            size = element.get("width"), element.get("height")
            read_marks = functools.partial(marks, list(element), size)
            yield Entry([element.get("name", "")], read_marks, subset=element.get("subset", ""), objects=len(element))
        elif element.tag == "track":
            for shape in element:
                if shape.get("outside") != "1":
                    shape.attrib |= {"label": element.get("label", ""), "track": element.get("id", "")}
                    frames.add(shape.get("frame", "").zfill(6), (element.get("subset", ""), tostring(shape)))
    for frame, shapes in frames:
        for subset in sorted({subset for subset, _ in shapes}):
            own = [fromstring(text) for of, text in shapes if of == subset]
            yield Entry([f"frame_{frame}"], functools.partial(marks, own, frame_size), subset=subset, objects=len(own))


def _adopt_labels(meta: Element, document: Document) -> dict[tuple[str, str], str]:
    """Returns the input type of each label's attributes."""
    labels = meta.findall(".//labels/label")
    if not document.options.dry_run:
        add_labels(document.job.project, (text_of(label, "name") for label in labels))
    return {
        (text_of(label, "name"), text_of(attribute, "name")): text_of(attribute, "input_type")
        for label in labels
        for attribute in label.findall("attributes/attribute")
    }


def _read_shape(
    shape: Element, canvas: Canvas, kinds: dict[tuple[str, str], str], document: Document
) -> Iterator[Mark]:
    label = shape.get("label", "")
    extra: dict[str, Any] = {name: int(number(shape.get(name), name)) for name in FLAGS if shape.get(name, "0") != "0"}
    if track := shape.get("track"):
        extra["track_id"] = int(number(track, "its track's id"))
    for attribute in shape.findall("attribute"):
        name = attribute.get("name", "")
        extra[name] = _typed(attribute.text or "", kinds.get((label, name), ""))
    mark = functools.partial(foreign_mark, label=label, extra=extra)

    def values(*names: str) -> list[float]:
        return [number(shape.get(name), name) for name in names]

    def points() -> list[tuple[float, float]]:
        return canvas.points([pair.split(",") for pair in shape.get("points", "").split(";") if pair.strip()])

    rotation = number(shape.get("rotation", 0), "rotation") % 360
    match shape.tag:
        case "box" if rotation:
            document.notes["rotated boxes, as polygons"] += 1
            yield mark("polygon", points=canvas.rotated_box(values("xtl", "ytl", "xbr", "ybr"), rotation))
        case "box":
            yield mark("box", box=canvas.box(values("xtl", "ytl", "xbr", "ybr")))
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
            canvas.box_from_xywh([left, top, width, height])
            yield mark("box", mask=canvas.patch(_pixels(shape.get("rle", ""), width, height), left, top))
        case "tag":
            yield mark("note")
        case "skeleton":
            document.notes["skeletons, as their points"] += 1
            for joint in shape.findall("points"):
                for point in _read_shape(joint, canvas, kinds, document) if joint.get("outside") != "1" else ():
                    yield point.changed(extra=point.extra | {"part_of": label})
        case other:
            document.left_out[f"{other} shapes, which are no kind of mark"] += 1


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
