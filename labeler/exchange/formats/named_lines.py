"""A text file an image whose lines start with a class's name, as OIDv4 ToolKit and mAP scripts write them."""

from collections.abc import Iterator

from judging.canvas import Canvas, foreign_mark, numbers
from judging.errors import Refused
from judging.marks import Mark
from judging.pictures import SUFFIXES
from labeler.datasets.models import Image
from labeler.exchange.formats.shapes import Units, corners_of, layout_of
from labeler.exchange.formats.text_lines import are_numbers, fields_of, first_lines, placed_lines
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of
from labeler.exchange.imports.find_files import subject_of

Line = tuple[str, list[str], bool]  # its name, its numbers, and whether it is marked as difficult


def recognises(document: Document) -> bool:
    for name, values, _ in map(_parse, first_lines(document, 1)):
        is_name = (
            name and not name.endswith(":") and not any(word.lower().endswith(tuple(SUFFIXES)) for word in name.split())
        )
        return bool(is_name) and len(values) >= 4
    return False


def _parse(line: str) -> Line:
    fields = fields_of(line)
    if len(commas := [field.strip() for field in line.split(",")]) > 4 and are_numbers(commas[1:]):
        fields = commas
    is_difficult = fields[-1] == "difficult"
    words, values = fields[: len(fields) - is_difficult], list[str]()
    while words and are_numbers(words[-1:]):
        values.insert(0, words.pop())
    return " ".join(words), values, is_difficult


def read(document: Document) -> Iterator[Entry]:
    lines = [(place, _parse(line)) for place, line in placed_lines(document)]
    units = Units(document, [values[-4:] for _, (_, values, _) in lines])

    def marks(image: Image) -> list[Mark]:
        return marks_of(lines, lambda line: [_read_line(line, units.canvas(image), document)])

    yield Entry([subject_of(document.file_name)], marks, is_sidecar=True)


def _read_line(line: Line, canvas: Canvas, document: Document) -> Mark:
    name, texts, is_difficult = line
    values, extra, score = numbers(texts, len(texts), "it"), {"difficult": 1} if is_difficult else {}, None
    if not name or len(values) < 4 or (len(values) > 5 and len(values) % 2):
        raise Refused("it needs a name and then a box's four numbers, perhaps with a score, or a polygon's pairs")
    if len(values) > 5:
        return foreign_mark(
            "polygon", name, points=canvas.points(list(zip(values[::2], values[1::2], strict=True))), extra=extra
        )
    if len(values) == 5:
        if texts[0].isdecimal() and values[-1] > 1:  # as in "zone 2"
            name, values = f"{name} {texts[0]}", values[1:]
            document.notes["a whole number before the box read as part of its name"] += 1
        else:
            is_first = values[-1] > 1
            score = values.pop(0 if is_first else -1)
            document.notes[f"the {'first' if is_first else 'last'} of five numbers read as a score"] += 1
    layout = layout_of(document, "cxcywh" if canvas.in_fractions else "xyxy")  # in fractions it is YOLO with names
    return foreign_mark("box", name, box=canvas.box(corners_of(values, layout)), score=score, extra=extra)
