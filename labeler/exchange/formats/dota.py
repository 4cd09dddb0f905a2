"""DOTA: a text file an image, with a line an object: four corners in pixels, a name and its difficulty."""

from collections.abc import Iterator

from judging import geometry
from judging.canvas import Canvas, numbers
from judging.errors import Refused
from judging.marks import Mark
from labeler.datasets.models import Image
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Selection
from labeler.exchange.exports.write_pictures import free_stem
from labeler.exchange.formats.shapes import Units, quad_mark
from labeler.exchange.formats.text_lines import are_numbers, fields_of, first_lines, placed_lines
from labeler.exchange.formats.written_shapes import four_corners, note_losses, plain_number
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of
from labeler.exchange.imports.find_files import subject_of
from labeler.exchange.spool import Spool

HEADERS = ("imagesource:", "gsd:")


def recognises(document: Document) -> bool:
    for line in first_lines(document, 1):
        fields = _fields(line)
        return line.startswith(HEADERS) or (
            len(fields) > 8 and are_numbers(fields[:8]) and not are_numbers(fields[8:9])
        )
    return False


def _fields(line: str) -> list[str]:
    """Text detection sets write the same with commas, and their last field may hold spaces."""
    return commas if len(commas := line.split(",", 8)) == 9 and are_numbers(commas[:8]) else fields_of(line)


def read(document: Document) -> Iterator[Entry]:
    lines = placed_lines(document)
    headers = dict(line.split(":", 1) for _, line in lines if line.startswith(HEADERS))
    rows = [(place, _fields(line)) for place, line in lines if not line.startswith(HEADERS)]
    units = Units(document, [fields[:8] for _, fields in rows])

    def marks(image: Image) -> list[Mark]:
        return marks_of(rows, lambda fields: [_read_line(fields, units.canvas(image))])

    yield Entry([subject_of(document.file_name)], marks, is_sidecar=True, fields=headers)


def _read_line(fields: list[str], canvas: Canvas) -> Mark:
    if not (words := fields[8:]):
        raise Refused("it needs eight numbers and then a name")
    difficult = int(words.pop()) if len(words) > 1 and words[-1] in ("0", "1", "2") else 0
    extra = {"difficult": difficult} if difficult else {}
    return quad_mark(" ".join(words), numbers(fields[:8], 8, "its corners"), canvas, extra=extra)


def write(selection: Selection, bundle: Bundle) -> None:
    taken = Spool()
    for chosen in selection:
        lines = []
        for row, mark in chosen:
            if corners := four_corners(mark, chosen.image.size, bundle.losses):
                name = selection.classes.name_of(row)
                bundle.losses["spaces in labels, written as hyphens"] += len(name.split()) > 1
                note_losses(mark, bundle.losses, kept={"difficult"})
                values = [
                    plain_number(v) for at in geometry.fractions_to_pixels(corners, chosen.image.size) for v in at
                ]
                difficult = mark.extra.get("difficult") if mark.extra.get("difficult") in (1, 2) else 0
                lines.append(f"{' '.join(values)} {'-'.join(name.split())} {difficult:d}\n")
        part = f"{chosen.split or 'train'}/" if selection.is_split else ""
        stem, suffix = free_stem(chosen.image, taken, is_flat=True)
        bundle.write(f"{part}labelTxt/{stem}.txt", "".join(lines).encode())
        if selection.options.images:
            bundle.write_image(f"{part}images/{stem}{suffix}", chosen.image)
