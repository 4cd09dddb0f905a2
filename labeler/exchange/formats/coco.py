"""COCO: one file, in pixels. Both ways it is streamed, so memory does not grow with the project."""

import functools
import itertools
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Any

from judging.canvas import Canvas
from judging.errors import Refused
from judging.marks import Mark
from judging.masks import has_area
from labeler.datasets.models import Image
from labeler.exchange.exports.bundle import Bundle, to_json
from labeler.exchange.exports.number_classes import Classes
from labeler.exchange.exports.selection import Chosen, Selection
from labeler.exchange.formats.coco_ids import adopt_categories, id_key, image_ids, place_of
from labeler.exchange.formats.coco_objects import read_object, write_object
from labeler.exchange.formats.coco_panoptic import Segments
from labeler.exchange.imports.documents import Document, Rows
from labeler.exchange.imports.entries import Entry, marks_of
from labeler.exchange.spool import Spool


def recognises(document: Document) -> bool:
    def first_has(key: str, *fields: str) -> bool:
        listed = document.keys.get(key)
        return isinstance(listed, list) and any(isinstance(one, dict) and one.keys() & fields for one in listed[:1])

    return (
        first_has("images", "file_name", "coco_url")
        or first_has("annotations", "image_id", "segmentation", "category_id")
        or first_has("categories", "id")
        or document.keys.keys() >= {"images", "annotations"}
    )


def read(document: Document) -> Iterator[Entry]:
    objects, images, categories, keys = Spool(), Spool(), [], set()
    for key, rows in document.json_lists("images", "annotations", "categories"):
        keys.add(key)
        if key == "categories":
            categories += [category for _, category in rows]
        elif key == "images":
            _spool_images(rows, images)
        else:
            for place, entry in rows:
                objects.add(id_key(entry.get("image_id")), (place_of(entry, place), entry))
    if "images" not in keys:
        raise Refused("it has no `images` list; a model's results are a bare list, with nothing round it")
    names = adopt_categories(document, categories)
    # COCO ships its keypoints beside its objects, and they are of people alone.
    gives_way = any(category.get("keypoints") for category in categories)
    segments = Segments(document)

    def marks(described: dict[str, Any], own: list[tuple[str, dict[str, Any]]], image: Image) -> list[Mark] | None:
        canvas = Canvas.declared(described.get("width"), described.get("height"), image.size, image.orientation)
        if "annotations" not in keys:
            return None

        def convert(entry: dict[str, Any]) -> list[Mark]:
            if "segments_info" in entry:
                return [read_object(one, _label(one, names), canvas) for one in segments.objects_of(entry)]
            return [read_object(entry, _label(entry, names), canvas)]

        return marks_of(own, convert)

    for place, image in (row for _, rows in images for row in rows):
        own, name = objects.pop(id_key(image.get("id"))), image.get("file_name") or image.get("coco_url")
        if isinstance(name, str):
            read_marks, coco_id = functools.partial(marks, image, own), _whole(image.get("id"))
            yield Entry(
                [name],
                read_marks,
                objects=len(own),
                coco_id=coco_id,
                split=str(image.get("split") or ""),
                gives_way=gives_way,
            )
        else:
            document.refuse(place, "it has no `file_name`")
    for key, own in objects:
        document.refuse(own[0][0], f"its `image_id` {key} is not in `images`")


def _spool_images(rows: Rows, images: Spool) -> None:
    ids = Spool()
    for number, (place, image) in enumerate(rows):
        if (key := id_key(image.get("id"))) in ids:
            raise Refused(f"{place} has the id {key}, and so has an earlier image")
        ids.add(key)
        images.add(f"{number // 100:012}", (place, image))  # in the file's order, a hundred to a key


def _label(entry: dict[str, Any], names: dict[str, str]) -> str | None:
    if entry.get("category_id") is None:
        return None
    if (key := id_key(entry["category_id"])) not in names:
        raise Refused(f"its `category_id` {key} is not in `categories`")
    return names[key]


def _whole(number: Any) -> int | None:
    return number if type(number) is int and 0 <= number < 2**63 else None


class _List:
    """Writes a JSON array in parts, with a line an entry."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.count = file, 0

    def extend(self, entries: Iterable[dict[str, Any]]) -> None:
        if lines := list(map(to_json, entries)):
            self.file.write((b",\n" if self.count else b"\n") + b",\n".join(lines))
            self.count += len(lines)


def write(selection: Selection, bundle: Bundle) -> None:
    with bundle.open("annotations.json") as file, tempfile.TemporaryFile() as spool:
        file.write(b'{"info": %s, "licenses": [], "images": [' % to_json({"description": selection.project.name}))
        images, annotations, numbers = _List(file), _List(spool), itertools.count(1)
        for batch in selection.batches():
            ids = image_ids([chosen.image for chosen in batch])
            for chosen in batch:
                image, image_id = chosen.image, ids[chosen.image.pk]
                described = {"id": image_id, "file_name": chosen.name, "width": image.width, "height": image.height}
                images.extend([described | ({"split": chosen.split} if chosen.split else {})])
                annotations.extend(
                    {"id": next(numbers), "image_id": image_id, **entry}
                    for entry in _objects(chosen, selection.classes, bundle.losses)
                )
                if selection.options.images:
                    bundle.write_image(f"images/{chosen.name}", image)
        file.write(b'\n], "annotations": [')
        spool.seek(0)
        shutil.copyfileobj(spool, file)
        categories = [category for _, category in sorted(selection.classes.categories.items())]
        file.write(b'\n], "categories": %s}\n' % to_json(categories))


def _objects(chosen: Chosen, classes: Classes, losses: Counter[str]) -> Iterator[dict[str, Any]]:
    size = chosen.image.size
    losses["inventories' scene fields"] += chosen.has_scene_fields
    for row, mark in chosen:
        if not has_area(mark):
            losses[f"{mark.shape} marks"] += 1
            continue
        if mark.strap:
            losses["objects' STRAP details"] += 1
        yield {"category_id": classes.category_of(row), **write_object(mark, size, row.judge_score)}
