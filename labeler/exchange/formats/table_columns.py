"""Finds a CSV's header, and which of its columns is which."""

import csv
import itertools
import re
from dataclasses import dataclass, field

from labeler.exchange.formats.text_lines import NUMBER
from labeler.exchange.imports.documents import Document

HEADER_WITHIN = 30  # lines
DELIMITERS = ",;\t|"
# Each column's names, in lower case with only letters and digits. The earlier name wins.
COLUMNS = {
    "image": "filename imagepath imagename imagefile image filepath file path img imgpath imgname photo imageid fname",
    "label": "label labelname classname class categoryname category name object classid categoryid",
    "score": "score confidence conf probability",
    "xmin": "xmin x0 x1 left xtl bboxx x",
    "ymin": "ymin y0 y1 top ytl bboxy y",
    "xmax": "xmax x2 x1 right xbr",
    "ymax": "ymax y2 y1 bottom ybr",
    "cx": "xcenter xcentre centerx centrex cx xc",
    "cy": "ycenter ycentre centery centrey cy yc",
    "w": "bboxwidth boxwidth bboxw boxw bw w width",
    "h": "bboxheight boxheight bboxh boxh bh h height",
    "bbox": "bbox box boundingbox",
    "split": "split subset set partition mluse",
    "width": "imagewidth imgwidth imgw imagew width",
    "height": "imageheight imgheight imgh imageh height",
}
LAYOUTS = {
    ("xmin", "ymin", "xmax", "ymax"): "xyxy",
    ("cx", "cy", "w", "h"): "cxcywh",
    ("xmin", "ymin", "w", "h"): "xywh",
    ("bbox",): "xywh",
}
OPTIONAL = ("label", "score", "split")


@dataclass
class Table:
    skipped: int  # the lines above the header. It is -1 if there is no header, and the columns go by number.
    delimiter: str
    header: list[str]
    columns: dict[str, str]  # from our name for each to the file's
    layout: tuple[str, ...]  # empty in a table of whole-image labels
    sample: list[dict[str, str]]  # its first rows
    decimal_marks: set[str] = field(default_factory=set)  # what all of its coordinates show, since no single one does

    def other_columns(self, *, of_numbers: bool) -> list[str]:
        cells = {name: [row[name] for row in self.sample if row.get(name)] for name in self.header if name}
        kinds = {name: all(NUMBER.fullmatch(cell) for cell in own) for name, own in cells.items() if own}
        return [name for name, kind in kinds.items() if kind == of_numbers and name not in self.columns.values()]


def find_table(document: Document) -> Table | None:
    lines, told = re.split(r"\r\n|\r|\n", document.text_start[:20_000]), document.options.named_columns
    is_numbered = bool(told) and all(theirs.isdecimal() for theirs in told.values())
    for layouts in (LAYOUTS, [()]):
        for (skipped, line), delimiter in itertools.product(enumerate(lines[:HEADER_WITHIN]), DELIMITERS):
            header = cells_of(line, delimiter)
            if is_numbered:
                header, skipped = list(map(str, range(1, len(header) + 1))), skipped - 1
            for layout in layouts if len(header) > 1 else ():
                columns = _match(header, layout, told)
                if columns.keys() >= {"image", *(layout or ["label"])}:
                    rows = (cells_of(row, delimiter) for row in lines[skipped + 1 : skipped + 50])
                    table = Table(
                        skipped,
                        delimiter,
                        header,
                        columns,
                        layout,
                        [dict(zip(header, row, strict=False)) for row in rows],
                    )
                    if layout or _has_only_labels(table):
                        return table
    return None


def cells_of(line: str, delimiter: str) -> list[str]:
    try:
        return [name.strip() for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
    except csv.Error:
        return []


def _match(header: list[str], layout: tuple[str, ...], told: dict[str, str]) -> dict[str, str]:
    """By the import's options, then by whole names, and then by endings, as in `bbx_xtl`."""
    plain = {name: re.sub(r"\(.*?\)|[\W_]", "", name.casefold()) for name in header}
    given = {ours: name for ours, theirs in told.items() for name in header if name.casefold() == theirs.casefold()}
    columns = {ours: name for ours, name in given.items() if ours in ("image", *layout, *OPTIONAL)}
    # An image's size first by its plain names, so that `img_w` is never a box's width.
    sizes = {
        side: [name for name in header if plain[name] in COLUMNS[side].split()[:-1]] for side in ("width", "height")
    }
    columns |= {side: found[0] for side, found in sizes.items() if found and found[0] not in given.values()}
    endings = {name: re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z][a-z]{2})", name)[1:] for name in header}
    for is_whole in (True, False) if layout else (True,):
        for ours in ("image", *layout, *OPTIONAL, *(("width", "height") if is_whole else ())):
            free = [name for name in header if name not in columns.values() and name not in given.values()]
            for usual in COLUMNS[ours].split() if ours not in columns.keys() | told.keys() else ():
                ends = [name for name in free if usual in ("".join(endings[name][at:]).casefold() for at in range(3))]
                found = [name for name in free if plain[name] == usual][:1] if is_whole else ends
                if len(found) == 1 and (is_whole or usual not in ("name", "set")):
                    columns[ours] = found[0]
                    break
    return columns


def _has_only_labels(table: Table) -> bool:
    """Or its places would be lost, in columns whose names are not known."""
    others = [cell for row in table.sample for name, cell in row.items() if name != table.columns["image"]]
    has_lists = any(len(NUMBER.findall(cell)) > 3 and not re.search("[A-Za-z:]", cell) for cell in others)
    return (
        len(table.other_columns(of_numbers=True)) < 2
        and not has_lists
        and not any(cell.startswith(("[", "{")) for cell in others)
    )
