"""Label Studio's JSON, JSON-MIN and CSV: a task an image, in percentages. `label_studio_writer.py` writes its JSON."""

import csv
import functools
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from judging import geometry
from judging.canvas import Canvas, foreign_mark, number, numbers
from judging.errors import Refused
from judging.geometry import Size
from judging.json_text import parse_json
from judging.marks import Mark
from judging.pictures import SUFFIXES
from judging.rle import PixelMask
from labeler.datasets.models import Image
from labeler.exchange.formats.shapes import Units, turned_mark
from labeler.exchange.imports.documents import MAX_JSON_BYTES, Document
from labeler.exchange.imports.entries import Entry, listed, marks_of
from labeler.exchange.imports.pair_images import Reference

Json = dict[str, Any]
WHOLE_IMAGE = "whole_image"  # the name of our own exports' choices, which is no tag
MIN_FIELDS = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
ANSWERS = ("choices", "taxonomy", "text", "rating", "number", "datetime")


def recognises(document: Document) -> bool:
    task = document.first_row
    is_full = ("data" in task or "inner_id" in task or "id" in task) and any(
        isinstance(task.get(key), list) and (isinstance(task.get("data"), dict) or '"result"' in document.text_start)
        for key in ("annotations", "predictions", "completions")
    )
    is_table = document.suffix in (".csv", ".tsv") and all(
        name in document.text_start[:2000].lower().partition("\n")[0] for name in ("annotator", "annotation_id")
    )
    return (
        is_table
        or is_full
        or task.keys() >= {"annotator", "annotation_id"}
        or task.keys() >= {"result", "task", "completed_by"}
    )


def read(document: Document) -> Iterator[Entry]:
    for place, row in _table_rows(document) if document.suffix in (".csv", ".tsv") else document.rows():
        try:
            task = _as_task(row, document)
            results = _results(task, document)
            names = _image_names(task, {str(result.get("to_name", "image")) for result in results or ()})
        except Refused as cause:
            document.refuse(place, str(cause))
            continue
        data = {} if task["data"] is row else task["data"]
        fields = {
            key: value
            for key, value in data.items()
            if key not in {"split", *_images_in(data)} and not str(value).startswith("data:")
        }
        marks = functools.partial(_read_results, results, document)
        yield Entry(names, marks, objects=len(results or ()), split=str(task["data"].get("split") or ""), fields=fields)


def _table_rows(document: Document) -> Iterator[tuple[str, Json]]:
    """Its CSV is JSON-MIN, with each list in a cell."""
    csv.field_size_limit(MAX_JSON_BYTES)
    rows = csv.DictReader(document.lines(), delimiter=max(",;\t", key=document.text_start.partition("\n")[0].count))
    for row in rows:
        place = f"line {rows.line_num}"
        row = {key.strip().lower(): cell.strip() for key, cell in row.items() if key and cell and cell.strip()}
        if not row:
            continue
        try:
            yield (
                place,
                {
                    key: parse_json(cell) if re.match(r"\[\s*\{", cell) else cell
                    for key, cell in row.items()
                    if key and cell
                },
            )
        except Refused as cause:
            document.refuse(place, str(cause))


def _as_task(row: Json, document: Document) -> Json:
    if isinstance(row.get("task"), dict):  # one annotation, as cloud storage is sent it
        return {"data": row["task"].get("data"), "annotations": [row]}
    if "data" in row:
        return row
    results = [  # JSON-MIN keeps only each result's value
        {"value": value, "from_name": name, **value}
        for name, values in row.items()
        if isinstance(values, list)
        for value in values
        if isinstance(value, dict) and "original_width" in value
    ]
    # Its choices and texts cannot be told from the task's own data.
    unread = row.keys() - MIN_FIELDS - {"split"} - {result["from_name"] for result in results} - set(_images_in(row))
    document.left_out.update(f"JSON-MIN's `{name:.40}`; export as JSON to bring it" for name in unread if row[name])
    return {"data": row, "annotations": [{"result": results}] if results or not unread else []}


def _images_in(data: Any) -> dict[str, str]:
    fields = data.items() if isinstance(data, dict) else ()
    texts = {name: value for name, value in fields if isinstance(value, str) and not value.startswith("data:")}
    suffixes = tuple(SUFFIXES)
    return {
        n: text for n, text in texts.items() if n == "image" or Reference.parse(text).path.lower().endswith(suffixes)
    }


def _image_names(task: Json, marked: set[str]) -> list[str]:
    """`marked` names the tags that its results are on."""
    images = _images_in(task["data"])
    if len(set(images.values())) > 1 and ("image" not in images or marked - {"image"}):
        raise Refused(f"it is about several images ({', '.join(images):.100}), and marks here belong to one")
    if not (url := images.get("image") or next(iter(images.values()), None)):
        raise Refused("its `data` names no image")
    uploaded = str(task.get("file_upload") or "")
    return [url, f"/{uploaded}"] if uploaded.lower().endswith(tuple(SUFFIXES)) else [url]


def _results(task: Json, document: Document) -> list[Json] | None:
    """Those of the ground truth, or else of the last annotation, or else of the last prediction."""
    done = [one for one in listed(task, "annotations") + listed(task, "completions") if not one.get("was_cancelled")]
    # An export lists predictions by id alone when it is not asked to expand them.
    is_expanded = not any(isinstance(one, int) for one in task.get("predictions") or ())
    predicted = listed(task, "predictions") if is_expanded else []
    if not done and not predicted:
        return None
    document.left_out["annotations other than each task's ground truth or last one"] += max(len(done) - 1, 0)
    document.left_out["predictions on tasks that have an annotation or a later one"] += len(predicted) - (not done)
    return listed(max(reversed(done or predicted), key=lambda one: bool(one.get("ground_truth"))), "result")


