"""A CSV of boxes, one a row, as scripts and spreadsheets save it."""

import csv
import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from judging.canvas import Canvas, foreign_mark, number
from judging.errors import Refused
from judging.marks import Mark
from labeler.datasets.models import Image
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of
from labeler.exchange.spool import Spool

HEADER_WITHIN = 30  # lines
DELIMITERS = ",;\t|"
# Each column's names, in lower case with only letters and digits. The earlier name wins.
COLUMNS = {
    "image": "filename imagepath imagename imagefile image filepath file path img imgpath imgname photo imageid",
    "label": "label labelname classname class categoryname category name object classid categoryid",
    "score": "score confidence conf probability",
    "x0": "xmin x0 x1 left xtl bboxx x",
    "y0": "ymin y0 y1 top ytl bboxy y",
    "x1": "xmax x2 x1 right xbr",
    "y1": "ymax y2 y1 bottom ybr",
    "cx": "xcenter xcentre centerx centrex cx xc",
    "cy": "ycenter ycentre centery centrey cy yc",
    "w": "bboxwidth boxwidth bboxw boxw bw w width",
    "h": "bboxheight boxheight bboxh boxh bh h height",
    "split": "split subset set partition mluse",
    "width": "imagewidth imgwidth imgw width",
    "height": "imageheight imgheight imgh height",
}
LAYOUTS = (("x0", "y0", "x1", "y1"), ("cx", "cy", "w", "h"), ("x0", "y0", "w", "h"))
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")  # 1,234 and 1.234 mean either thing
Row = dict[str, str]


@dataclass
class Table:
    skipped: int  # the lines above the header
    delimiter: str
    header: list[str]
    columns: dict[str, str]  # from our name for each to the file's
    layout: tuple[str, ...]
    # What all of its coordinates show, since no single one does.
    decimal_marks: set[str] = field(default_factory=set)
    largest: float = 0

    @property
    def is_in_fractions(self) -> bool:
        return 0 < self.largest < 2


def recognises(document: Document) -> bool:
    if document.suffix not in (".csv", ".tsv", ".txt", ".tab"):
        return False
    return _find_table(document) is not None or (document.suffix != ".txt" and document.chosen)


