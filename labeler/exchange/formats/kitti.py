"""KITTI's labels: a text file an image, with a line for each object's name, box and place in three dimensions."""

from collections.abc import Iterator
from typing import Any

from judging.canvas import Canvas, foreign_mark, numbers
from judging.errors import Refused
from judging.marks import Mark
from labeler.datasets.models import Image
from labeler.exchange.formats.shapes import Units
from labeler.exchange.formats.text_lines import are_numbers, fields_of, first_lines, placed_lines
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of
from labeler.exchange.imports.find_files import subject_of

IGNORED = "DontCare"  # a region of objects that nobody labelled, which is what COCO's crowds are for


def recognises(document: Document) -> bool:
    rows = map(fields_of, first_lines(document, 1))
    return any(
        len(row) in (15, 16) and are_numbers(row[1:]) and not are_numbers(row[:1]) and _is_level(row[2]) for row in rows
    )


def _is_level(occluded: str) -> bool:
    return occluded.partition(".")[0] in ("-1", "0", "1", "2", "3") and not occluded.partition(".")[2].strip("0")


def read(document: Document) -> Iterator[Entry]:
    rows = [(place, fields_of(line)) for place, line in placed_lines(document)]
    units = Units(document, [fields[4:8] for _, fields in rows])

    def marks(image: Image) -> list[Mark]:
        return marks_of(rows, lambda fields: [_read_line(fields, units.canvas(image))])

    yield Entry([subject_of(document.file_name)], marks, is_sidecar=True)


def _read_line(fields: list[str], canvas: Canvas) -> Mark:
    if len(fields) not in (15, 16):
        raise Refused(f"it has {len(fields)} fields, and KITTI has 15, or 16 with a score")
    label, values = fields[0], numbers(fields[1:], len(fields) - 1, "an object")
    extra: dict[str, Any] = {"truncated": values[0], "occluded": int(values[1]), "alpha": values[2]}
    extra |= {"dimensions": values[7:10], "location": values[10:13], "rotation_y": values[13]}
    given = {name: value for name, value in extra.items() if (any(value) if isinstance(value, list) else value)}
    score = values[14] if values[14:] else None
    return foreign_mark(
        "box", label, box=canvas.box(values[3:7]), score=score, extra={"iscrowd": 1} if label == IGNORED else given
    )
