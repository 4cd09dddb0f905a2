"""SA-1B: a JSON file an image, whose masks are COCO's objects with no category."""

from collections.abc import Iterator

from judging.marks import Mark
from labeler.datasets.models import Image
from labeler.exchange.formats.coco_objects import CocoUnits, read_object
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, listed, marks_of, numbered
from labeler.exchange.imports.find_files import subject_of


def recognises(document: Document) -> bool:
    image = document.keys.get("image")
    return isinstance(image, dict) and "file_name" in image and isinstance(document.keys.get("annotations"), list)


def read(document: Document) -> Iterator[Entry]:
    data, units = document.json(), CocoUnits(document)
    described, objects = data["image"], listed(data, "annotations")
    for entry in objects:
        units.see(entry)

    def marks(image: Image) -> list[Mark]:
        canvases = units.canvases(image, described.get("width"), described.get("height"))
        return marks_of(numbered("annotation", objects), lambda entry: [read_object(entry, None, canvases)])

    fields = {
        name: value for name, value in described.items() if name not in ("image_id", "file_name", "width", "height")
    }
    yield Entry([subject_of(document.file_name), str(described["file_name"])], marks, is_sidecar=True, fields=fields)
