"""JSON Lines and Parquet, with a row an image: STRAP inventories in any column, or our own rows of marks."""

import base64
import contextlib
import functools
import hashlib
import itertools
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO, Any

from pydantic import ValidationError

from judging import fx
from judging.errors import Refused, explain
from judging.json_text import check_storable, parse_json
from judging.marks import Mark
from judging.strap.convert import holds_an_object, inventory_to_marks, marks_to_inventory
from judging.strap.inventory import Inventory, Scene, read_inventory
from labeler.datasets.models import Image
from labeler.exchange.exports.bundle import Bundle, to_json
from labeler.exchange.exports.selection import Chosen, Selection
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, listed, marks_of, numbered

Row = dict[str, Any]
NAME_COLUMNS = (
    "image",
    "file_name",
    "filename",
    "image_name",
    "image_path",
    "path",
    "image_id",
    "key",
    "uid",
    "id",
    "url",
)
AS_TEXT = ("extra", "strap")  # in Parquet, whose columns cannot hold any JSON
ROW_GROUP = 1000
TYPED_FROM = 2**20  # bytes of rows that stay in order before any is moved forward
MAX_TYPES = 2000
EMPTY: tuple[Any, ...] = ((), [], {})


def recognises(document: Document) -> bool:
    row = document.first_row
    if not row:
        return False
    is_told = document.options.inventory_column in row
    return is_told or _has_our_marks(row) or _is_inventory(row) or bool(_inventory_columns(row))


def _has_our_marks(row: Row) -> bool:
    return row.keys() >= {"image", "sha256", "marks"}


def _is_inventory(value: Any) -> bool:
    if isinstance(value, str):
        return value.lstrip().startswith("{") and '"objects"' in value and '"image_summary"' in value
    return isinstance(value, dict) and "image_summary" in value


def _inventory_columns(row: Row) -> list[str]:
    return [name for name, value in row.items() if _is_inventory(value)]


def read(document: Document) -> Iterator[Entry]:
    first, told = document.first_row, document.options.inventory_column
    columns = [told] if told in first else _inventory_columns(first)
    if len(columns) > 1:
        raise Refused(f"`{columns[0]}` and `{columns[1]}` both hold inventories; choose one with --inventory-column")
    for place, row in document.rows():
        try:
            name, picture = image_in(row, document)
            marks, scene = _own_marks(row) if _has_our_marks(row) else _inventory_in(row, columns, document)
        except Refused as cause:
            document.refuse(place, str(cause))
            continue
        yield Entry(
            [name],
            functools.partial(_given, marks),
            scene,
            picture=picture,
            objects=len(marks),
            split=str(row.get("split") or ""),
            fields=fields_in(row),
        )


def fields_in(row: Row) -> Row:
    """The image's own fields, as our exports hold them."""
    return fields if isinstance(fields := _parsed(row.get("fields")), dict) else {}


def _given(marks: list[Mark], image: Image) -> list[Mark]:
    return marks


def image_in(row: Row, document: Document) -> tuple[str, bytes | None]:
    """Its name, and its bytes if the row holds them, as Hugging Face's data sets do."""
    pictures = [value if isinstance(value, dict) else {"bytes": value} for value in row.values()]
    picture = next((one for one in pictures if isinstance(one.get("bytes"), bytes)), {})
    if told := document.options.image_column:
        names = [row.get(told)]
    else:
        names = [picture.get("path"), *({key.casefold(): row[key] for key in row}.get(key) for key in NAME_COLUMNS)]
    paths = (name.get("path") if isinstance(name, dict) else name for name in names)
    if (name := next((str(path) for path in paths if isinstance(path, str | int) and path != ""), None)) is None:
        if not picture:
            raise Refused(f"no column names its image; choose one of {', '.join(row):.200} with --image-column")
        name = base64.b32encode(hashlib.sha256(picture["bytes"]).digest()[:10]).decode().lower()
    return name, picture.get("bytes")


def _inventory_in(row: Row, columns: list[str], document: Document) -> tuple[list[Mark], Scene]:
    value = row.get(columns[0]) if columns else {name: row[name] for name in Inventory.model_fields if name in row}
    if value is None:
        raise Refused(f"its `{columns[0]}` is empty")
    if not columns and document.is_parquet:  # lists and objects may be stored as JSON text
        value = {name: _parsed(one) if name != "image_summary" else one for name, one in value.items()}
    value = parse_json(value) if isinstance(value, str) else value
    check_storable(value)
    return inventory_to_marks(read_inventory(value))


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("{", "[")):
        with contextlib.suppress(Refused):
            return parse_json(value)
    return value


