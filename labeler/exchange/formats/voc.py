"""Pascal VOC: an XML file an image. The old LabelMe web tool's XML has the same root, and is read here too."""

import itertools
import math
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from judging.canvas import Canvas, foreign_fields, foreign_mark, number
from judging.marks import Mark
from judging.palette import nth_colour
from labeler.datasets.models import Image
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Chosen, Selection
from labeler.exchange.exports.write_pictures import free_stem
from labeler.exchange.formats import shapes
from labeler.exchange.formats.coco_objects import is_crowd
from labeler.exchange.formats.written_shapes import in_pixels, plain_text, upright_box
from labeler.exchange.formats.xml_text import add_element, as_xml, children, root_tag, text_of
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of, numbered
from labeler.exchange.imports.find_files import subject_of
from labeler.exchange.spool import Spool

CORNERS = ("xmin", "ymin", "xmax", "ymax")
TURNED = ("cx", "cy", "w", "h", "angle")  # roLabelImg's, in radians
FOUR_CORNERS = (
    [f"{axis}{place}" for place in (1, 2, 3, 4) for axis in "xy"],
    [f"{axis}{place}" for place in (0, 1, 2, 3) for axis in "xy"],
    [f"{axis}_{place}" for place in ("left_top", "right_top", "right_bottom", "left_bottom") for axis in "xy"],
)
READ = {"bndbox", "robndbox", "rotated_bndbox", "polygon", "part", "attributes", "actions"}
DEFAULTS = {"pose": "Unspecified", "truncated": "0", "difficult": "0", "occluded": "0"}
NOT_FIELDS = ("name", "score", "confidence", "type", *CORNERS, *itertools.chain(*FOUR_CORNERS))


def recognises(document: Document) -> bool:
    return root_tag(document) == "annotation"


def read(document: Document) -> Iterator[Entry]:
    document.require_small()
    root = Element("annotation")
    root.extend(list(children(document)))
    objects = [one for one in root.findall("object") + root.findall("objects/object") if text_of(one, "deleted") != "1"]
    units = shapes.Units(
        document,
        [value.text for path in ("bndbox/*", "robndbox/*", "polygon//*") for value in root.findall(f".//{path}")],
    )

    def marks(image: Image) -> list[Mark]:
        canvas = units.canvas(image, text_of(root, "size/width"), text_of(root, "size/height"))
        found = marks_of(numbered("object", objects), lambda one: _read_object(one, canvas, document))
        return shapes.join_parts(found, image.size, document)

    about = {
        f"{one.tag}_{part.tag}": text
        for one in root
        if one.tag in ("source", "owner")
        for part in one
        if (text := (part.text or "").strip()) not in ("", "Unknown")
    }
    # `filename` is often left as it was when the files were renamed.
    names = [subject_of(document.file_name), text_of(root, "filename")]
    yield Entry(list(filter(None, names)), marks, is_sidecar=True, fields=about)


def _read_object(element: Element, canvas: Canvas, document: Document, part_of: str = "") -> Iterator[Mark]:
    label = text_of(element, "name")
    extra: dict[str, Any] = {"part_of": part_of} if part_of else {}
    for child in [*element, *element.findall("bndbox/*")]:
        text = (child.text or "").strip()
        is_own = child.tag in NOT_FIELDS and (child.tag != "type" or text.endswith("bndbox"))
        if not is_own and text not in ("", DEFAULTS.get(child.tag)):
            extra[child.tag] = int(text) if text in ("0", "1") else text
    extra |= {text_of(one, "name"): text_of(one, "value") for one in element.findall("attributes/attribute")}
    extra |= {action.tag: (action.text or "").strip() == "1" for action in element.findall("actions/*")}
    details: dict[str, Any] = {
        "extra": extra,
        "score": text_of(element, "score") or text_of(element, "confidence") or None,
    }
    for child in element:
        if len(child) and child.tag not in READ:
            document.left_out[f"objects' <{child.tag:.40}> elements"] += 1
    if values := [value.text for value in element.findall("polygon//*") if value.tag[0] in "xy"]:
        outline = canvas.points(list(zip(values[::2], values[1::2], strict=False)))
        yield foreign_mark("polygon", label, points=outline, **details)
    elif corners := _four_corners(element):
        yield shapes.quad_mark(label, corners, canvas, **details)
    elif element.find("robndbox") is not None:
        *box, angle = (number(text_of(element, f"robndbox/{name}"), name) for name in TURNED)
        degrees = angle if document.options.angles == "degrees" else math.degrees(angle)
        yield shapes.turned_mark(label, shapes.corners_of(box, "cxcywh"), degrees, canvas, **details)
    else:
        document.left_out["<rotated_bndbox> elements with no x1 to y4"] += element.find("rotated_bndbox") is not None
        yield shapes.box_mark(label, _corners(element, canvas, document), canvas, document, **details)
    for part in element.findall("part"):
        yield from _read_object(part, canvas, document, label)