def _find_table(document: Document) -> Table | None:
    lines = re.split(r"\r\n|\r|\n", document.text_start[:20_000])[:HEADER_WITHIN]
    for (skipped, line), delimiter in itertools.product(enumerate(lines), DELIMITERS):
        header = [name.strip() for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
        for layout in LAYOUTS if len(header) > 4 else ():
            free = {re.sub(r"\(.*?\)|[\W_]", "", name.casefold()): name for name in reversed(header)}
            columns = {
                ours: free.pop(found)
                for ours in ("image", *layout, "label", "score", "width", "height", "split")
                if (found := next((name for name in COLUMNS[ours].split() if name in free), None))
            }
            if columns.keys() >= {"image", *layout}:
                return Table(skipped, delimiter, header, columns, layout)
    return None


def read(document: Document) -> Iterator[Entry]:
    if (table := _find_table(document)) is None:
        raise Refused(
            "it has no header with an image's name and a box, such as `image,label,xmin,ymin,xmax,ymax` "
            "or `image,label,x,y,width,height`"
        )
    if repeated := [name for name in filter(None, table.header) if table.header.count(name) > 1]:
        raise Refused(f"line {table.skipped + 1}: the header has `{repeated[0]}` twice")
    if {"x3", "y3"} <= {name.casefold() for name in table.header}:
        raise Refused(f"line {table.skipped + 1}: it has more than two corners a row, and only upright boxes are read")
    if "label" not in table.columns:
        document.left_out["labels, since no column is named `label` or `class`"] = 1
    rows = Spool()
    for place, row in _rows(document, table):
        if name := row[table.columns["image"]]:
            rows.add(name.replace("\\", "/").replace("\0", "?"), (place, row))
            _learn(table, [row[table.columns[ours]] for ours in table.layout])
        else:
            document.refuse(place, "it names no image")
    if table.is_in_fractions:
        document.notes["coordinates read as fractions of the image"] = 1

    def marks(own: list[tuple[str, Row]], image: Image) -> list[Mark]:
        return marks_of(own, lambda row: _read_row(row, table, image))

    for name, own in rows:
        split = own[0][1][table.columns["split"]] if "split" in table.columns else ""
        yield Entry([name], functools.partial(marks, own), objects=len(own), split=split)


def _rows(document: Document, table: Table) -> Iterator[tuple[str, Row]]:
    lines = itertools.islice(document.lines(), table.skipped + 1, None)
    reader = csv.reader(lines, delimiter=table.delimiter, skipinitialspace=table.delimiter != "\t")
    try:
        for found in reader:
            place, cells = f"line {table.skipped + 1 + reader.line_num}", [cell.strip() for cell in found]
            if not any(cells) or cells == table.header or (cells[0].startswith("#") and not any(cells[1:])):
                continue
            row = dict(zip(table.header, [*cells, *[""] * len(table.header)], strict=False))
            if any(cells[len(table.header) :]):
                row[""] = f"it has {len(cells)} cells under {len(table.header)} headings; is a decimal comma unquoted?"
            else:
                row.pop("", None)
            yield place, row
    except csv.Error as error:
        raise Refused(f"line {table.skipped + 1 + reader.line_num}: {error}") from None


def _learn(table: Table, cells: list[str]) -> None:
    for cell in cells:
        if marks := re.findall("[.,]", cell):
            if not GROUPED.fullmatch(cell) and marks.count(marks[-1]) == 1:
                table.decimal_marks.add(marks[-1])
            cell = re.sub("[.,](?=.*[.,])", "", cell)
        try:
            table.largest = max(table.largest, abs(number(cell, "")))
        except Refused:
            continue  # it is reported with its row


def _value(cell: str, what: str, table: Table) -> float:
    cell = re.sub(r"[\s'’]|px$", "", cell).replace("−", "-")  # noqa: RUF001
    if grouped := GROUPED.fullmatch(cell):
        marks = table.decimal_marks or ({"."} if table.delimiter == "," and grouped[1] == "." else set())
        if len(marks) != 1:
            plain = cell.replace(grouped[1], "")
            raise Refused(f"{what} is {cell}, which could be {plain} or a decimal; write {plain} or {cell}0")
        cell = cell if grouped[1] in marks else cell.replace(grouped[1], "")
    return number(re.sub("[.,](?=.*[.,])", "", cell) if {".", ","} <= set(cell) else cell, what)


def _read_row(row: Row, table: Table, image: Image) -> Iterator[Mark]:
    if "" in row:
        raise Refused(row[""])
    cells = {ours: row[theirs] for ours, theirs in table.columns.items()}
    if not any(cells[ours] for ours in table.layout) and not cells.get("label"):
        return  # the row only says that the image has no objects
    size = (_value(cells[side], side, table) if cells.get(side) else 0 for side in ("width", "height"))
    canvas = Canvas.declared(next(size), next(size), image.size, image.orientation)
    a, b, c, d = (_value(cells[ours], table.columns[ours], table) for ours in table.layout)
    if table.is_in_fractions:
        a, b, c, d = canvas.pixels([a, b, c, d])
    if "cx" in table.layout:
        a, b = a - c / 2, b - d / 2
    score = cells.get("score") or None
    yield foreign_mark(
        "box",
        cells.get("label"),
        box=canvas.box([a, b, c, d]) if "x1" in table.layout else canvas.box_from_xywh([a, b, c, d]),
        score=number(score[:-1], "the score") / 100 if score and score.endswith("%") else score,
        extra={name: cell for name, cell in row.items() if cell and name not in table.columns.values()},
    )
