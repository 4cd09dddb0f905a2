"""What the values in PNG masks stand for: our JSON legends, a plain JSON table, or VOC's `labelmap.txt`."""

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from judging.canvas import number
from judging.errors import Refused
from labeler.exchange.formats.class_lists import class_list_for
from labeler.exchange.formats.table_columns import cells_of
from labeler.exchange.formats.text_lines import NUMBER
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.stages import Stage
from labeler.jobs.kinds import kinds_where
from labeler.jobs.models import Item

KIND = "mask-legend"
SHARED = (
    "legend.json",
    "labelmap.txt",
    "labelmap.json",
    "label_map.json",
    "id2label.json",
    "classes.json",
    "_classes.csv",
    "objectInfo150.txt",
    *(COLOUR_TABLES := ("class_dict.csv", "label_class_dict.csv", "label_colors.txt")),
)
BACKGROUND = re.compile(r"_*(background|bg|unlabell?ed|void|none)_*", re.IGNORECASE)


@dataclass(frozen=True)
class Legend:
    values: dict[int, dict[str, Any]] = field(default_factory=dict)  # each has a `label`, and may have more
    colours: dict[tuple[int, ...], int] = field(default_factory=dict)  # for masks in colour


def recognises(document: Document) -> bool:
    name = document.file_name.lower()
    is_shared = name in map(str.lower, SHARED) and (
        name != "_classes.csv" or document.text_start.lower().startswith("pixel")
    )
    return is_shared or document.keys.get("kind") == KIND


def check(document: Document) -> Callable[[], str]:
    count = len(read.__wrapped__(document).values)  # afresh, so that its notes are this file's
    return lambda: f"{count:,} values"


@functools.lru_cache(maxsize=8)  # every mask asks
def read(document: Document) -> Legend:
    if document.file_name.lower() in COLOUR_TABLES:
        return _from_colours(document)
    if document.file_name.lower() == "objectinfo150.txt":  # ADE20K's: a value, three figures, and its names
        found = (re.match(r"(\d{1,9})(?:\s+[\d.]+){3}\s+([^,\r\n]+)", line) for line in document.lines())
        return Legend({int(one[1]): {"label": one[2].strip()} for one in found if one})
    if document.suffix == ".txt":
        return _from_label_map(document)
    if document.suffix == ".csv":  # Roboflow's: `Pixel Value, Class`
        rows = (line.strip().partition(",") for line in document.lines())
        return Legend(
            {int(value): {"label": name.strip()} for value, _, name in rows if re.fullmatch(r"\d{1,9}", value)}
        )
    table = document.json()
    table = table.get("values") if isinstance(table, dict) and table.get("kind") == KIND else table
    pairs = enumerate(table) if isinstance(table, list) else table.items() if isinstance(table, dict) else [("", "")]
    values = {}
    for key, entry in pairs:
        value, meaning = (entry, key) if type(entry) is int else (key, entry)
        if not re.fullmatch(r"\d{1,10}", str(value)) or not isinstance(meaning, str | dict):
            raise Refused('a legend is a table from values to names, such as {"1": "cat"}')
        values[int(value)] = meaning if isinstance(meaning, dict) else {"label": meaning}
    return Legend(values)


def _named(name: str) -> dict[str, Any]:
    """In a list that may have its background anywhere."""
    return {"label": name, "is_ground": BACKGROUND.fullmatch(name) is not None}


def _from_colours(document: Document) -> Legend:
    """CamVid's: `name,r,g,b`, or `r g b name`. Masks that hold numbers count its lines from 0."""
    legend = Legend()
    for value, (name, colour) in enumerate(_colour_rows(document)):
        legend.values[value], legend.colours[colour] = _named(name), value
    legend.values[spare := len(legend.values)] = _named("background")
    legend.colours.setdefault((0, 0, 0), spare)
    return legend


def _colour_rows(document: Document) -> Iterator[tuple[str, tuple[int, ...]]]:
    delimiter = " " if document.suffix == ".txt" else max(",;\t|", key=document.text_start.count)
    order: list[str] = []
    for line in document.lines():
        cells = [cell for cell in cells_of(" ".join(line.split()) if delimiter == " " else line, delimiter) if cell]
        values = [round(number(cell, "a colour")) for cell in cells if NUMBER.fullmatch(cell)][:3]
        words = [cell for cell in cells if not NUMBER.fullmatch(cell)]
        if sorted(
            initials := [word[0].lower() for word in words if re.fullmatch("(?i)r(ed)?|g(reen)?|b(lue)?", word)]
        ) == ["b", "g", "r"]:
            order = initials
        elif len(values) == 3 and words:
            yield " ".join(words), tuple(values[order.index(one)] for one in "rgb") if order else tuple(values)
        elif values and order:
            raise Refused(f"the line {line.strip()!r:.60} is not a name and a colour's three numbers")


def _from_label_map(document: Document) -> Legend:
    """Lines of `name:r,g,b::`, numbered from 0."""
    legend = Legend()
    lines = [line.strip() for line in document.lines() if line.strip() and not line.startswith("#")]
    for value, line in enumerate(lines):
        name, _, rest = line.partition(":")
        is_background = BACKGROUND.fullmatch(name) is not None
        if not is_background:
            legend.values[value] = {"label": name}
        if colour := re.match(r"(\d+),(\d+),(\d+)", rest.replace(" ", "")):
            legend.colours[tuple(map(int, colour.groups()))] = 0 if is_background else value or len(lines)
    if 0 in legend.values:  # 0 is the background here, so a first class with a colour moves to the end
        legend.values[len(lines)] = legend.values.pop(0)
    return legend


def legend_for(mask: Document, *, of_classes: bool) -> Legend:
    """The mask's own. Only a mask of classes may share one: the nearest above it, or the project's only one."""
    folders = ["/".join([*mask.name.split("/")[:depth], ""]) for depth in range(mask.name.count("/"), -1, -1)]
    names = [f"{mask.name[:-4]}.legend.json", *(folder + name for folder in folders for name in SHARED if of_classes)]
    found = {item.name: item for item in mask.job.items.filter(name__in=names, stage=Stage.LEGEND)}
    if item := next((found[name] for name in names if name in found), None):
        if item.state != Item.State.DONE:
            raise Refused(f"its legend, {item.name}, was refused")
        return read(Document.of(item))
    if not of_classes:
        return Legend()
    imports = mask.job.project.jobs.filter(kind__in=kinds_where(lambda kind: kind.adds_images)).exclude(pk=mask.job.pk)
    earlier = Item.objects.filter(job__in=imports, name__in=SHARED, state=Item.State.DONE, stage=Stage.LEGEND)
    if len(only := {item.payload["sha256"]: item for item in earlier}) == 1:
        [item] = only.values()
        mask.notes[f"named by the {item.name} of an earlier import"] = 1
        return read(Document.of(item))
    classes = class_list_for(mask) if mask.others(Stage.CONTEXT, "classes") else None
    if classes and any(BACKGROUND.fullmatch(name) for name in classes.names.values()):  # so it is a list for masks
        return Legend({value: _named(name) for value, name in classes.names.items()})
    return Legend()
