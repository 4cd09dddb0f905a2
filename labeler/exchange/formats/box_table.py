"""A CSV of boxes or of whole-image labels, one a row, as scripts and spreadsheets save it."""

import csv
import functools
import io
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from judging.canvas import foreign_fields, foreign_mark, number
from judging.errors import Refused
from judging.marks import Mark
from labeler.datasets.models import Image
from labeler.exchange.exports.bundle import Bundle, to_json
from labeler.exchange.exports.selection import Selection
from labeler.exchange.formats import open_images, shapes
from labeler.exchange.formats.rows import fields_in
from labeler.exchange.formats.table_columns import DELIMITERS, LAYOUTS, Table, cells_of, find_table
from labeler.exchange.formats.written_shapes import in_pixels, plain_number, upright_box
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of
from labeler.exchange.spool import Spool

GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")  # 1,234 and 1.234 mean either thing
FORMULA = re.compile(r"'*[\s]*[=+\-@＝＋－＠]")  # noqa: RUF001 - a spreadsheet would run it, unless a quote comes first
WRITTEN = (
    "image",
    "label",
    "xmin",
    "ymin",
    "xmax",
    "ymax",
    "rotation",
    "score",
    "image_width",
    "image_height",
    "split",
    "shape",
    "fields",
)
Row = dict[str, str]


def recognises(document: Document) -> bool:
    if document.suffix not in (".csv", ".tsv", ".txt", ".tab"):
        return False
    return find_table(document) is not None or (document.suffix != ".txt" and document.chosen)


def advice(document: Document) -> str:
    """For a table whose columns are not known."""
    first = "".join(document.text_start.strip()[:2000].splitlines()[:1])
    cells = ", ".join(f"`{cell:.30}`" for cell in cells_of(first, max(DELIMITERS, key=first.count))[:20])
    return (
        f"its first line has {cells}. It has no header with an image's name and a box or a label that Truemark knows; "
        "name them, or number them from 1, like --columns image=A,label=B,xmin=C,ymin=D,xmax=E,ymax=F"
    )


def read(document: Document) -> Iterator[Entry]:
    if (table := find_table(document)) is None:
        raise Refused(advice(document))
    _check_columns(table, document)
    rows, units, name_of = Spool(), shapes.Units(document), open_images.namer(document)
    for place, row in _rows(document, table):
        if name := _text(row[table.columns["image"]]):
            rows.add(name.replace("\\", "/").replace("\0", "?"), (place, row))
            units.see(_learn(table, _places(row, table)))
        else:
            document.refuse(place, "it names no image")
    units.has_decimals = units.largest > 0  # a table of only 0 and 1 is of whole images

    def marks(own: list[tuple[str, Row]], image: Image) -> list[Mark]:
        return marks_of(own, lambda row: _read_row(row, table, units, name_of, image))

    for name, own in rows:
        split = own[0][1][table.columns["split"]] if "split" in table.columns else ""
        yield Entry([name], functools.partial(marks, own), objects=len(own), split=split, gives_way=not table.layout)


def _check_columns(table: Table, document: Document) -> None:
    line, told = f"line {table.skipped + 1}", document.options.named_columns
    if repeated := [name for name in filter(None, table.header) if table.header.count(name) > 1]:
        raise Refused(f"{line}: the header has `{repeated[0]}` twice")
    if {"x3", "y3"} <= {name.casefold() for name in table.header}:
        raise Refused(f"{line}: it has more than two corners a row, and only boxes are read")
    if missing := [theirs for ours, theirs in told.items() if ours not in table.columns and theirs != "none"]:
        raise Refused(f"{line}: `{missing[0]}` is no column that can be used, among {', '.join(table.header):.300}")
    texts = [] if "label" in table.columns.keys() | told.keys() else table.other_columns(of_numbers=False)
    if len(texts) > 1:
        raise Refused(
            f"{line}: any of {', '.join(texts):.200} could be the label; choose with --columns label=NAME or label=none"
        )
    if texts:
        table.columns["label"] = texts[0]
    if "label" not in table.columns:
        document.left_out["labels, since no column is named `label` or `class`; name one with --columns"] = 1
    read_as = ", ".join(f"{ours}={theirs:.30}" for ours, theirs in table.columns.items() if ours != theirs.casefold())
    if read_as:
        document.notes[f"columns read as {read_as}; --columns names others"] = 1


def _places(row: Row, table: Table) -> list[str]:
    cells = [row[table.columns[ours]] for ours in table.layout]
    return re.findall(r"[^\s,;()\[\]]+", cells[0]) if len(cells) == 1 else cells


def _text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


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