def _own_marks(row: Row) -> tuple[list[Mark], Scene | None]:
    def read_mark(fields: Row) -> list[Mark]:
        given = {name: value for name, value in fields.items() if value is not None and name != "judge_score"}
        try:
            mark = Mark.model_validate(given | {name: _parsed(given[name]) for name in AS_TEXT if name in given})
        except ValidationError as error:
            raise Refused(explain(error)) from None
        check_storable(fx.write_mark(mark))
        fx.check_writable(mark)
        if mark.strap is not None and not holds_an_object(mark.strap):
            raise Refused("its `strap` is not a STRAP object")
        return [mark]

    scene = inventory_to_marks(read_inventory(_parsed(row["inventory"])))[1] if row.get("inventory") else None
    return marks_of(numbered("mark", listed(row, "marks")), read_mark), scene


def _rows(selection: Selection, bundle: Bundle) -> Iterator[Row]:
    for chosen in selection:
        image = chosen.image
        if selection.options.images:
            bundle.write_image(f"images/{chosen.name}", image)
        yield {
            "image": chosen.name,
            "width": image.width,
            "height": image.height,
            "sha256": image.sha256,
            "split": chosen.split or None,
            "marks": _marks(chosen),
            "inventory": marks_to_inventory(chosen.marks, chosen.scene, selection.classes.parents).model_dump()
            if chosen.scene
            else None,
        } | ({"fields": to_json(chosen.fields).decode()} if chosen.fields else {})


def _marks(chosen: Chosen) -> list[Row]:
    return [mark.model_dump() | {"judge_score": row.judge_score} for row, mark in chosen]


def write_lines(selection: Selection, bundle: Bundle) -> None:
    with bundle.open("annotations.jsonl") as file:
        write_typed_lines(_rows(selection, bundle), file)


def write_typed_lines(rows: Iterable[Row], file: IO[bytes]) -> None:
    """Hugging Face's `datasets` takes types from a file's start, so a late row with a new field is moved up."""
    seen: set[tuple[str, type]] = set()
    with tempfile.TemporaryFile() as rest:
        for row in rows:
            line, known = to_json(row) + b"\n", len(seen)
            _note_types(row, "", seen)
            is_new = known < len(seen) < MAX_TYPES
            (file if is_new or not (rest.tell() or file.tell() > TYPED_FROM) else rest).write(line)
        rest.seek(0)
        shutil.copyfileobj(rest, file)


def _note_types(holder: Row, path: str, seen: set[tuple[str, type]]) -> None:
    for name, value in holder.items():
        if value is not None and value not in EMPTY:
            seen.add((path + name, type(value)))
            for part in value if isinstance(value, list) else (value,):
                if not isinstance(part, dict):
                    break
                _note_types(part, f"{path}{name}.", seen)


def write_parquet(selection: Selection, bundle: Bundle) -> None:
    import pyarrow as pa  # slow to load, and few exports need it
    import pyarrow.parquet

    text, real = pa.string(), pa.float64()
    mark = pa.struct(
        {"shape": text, "box": pa.list_(real), "points": pa.list_(pa.list_(real))}
        | {"label": text, "tag": text, "color": text, "score": real, "judge_score": real}
        | {"mask": pa.struct({"size": pa.list_(pa.int32()), "counts": text}), "extra": text, "strap": text}
        | {"keypoints": pa.list_(pa.struct({"name": text, "at": pa.list_(real), "state": text}))}
    )
    schema = pa.schema(
        {"image": text, "width": pa.int32(), "height": pa.int32(), "sha256": text, "split": text}
        | {"marks": pa.list_(mark), "inventory": text, "fields": text}
    )
    rows = map(_with_json_as_text, _rows(selection, bundle))
    with bundle.open("annotations.parquet") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while group := list(itertools.islice(rows, ROW_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, schema))


def _with_json_as_text(row: Row) -> Row:
    for holder, name in [(row, "inventory"), *itertools.product(row["marks"], AS_TEXT)]:
        holder[name] = to_json(holder[name]).decode() if holder[name] else None
    return row
