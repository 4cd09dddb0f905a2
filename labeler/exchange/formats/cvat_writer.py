"""Writes CVAT's XML for images."""

import itertools
import shutil
import tempfile
from collections import Counter, defaultdict
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from judging import geometry
from judging.canvas import foreign_fields
from judging.geometry import Point, Size
from judging.keypoints import as_skeleton
from judging.marks import Mark
from judging.rle import PixelMask
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Selection
from labeler.exchange.formats.cvat import CORNERS, FLAGS, SKELETON_BOX
from labeler.exchange.formats.cvat_labels import LabelUse, write_label
from labeler.exchange.formats.shapes import box_and_angle
from labeler.exchange.formats.written_shapes import in_pixels, plain_number, plain_text
from labeler.exchange.formats.xml_text import add_element, as_xml

TAGS = {"polygon": "polygon", "line": "polyline", "point": "points"}
SUBSETS = {"train": "Train", "val": "Validation", "test": "Test", "": "default"}


def write(selection: Selection, bundle: Bundle) -> None:
    listed = (label for label in selection.classes.labels if label.is_listed and not label.merged_into_id)
    uses = defaultdict(LabelUse, {label.name: LabelUse(label.definition, label.colour) for label in listed})
    numbers = itertools.count()
    with tempfile.TemporaryFile() as images:
        for chosen in selection:
            size = chosen.image.size
            image = Element(
                "image", id=str(next(numbers)), name=chosen.name, width=str(size.width), height=str(size.height)
            )
            image.attrib |= {"subset": SUBSETS[chosen.split]} if selection.is_split else {}
            for row, mark in chosen:
                name = selection.classes.name_of(row)
                image.append(
                    _shape(
                        as_skeleton(mark, size, selection.classes.joints.get(name, ())),
                        name,
                        size,
                        uses[name],
                        bundle.losses,
                    )
                )
            bundle.losses["inventories' scene fields"] += chosen.has_scene_fields
            images.write(as_xml(image))
            if selection.options.images:
                bundle.write_image("/".join(filter(None, ["images", image.get("subset"), chosen.name])), chosen.image)
        with bundle.open("annotations.xml") as file:
            file.write(b'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n')
            file.write(as_xml(_meta(selection, uses, next(numbers))))
            images.seek(0)
            shutil.copyfileobj(images, file)
            file.write(b"</annotations>\n")


def _shape(mark: Mark, label: str, size: Size, use: LabelUse, losses: Counter[str]) -> Element:
    fields = foreign_fields(mark) | ({} if mark.score is None else {"score": mark.score})
    shape = Element("tag", label=label, source="manual")
    if mark.keypoints and mark.box:
        shape.tag, fields[SKELETON_BOX] = "skeleton", ",".join(map(plain_number, in_pixels(mark.box, size)))
        for joint in mark.keypoints:
            states = {"outside": str(int(joint.at is None)), "occluded": str(int(joint.state == "hidden"))}
            SubElement(
                shape,
                "points",
                states,
                label=joint.name,
                source="manual",
                points=_points([joint.at or mark.box[:2]], size),
            )
        losses["skeletons' pixel masks"] += mark.mask is not None
    elif mark.mask:
        shape.tag = "mask"
        shape.attrib |= _mask(mark.mask)
    elif mark.box or mark.shape == "rotated":
        corners, degrees = (in_pixels(mark.box, size), 0.0) if mark.box else box_and_angle(mark, size)
        shape.tag = "box"
        shape.attrib |= dict(zip(CORNERS, map(plain_number, corners), strict=True))
        shape.attrib |= {"rotation": plain_number(degrees)} if degrees else {}
    elif mark.points:
        shape.tag = TAGS.get(mark.shape, "polygon")
        shape.set("points", _points(mark.points, size))
    if shape.tag != "tag":
        flags = {name: int(fields[name]) for name in FLAGS if name != "track_id" and isinstance(fields.get(name), int)}
        fields = {name: value for name, value in fields.items() if name not in flags or name in use.defined}
        shape.attrib |= {name: str(value) for name, value in ({"occluded": 0, "z_order": 0} | flags).items()}
    for name, value in fields.items():
        use.see(name, value)
        add_element(shape, "attribute", plain_text(value)).set("name", name)
    use.tags.add(shape.tag)
    losses["marks' tags, colours and other details"] += bool(mark.tag or mark.color or mark.strap)
    return shape


def _points(points: Any, size: Size) -> str:
    pixels: list[Point] = geometry.fractions_to_pixels(points, size)
    return ";".join(f"{plain_number(x)},{plain_number(y)}" for x, y in pixels)


def _mask(mask: PixelMask) -> dict[str, str]:
    pixels, left, top = mask.patch()
    edges = np.flatnonzero(np.diff(np.r_[False, pixels.ravel()]))
    runs = np.diff(np.r_[0, edges, pixels.size]).tolist()
    place = {"left": left, "top": top, "width": pixels.shape[1], "height": pixels.shape[0]}
    return {"rle": ", ".join(map(str, runs))} | {name: str(value) for name, value in place.items()}


def _meta(selection: Selection, uses: dict[str, LabelUse], count: int) -> Element:
    """CVAT writes a project when there are subsets, and otherwise a task. Datumaro needs each task's `subset`."""
    meta = Element("meta")
    about = {"name": selection.project.name, "size": count, "mode": "annotation"}
    if selection.is_split:
        holder = add_element(meta, "project", about)
        sizes = {SUBSETS[split]: size for split, size in selection.contents.images.items()}
        tasks = add_element(holder, "tasks")
        for number, (subset, size) in enumerate(sizes.items(), start=1):
            add_element(tasks, "task", about | {"id": number, "name": subset, "size": size, "subset": subset})
        add_element(holder, "subsets", "\n".join(sizes))
    else:
        holder = add_element(meta, "task", about | {"subset": SUBSETS[""]})
    labels = add_element(holder, "labels")
    for name, use in uses.items():
        write_label(labels, name, use, selection.classes.joints.get(name, []))
    return meta