def _learn(table: Table, cells: list[str]) -> list[str]:
    """Notes their decimal marks, and returns them without grouping marks."""
    for cell in cells:
        marks = re.findall("[.,]", cell)
        if marks and not GROUPED.fullmatch(cell) and marks.count(marks[-1]) == 1:
            table.decimal_marks.add(marks[-1])
    return [re.sub("[.,](?=.*[.,])", "", cell) for cell in cells]


def _value(cell: str, what: str, table: Table) -> float:
    cell = re.sub(r"[\s'’]|px$", "", cell).replace("−", "-")  # noqa: RUF001
    if grouped := GROUPED.fullmatch(cell):
        marks = table.decimal_marks or ({"."} if table.delimiter == "," and grouped[1] == "." else set())
        if len(marks) != 1:
            plain = cell.replace(grouped[1], "")
            raise Refused(f"{what} is {cell}, which could be {plain} or a decimal; write {plain} or {cell}0")
        cell = cell if grouped[1] in marks else cell.replace(grouped[1], "")
    return number(re.sub("[.,](?=.*[.,])", "", cell) if {".", ","} <= set(cell) else cell, what)


def _read_row(
    row: Row, table: Table, units: shapes.Units, name_of: Callable[[str], str], image: Image
) -> Iterator[Mark]:
    if "" in row:
        raise Refused(row[""])
    cells, places, document = (
        {ours: row[theirs] for ours, theirs in table.columns.items()},
        _places(row, table),
        units.document,
    )
    if not any(places) and not cells.get("label"):
        return  # the row only says that the image has no objects
    label, score = name_of(_text(cells.get("label", ""))), cells.get("score") or None
    extra: dict[str, Any] = {name: cell for name, cell in row.items() if cell and name not in table.columns.values()}
    is_note = extra.pop("shape") == "note" if extra.get("shape") in ("note", "box") else not table.layout
    if own := fields_in(extra):
        extra = {name: cell for name, cell in extra.items() if name != "fields"} | own
    for name in [name for name in extra if re.sub(r"[\W_]", "", name.casefold()) in ("isgroupof", "iscrowd")]:
        if re.fullmatch(r"(?i)1([.,]0*)?|true|yes", str(extra.pop(name))):
            extra["iscrowd"] = 1
    details: dict[str, Any] = {
        "extra": extra,
        "score": number(score[:-1], "the score") / 100 if score and score.endswith("%") else score,
    }
    if is_note and score and open_images.ID.fullmatch(cells["label"]) and not number(score, "the score"):
        document.left_out["Open Images' labels that say what an image does not show"] += 1
    elif is_note:
        yield foreign_mark("note", label, **details)
    else:
        size = (_value(cells[side], side, table) if cells.get(side) else 0 for side in ("width", "height"))
        canvas = units.canvas(image, next(size), next(size))
        names = [table.columns[ours] for ours in table.layout] * 4
        values = [_value(cell, name, table) for cell, name in zip(places, names, strict=False)]
        is_plain = (
            len(table.layout) == 1 or table.columns[table.layout[0]].casefold() == "x"
        )  # a corner, or the centre?
        layout = shapes.layout_of(document, LAYOUTS[table.layout]) if is_plain else LAYOUTS[table.layout]
        yield shapes.box_mark(label, shapes.corners_of(values, layout), canvas, document, **details)


def write(selection: Selection, bundle: Bundle) -> None:
    with bundle.open("annotations.csv") as file, io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
        table = csv.DictWriter(text, WRITTEN)
        table.writeheader()
        for chosen in selection:
            size = chosen.image.size
            about = {
                "image": _guarded(chosen.name),
                "image_width": size.width,
                "image_height": size.height,
                "split": chosen.split,
            }
            rows = [
                cells | {"label": _guarded(mark.label or "")}
                for mark in chosen.marks
                if (cells := _cells(mark, chosen.image, bundle))
            ]
            table.writerows(about | row for row in rows or [{}])
            bundle.losses["inventories' scene fields"] += chosen.has_scene_fields
            if selection.options.images:
                bundle.write_image(f"images/{chosen.name}", chosen.image)


def _guarded(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def _cells(mark: Mark, image: Image, bundle: Bundle) -> dict[str, Any]:
    cells: dict[str, Any] = {
        "shape": "note",
        "score": mark.score,
        "fields": to_json(foreign_fields(mark)).decode() if mark.extra else "",
    }
    bundle.losses["marks' tags, colours, keypoints and other details"] += bool(
        mark.tag or mark.color or mark.keypoints or mark.strap
    )
    if mark.shape == "note":
        return cells
    if mark.shape == "rotated":
        corners, degrees = shapes.box_and_angle(mark, image.size)
        cells["rotation"] = plain_number(degrees)
    elif box := upright_box(mark, bundle.losses):
        corners = in_pixels(box, image.size)
    else:
        return {}
    return cells | {"shape": "box"} | dict(zip(WRITTEN[2:6], map(plain_number, corners), strict=True))
