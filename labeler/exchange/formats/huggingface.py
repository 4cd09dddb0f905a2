"""Hugging Face's image folders and their Parquet: a row an image, with its `objects` or its `label`."""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from typing import Any

import yaml

from judging import geometry
from judging.canvas import foreign_mark
from judging.errors import Refused
from judging.json_text import parse_json
from judging.marks import Mark
from labeler.datasets.labels import add_labels
from labeler.datasets.models import Image
from labeler.exchange.exports.bundle import Bundle, to_json
from labeler.exchange.exports.selection import Chosen, Selection
from labeler.exchange.exports.write_pictures import free_stem
from labeler.exchange.formats import rows
from labeler.exchange.formats.class_lists import class_list_for
from labeler.exchange.formats.coco_objects import CocoUnits, is_crowd, read_object
from labeler.exchange.formats.shapes import layout_of
from labeler.exchange.formats.written_shapes import note_losses, upright_box
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of, numbered
from labeler.exchange.spool import Spool

Row = dict[str, Any]
CLASS_KEYS = ("category_name", "label", "labels", "category", "categories", "class", "classes", "category_id", "name")
BOX_KEYS = ("bbox", "bboxes", "boxes", "box")
WHOLE_KEYS = ("label", "labels", "class")
OWN_COLUMNS = {"file_name", "image", "width", "height", "objects", "split", "fields", *WHOLE_KEYS}


def recognises(document: Document) -> bool:
    row = document.first_row
    has_picture = isinstance(row.get("image"), dict) and "bytes" in row["image"]
    is_metadata = document.file_name.casefold().startswith("metadata.") and "file_name" in row
    return is_metadata or has_picture or (not document.keys and row.keys() >= {"file_name", "objects"})


def read(document: Document) -> Iterator[Entry]:
    units, names = CocoUnits(document), _class_names(document)
    for _, row in itertools.islice(document.rows(), 1000):
        with contextlib.suppress(Refused):
            for entry in _objects(row):
                units.see(entry)
    document.problems.clear()  # they are met again
    if not document.options.dry_run:
        add_labels(document.job.project, names.values())
    for place, row in document.rows():
        try:
            name, picture = rows.image_in(row, document)
            objects = _objects(row)
        except Refused as cause:
            document.refuse(place, str(cause))
            continue
        fields = {
            key: value
            for key, value in row.items()
            if key not in OWN_COLUMNS and isinstance(value, str | int | float | list)
        }
        if unread := fields.keys() & set(BOX_KEYS):
            document.left_out[f"boxes in `{min(unread)}`, which is kept as a field; they are read under `objects`"] += 1
        marks = functools.partial(_marks, row, objects, names, units)
        yield Entry(
            [name],
            marks,
            picture=picture,
            objects=len(objects),
            split=str(row.get("split") or ""),
            fields=fields | rows.fields_in(row),
        )


def _class_names(document: Document) -> dict[int, str]:
    """Parquet lists them among its features. Beside JSON Lines there may be a list of classes."""
    if document.is_parquet:
        import pyarrow.parquet  # slow to load

        with document.open() as file:
            described = (pyarrow.parquet.read_schema(file).metadata or {}).get(b"huggingface", b"{}")
        if found := _names_in(parse_json(described.decode(errors="replace"))):
            return dict(enumerate(map(str, found)))
    classes = class_list_for(document)
    return classes.names if classes else {}


def _names_in(feature: Any, key: str = "") -> list[Any]:
    if isinstance(feature, dict) and isinstance(feature.get("names"), list):
        return list(feature["names"]) if key in CLASS_KEYS else []
    parts = (
        feature.items()
        if isinstance(feature, dict)
        else (("feature", one) for one in feature)
        if isinstance(feature, list)
        else ()
    )
    return next(filter(None, (_names_in(one, key if name == "feature" else name) for name, one in parts)), [])