def _four_corners(element: Element) -> list[float]:
    """Of a rotated box, as aerial data sets give it in place of an upright one, or beside it."""
    for tag, names in itertools.product(("robndbox", "rotated_bndbox", "bndbox"), FOUR_CORNERS):
        if (box := element.find(tag)) is not None and all(box.find(name) is not None for name in names):
            return [number(text_of(box, name), name) for name in names]
    return []


def _corners(element: Element, canvas: Canvas, document: Document) -> list[float]:
    """VOC counts whole pixels from 1 and includes the last. Tools that write decimals mean plain coordinates."""
    texts = [text_of(element, f"bndbox/{name}") for name in CORNERS]
    x0, y0, x1, y1 = (number(text, name) for text, name in zip(texts, CORNERS, strict=True))
    is_whole = all(text.isdecimal() for text in texts) and x0 <= x1 and y0 <= y1 and not canvas.in_fractions
    is_counted = is_whole if document.options.count_from == "auto" else document.options.count_from == "1"
    if is_counted and document.options.count_from == "auto":
        document.notes["whole pixels counted from 1, as VOC has it; if from 0, use --count-from 0"] = 1
    return [x0 - is_counted, y0 - is_counted, x1, y1]


def write(selection: Selection, bundle: Bundle) -> None:
    taken, stems = Spool(), Spool()
    for chosen in selection:
        stem, suffix = free_stem(chosen.image, taken)
        stems.add(chosen.split or ("train" if selection.is_split else "default"), stem)
        bundle.write(f"Annotations/{stem}.xml", as_xml(_annotation(chosen, stem + suffix, selection, bundle)))
        if selection.options.images:
            bundle.write_image(f"JPEGImages/{stem}{suffix}", chosen.image)
    for split, own in stems:
        bundle.write(f"ImageSets/Main/{split}.txt", "".join(f"{stem}\n" for stem in own).encode())
    lines = ["# label:color_rgb:parts:actions", "background:0,0,0::"]
    for place, name in enumerate(selection.classes.names, start=1):
        colour = ",".join(map(str, bytes.fromhex(nth_colour(place)[1:])))
        if name != "background":
            lines.append(f"{' '.join(name.replace(':', ' ').split())}:{colour}::")
    bundle.write("labelmap.txt", "\n".join([*lines, ""]).encode())


def _annotation(chosen: Chosen, name: str, selection: Selection, bundle: Bundle) -> Element:
    root, size = Element("annotation"), chosen.image.size
    add_element(root, "filename", name)
    add_element(root, "size", {"width": size.width, "height": size.height, "depth": 3})
    add_element(root, "segmented", 0)
    bundle.losses["inventories' scene fields"] += chosen.has_scene_fields
    for row, mark in chosen:
        fields = foreign_fields(mark)
        if mark.shape == "rotated":  # as CVAT writes one
            corners, fields["rotation"] = shapes.box_and_angle(mark, size)
        elif box := upright_box(mark, bundle.losses):
            corners = in_pixels(box, size)
        else:
            continue
        selection.classes.index_of(row)  # which lists a tag that stands for a label
        flags = {name: fields.pop(name, default) for name, default in DEFAULTS.items()}
        flags = {name: int(value) if isinstance(value, bool | float) else value for name, value in flags.items()}
        flags |= {"difficult": 1} if is_crowd(mark) else {}
        element = add_element(root, "object", {"name": selection.classes.name_of(row), **flags})
        # With a decimal point, which tells readers that these are coordinates and not pixels counted from 1.
        add_element(
            element, "bndbox", {name: repr(round(value, 6) + 0.0) for name, value in zip(CORNERS, corners, strict=True)}
        )
        if mark.score is not None:
            add_element(element, "score", mark.score)
        attributes = add_element(element, "attributes") if fields else element
        for key, value in fields.items():
            add_element(attributes, "attribute", {"name": key, "value": plain_text(value)})
        bundle.losses["marks' tags, colours, keypoints and other details"] += bool(
            mark.tag or mark.color or mark.keypoints or mark.strap
        )
    return root