def _read_results(results: list[Json] | None, document: Document, image: Image) -> list[Mark] | None:
    if results is None:
        return None
    regions: dict[str, list[Json]] = {}  # a region's shape, labels and answers are results with one id
    for place, result in enumerate(results, start=1):
        if isinstance(result.get("value"), dict):
            regions.setdefault(f"result {result.get('id', place)}", []).append(result)
        else:
            document.left_out[f"{result.get('type')!s:.40} results, which are no kind of mark"] += 1
    values = [part["value"] for parts in regions.values() for part in parts]
    units = Units(document, [value.get(name) for value in values for name in ("x", "y", "width", "height", "points")])
    whole = 1 if document.options.coordinates != "pixels" and units.are_fractions else 100
    return marks_of(regions.items(), lambda parts: _read_region(parts, image, whole, document))


def _read_region(parts: list[Json], image: Image, whole: int, document: Document) -> Iterator[Mark]:
    value: Json = {name: entry for part in reversed(parts) for name, entry in part["value"].items()}
    labels = [label for name, entry in value.items() if name.endswith("labels") for label in _as_list(entry)]
    answers = {
        str(part.get("from_name", name)): _as_list(part["value"][name])
        for part in parts
        for name in ANSWERS
        if name in part["value"]
    }
    if not value.keys() & {"x", "points", "rle"}:
        document.left_out[f"{parts[0].get('type')!s:.40} results, which are no kind of mark"] += not answers
        for name, given in answers.items():
            yield from (
                foreign_mark("note", _as_text(answer), tag=None if name == WHOLE_IMAGE else name) for answer in given
            )
        return
    extra: Json = {name: given[0] if len(given) == 1 else given for name, given in answers.items()}
    if labels[1:]:
        extra["other_labels"] = labels[1:]
    if isinstance(meta := parts[0].get("meta"), dict) and meta.get("text"):
        extra["comment"] = "\n".join(map(str, _as_list(meta["text"])))
    details = {"extra": extra, "score": parts[0].get("score", value.get("score"))}
    yield _read_area(next(iter(labels), None), value, _canvas(parts[0], image), whole, document, details)


def _read_area(label: Any, value: Json, canvas: Canvas, whole: int, document: Document, details: Json) -> Mark:
    def pixels(*names: str) -> list[float]:
        return canvas.pixels([number(value.get(name), name) for name in names], whole)

    def mark(kind: str, **area: Any) -> Mark:
        return foreign_mark(kind, label, **details, **area)

    rotation = number(value.get("rotation") or 0, "rotation") % 360
    if "rle" in value:
        return mark("box", mask=PixelMask.from_array(canvas.upright(_brush(value["rle"], canvas.size))))
    if "points" in value:
        outline = [canvas.pixels(numbers(pair, 2, "a point"), whole) for pair in _as_list(value["points"])]
        return mark("line" if value.get("closed") is False else "polygon", points=canvas.points(outline))
    if "radiusX" in value:
        document.notes["ellipses, as polygons"] += 1
        x, y, rx, ry = pixels("x", "y", "radiusX", "radiusY")
        return mark("polygon", points=canvas.ellipse((x, y), (rx, ry), rotation))
    if "height" not in value:
        return mark("point", points=canvas.points([pixels("x", "y")]))
    x, y, width, height = pixels("x", "y", "width", "height")
    corners = (x, y, x + width, y + height)
    return turned_mark(label, geometry.in_order(corners) if rotation else corners, rotation, canvas, (x, y), **details)


def _canvas(result: Json, image: Image) -> Canvas:
    """Percentages fit any copy of the image that has its proportions."""
    width, height = (number(result.get(name) or 0, name) for name in ("original_width", "original_height"))
    if width and abs(height * image.width / width - image.height) <= max(1, image.width / width):
        return Canvas(image.size)
    return Canvas.declared(width, height, image.size, image.orientation)


def _brush(data: Any, size: Size) -> NDArray[np.bool_]:
    """A bit stream of RGBA values: their count, the word size, four sizes of run length, and then the runs."""
    try:
        bits, at = "".join(f"{byte:08b}" for byte in bytes(_as_list(data))), 0

        def take(count: int) -> int:
            nonlocal at
            at += count
            return int(bits[at - count : at], 2)

        total, word, lengths = take(32), take(5) + 1, [take(4) + 1 for _ in range(4)]
        if total != size.width * size.height * 4:
            raise Refused(f"its brush mask has {total // 4:,} pixels, and the image is {size.width}x{size.height}")
        values, filled = np.zeros(total, dtype=bool), 0
        while filled < total:
            is_run, length = take(1), take(lengths[take(2)]) + 1
            values[filled : filled + length] = take(word) > 127 if is_run else [take(word) > 127 for _ in range(length)]
            filled += length
    except Refused:
        raise
    except (TypeError, ValueError):
        raise Refused("its brush mask is damaged") from None
    return values.reshape(size.height, size.width, 4)[..., 3]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _as_text(answer: Any) -> str:
    return " > ".join(map(str, _as_list(answer)))