def _objects(row: Row) -> list[Row]:
    """They come as a list of objects, or as an object of lists."""
    given = row.get("objects") or []
    if isinstance(given, dict):
        columns = {name: values for name, values in given.items() if values is not None}
        if not all(isinstance(values, list) for values in columns.values()) or len(set(map(len, columns.values()))) > 1:
            raise Refused("the lists in its `objects` are not of one length")
        given = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    if not isinstance(given, list) or not all(isinstance(one, dict) for one in given):
        raise Refused("its `objects` is neither a list of objects nor an object of lists")
    return [
        {"bbox" if name in BOX_KEYS else name: value for name, value in one.items() if value is not None}
        for one in given
    ]


def _marks(row: Row, objects: list[Row], names: dict[int, str], units: CocoUnits, image: Image) -> list[Mark] | None:
    document = units.document

    def label_of(value: Any) -> Any:
        if type(value) is int and value not in names:
            document.left_out["class names: no classes.txt came with it, so its labels are numbers"] = 1
        return names.get(value, value) if type(value) is int else value

    def convert(entry: Row) -> list[Mark]:
        layout_of(document, "xywh")
        label = label_of(next((entry[key] for key in CLASS_KEYS if key in entry), None))
        rest = {key: value for key, value in entry.items() if key not in CLASS_KEYS}
        return [read_object(rest, label, units.canvases(image, row.get("width"), row.get("height")))]

    wholes = [
        one
        for key in WHOLE_KEYS
        if row.get(key) not in (None, -1)
        for one in (row[key] if isinstance(row[key], list) else [row[key]])
    ]
    if row.get("objects") is None and not wholes:
        return None
    return marks_of(numbered("object", objects), convert) + [foreign_mark("note", label_of(one)) for one in wholes]


def write(selection: Selection, bundle: Bundle) -> None:
    """`datasets` finds splits by the words in a path, so each image lies directly in its split's folder."""
    taken, lines = Spool(), Spool()
    for chosen in selection:
        part = {"val": "validation", "": "train"}.get(chosen.split, chosen.split)
        stem, suffix = free_stem(chosen.image, taken, f"{part}/", is_flat=True)
        bundle.write_image(stem + suffix, chosen.image)
        lines.add(part, to_json({"file_name": f"{stem.partition('/')[2]}{suffix}"} | _row(chosen, selection, bundle)))
    for part, own in lines:
        with bundle.open(f"{part}/metadata.jsonl") as file:
            file.writelines(line + b"\n" for line in own)
    bundle.write("README.md", _card(selection.classes.names).encode())


def _row(chosen: Chosen, selection: Selection, bundle: Bundle) -> Row:
    objects: dict[str, list[Any]] = {"bbox": [], "category": [], "category_name": [], "iscrowd": []}
    for row, mark in chosen:
        if mark.shape != "note" and (box := upright_box(mark, bundle.losses)):
            note_losses(mark, bundle.losses, kept={"iscrowd"})
            objects["bbox"].append(geometry.fractions_to_pixel_xywh(box, chosen.image.size))
            objects["category"].append(selection.classes.index_of(row))
            objects["category_name"].append(selection.classes.name_of(row))
            objects["iscrowd"].append(int(is_crowd(mark)))
    labels = [mark.label for mark in chosen.marks if mark.shape == "note" and mark.label]
    fields = to_json(chosen.fields).decode() if chosen.fields else ""
    return {
        "width": chosen.image.width,
        "height": chosen.image.height,
        "objects": objects,
        "labels": labels,
        "fields": fields,
    }


def _card(names: list[str]) -> str:
    """It gives the columns' types, which could not be inferred from a split with no objects."""
    category = (
        {"class_label": {"names": {str(number): name for number, name in enumerate(names)}}} if names else "int64"
    )
    objects = {"bbox": {"list": "float64"}, "category": category, "category_name": "string", "iscrowd": "int64"}
    features: list[Row] = [
        {"name": name, "dtype": kind} for name, kind in (("image", "image"), ("width", "int64"), ("height", "int64"))
    ]
    features += [{"name": "objects", "struct": [{"name": name, "list": kind} for name, kind in objects.items()]}]
    features += [{"name": "labels", "list": "string"}, {"name": "fields", "dtype": "string"}]
    header = yaml.safe_dump({"dataset_info": {"features": features}}, allow_unicode=True, sort_keys=False)
    return (
        f"---\n{header}---\n\nEach `bbox` is left, top, width and height in pixels. `labels` are of the whole image.\n"
    )
