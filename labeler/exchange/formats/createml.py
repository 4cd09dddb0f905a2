"""Apple's Create ML: a list of images, whose boxes are given by their centres."""

import functools
from collections.abc import Iterator
from typing import Any

from judging.errors import Refused
from judging.marks import Mark
from labeler.datasets.models import Image
from labeler.exchange.formats.shapes import Units, box_mark, corners_of, layout_of
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, listed, marks_of, numbered

Json = dict[str, Any]
NAMES, LISTS = ("image", "imagefilename", "imageFilename"), ("annotations", "annotation")


def recognises(document: Document) -> bool:
    row = document.first_row
    objects = [row[key] for key in LISTS if isinstance(row.get(key), list)]
    is_named = any(isinstance(row.get(key), str) for key in NAMES)
    return is_named and bool(objects) and ('"coordinates"' in document.text_start or (len(row) < 4 and not objects[0]))


def read(document: Document) -> Iterator[Entry]:
    units = Units(document)
    for _, row in document.rows():
        units.see([_values(one) for key in LISTS if isinstance(row.get(key), list) for one in row[key]])
    for place, row in document.rows():
        if name := next((row[key] for key in NAMES if isinstance(row.get(key), str)), None):
            fields = {key: value for key, value in row.items() if key not in (*NAMES, *LISTS)}
            yield Entry([name], functools.partial(_marks, row, units), fields=fields)
        else:
            document.refuse(place, "it has no `image`")


def _values(entry: Any) -> list[Any]:
    box = entry.get("coordinates") if isinstance(entry, dict) else None
    return [box.get(name) for name in ("x", "y", "width", "height")] if isinstance(box, dict) else []


def _marks(row: Json, units: Units, image: Image) -> list[Mark]:
    def convert(entry: Json) -> list[Mark]:
        if not (values := _values(entry)):
            raise Refused("it has no `coordinates`")
        extra = {key: value for key, value in entry.items() if key not in ("label", "coordinates", "confidence")}
        extra |= {key: value for key, value in entry["coordinates"].items() if key not in ("x", "y", "width", "height")}
        corners = corners_of(values, layout_of(units.document, "cxcywh"))
        return [
            box_mark(
                entry.get("label"),
                corners,
                units.canvas(image),
                units.document,
                extra=extra,
                score=entry.get("confidence"),
            )
        ]

    return marks_of(numbered("object", [entry for key in LISTS for entry in listed(row, key)]), convert)
