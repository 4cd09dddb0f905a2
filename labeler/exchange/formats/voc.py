"""Pascal VOC: an XML file an image."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from judging.canvas import Canvas, foreign_mark, number
from judging.marks import Mark
from labeler.datasets.models import Image
from labeler.exchange.formats.xml_text import children, root_tag, text_of
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of, numbered
from labeler.exchange.imports.find_files import subject_of

CORNERS = ("xmin", "ymin", "xmax", "ymax")
DEFAULTS = {"pose": "Unspecified", "truncated": "0", "difficult": "0", "occluded": "0"}


def recognises(document: Document) -> bool:
    return root_tag(document) == "annotation"


def read(document: Document) -> Iterator[Entry]:
    document.require_small()
    root = Element("annotation")
    root.extend(list(children(document)))

    def marks(image: Image) -> list[Mark]:
        size = text_of(root, "size/width"), text_of(root, "size/height")
        canvas = Canvas.declared(*size, image.size, image.orientation)
        return marks_of(numbered("object", root.findall("object")), lambda found: _read_object(found, canvas))

    # `filename` is often left as it was when the files were renamed.
    names = [subject_of(document.file_name), text_of(root, "filename")]
    yield Entry(list(filter(None, names)), marks, is_sidecar=True)


def _read_object(element: Element, canvas: Canvas, part_of: str = "") -> Iterator[Mark]:
    label = text_of(element, "name")
    extra: dict[str, Any] = {"part_of": part_of} if part_of else {}
    for child in element:
        text = (child.text or "").strip()
        if child.tag not in ("name", "score", "confidence") and text not in ("", DEFAULTS.get(child.tag)):
            extra[child.tag] = int(text) if text in ("0", "1") else text
    extra |= {text_of(one, "name"): text_of(one, "value") for one in element.findall("attributes/attribute")}
    extra |= {action.tag: (action.text or "").strip() == "1" for action in element.findall("actions/*")}
    details: dict[str, Any] = {
        "extra": extra,
        "score": text_of(element, "score") or text_of(element, "confidence") or None,
    }
    if values := [value.text for value in element.findall("polygon//*") if value.tag[0] in "xy"]:
        outline = canvas.points(list(zip(values[::2], values[1::2], strict=False)))
        yield foreign_mark("polygon", label, points=outline, **details)
    else:
        yield foreign_mark("box", label, box=canvas.box(_corners(element)), **details)
    for part in element.findall("part"):
        yield from _read_object(part, canvas, label)


def _corners(element: Element) -> list[float]:
    """VOC counts whole pixels from 1 and includes the last. Tools that write decimals mean plain coordinates."""
    texts = [text_of(element, f"bndbox/{name}") for name in CORNERS]
    x0, y0, x1, y1 = (number(text, name) for text, name in zip(texts, CORNERS, strict=True))
    is_counted = all(text.isdecimal() for text in texts) and x0 <= x1 and y0 <= y1
    return [x0 - is_counted, y0 - is_counted, x1, y1]
