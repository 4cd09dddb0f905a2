"""Writes Label Studio's tasks, and a labelling configuration that shows them."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from judging import geometry
from judging.geometry import Size
from judging.marks import Mark
from judging.rle import PixelMask
from labeler.exchange.exports.bundle import Bundle, to_json
from labeler.exchange.exports.selection import Selection
from labeler.exchange.formats.label_studio import WHOLE_IMAGE, Json
from labeler.exchange.formats.xml_text import as_xml

CONTROLS = {"rectanglelabels": "RectangleLabels", "polygonlabels": "PolygonLabels", "keypointlabels": "KeyPointLabels"}
CONTROLS |= {"brushlabels": "BrushLabels", "choices": "Choices"}
LONGEST_RUN = 2**16


def write(selection: Selection, bundle: Bundle) -> None:
    used: defaultdict[str, dict[str, None]] = defaultdict(dict)  # each control's labels, in order
    with bundle.open("tasks.json") as file:
        file.write(b"[")
        for number, chosen in enumerate(selection, start=1):
            size, results = chosen.image.size, list[Json]()
            for row, mark in chosen:
                for kind, label, value in _values(mark, selection.classes.name_of(row), size):
                    used[kind][label] = None
                    results.append(
                        _result(kind, value | {kind: [label]}, size, mark) | {"id": f"r{number}-{len(results)}"}
                    )
                bundle.losses["marks' tags, colours, extra fields and other details"] += bool(
                    mark.tag or mark.color or mark.extra or mark.strap
                )
                bundle.losses["skeletons, written as a box and its points"] += bool(mark.keypoints)
            bundle.losses["inventories' scene fields"] += chosen.has_scene_fields
            data = chosen.fields | {"image": f"/data/local-files/?d=images/{quote(chosen.name)}"}
            data |= {"split": chosen.split} if chosen.split else {}
            task = {"id": number, "data": data, "annotations": [{"result": _with_one_choice(results)}]}
            file.write(b"," * (number > 1) + b"\n" + to_json(task))
            if selection.options.images:
                bundle.write_image(f"images/{chosen.name}", chosen.image)
        file.write(b"\n]\n")
    bundle.write("label_config.xml", as_xml(_configuration(used)))


def _values(mark: Mark, label: str, size: Size) -> Iterator[tuple[str, str, Json]]:
    percents = [[x * 100, y * 100] for x, y in mark.vertices]
    if mark.mask:
        yield "brushlabels", label, {"format": "rle", "rle": _brush(mark.mask)}
    elif mark.box or mark.shape == "rotated":
        a, b, c, d = geometry.fractions_to_pixels(mark.vertices, size)
        if (b[0] - a[0]) * (d[1] - a[1]) < (b[1] - a[1]) * (
            d[0] - a[0]
        ):  # it is turned round its first corner, clockwise
            a, b, c, d = d, c, b, a
        sides = {"width": math.dist(a, b) / size.width * 100, "height": math.dist(b, c) / size.height * 100}
        rotation = math.degrees(math.atan2(b[1] - a[1], b[0] - a[0])) % 360
        yield (
            "rectanglelabels",
            label,
            {"x": a[0] / size.width * 100, "y": a[1] / size.height * 100, **sides, "rotation": rotation},
        )
    elif mark.shape == "point":
        yield "keypointlabels", label, {"x": percents[0][0], "y": percents[0][1], "width": 0.5}
    elif percents:
        yield "polygonlabels", label, {"points": percents, "closed": mark.kind.is_closed}
    else:
        yield "choices", label, {}
    for joint in mark.keypoints:
        if joint.at:
            yield "keypointlabels", joint.name, {"x": joint.at[0] * 100, "y": joint.at[1] * 100, "width": 0.5}


def _result(kind: str, value: Json, size: Size, mark: Mark) -> Json:
    result: Json = {"type": kind, "from_name": _name_of(kind), "to_name": "image", "value": value}
    result |= {"original_width": size.width, "original_height": size.height, "image_rotation": 0}
    return result if mark.score is None else result | {"score": mark.score}


def _name_of(kind: str) -> str:
    return WHOLE_IMAGE if kind == "choices" else kind.removesuffix("labels")


def _with_one_choice(results: list[Json]) -> list[Json]:
    """Label Studio keeps one result for a control of the whole image."""
    choices = [one for one in results if one["type"] == "choices"]
    merged = [one | {"value": {"choices": [other["value"]["choices"][0] for other in choices]}} for one in choices[:1]]
    return [one for one in results if one["type"] != "choices"] + merged


def _brush(mask: PixelMask) -> list[int]:
    """The bit stream that `label_studio._brush` reads, with every run in its longest form."""
    (width, height), (pixels, left, top) = mask.image_size, mask.patch()
    rows, columns = np.nonzero(np.diff(np.pad(pixels, ((0, 0), (1, 1))), axis=1))
    edges = np.r_[0, (rows + top) * width + columns + left, width * height] * 4
    bits = [f"{width * height * 4:032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"]
    for place, length in enumerate(np.diff(edges).tolist()):
        bits += (
            f"111{min(left, LONGEST_RUN) - 1:016b}{255 * (place % 2):08b}" for left in range(length, 0, -LONGEST_RUN)
        )
    stream = "".join(bits)
    return [int(stream[at : at + 8].ljust(8, "0"), 2) for at in range(0, len(stream), 8)]


def _configuration(used: dict[str, dict[str, Any]]) -> Element:
    view = Element("View")
    SubElement(view, "Image", name="image", value="$image", zoom="true")
    for kind, labels in used.items():
        control = SubElement(
            view,
            CONTROLS[kind],
            {"choice": "multiple"} if kind == "choices" else {},
            name=_name_of(kind),
            toName="image",
        )
        for label in labels:
            SubElement(control, "Choice" if kind == "choices" else "Label", value=label)
    return view
