"""COCO: one file, in pixels. Both ways it is streamed, so memory does not grow with the project."""

import functools
import itertools
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from operator import attrgetter, itemgetter
from typing import IO, Any

from judging.errors import Refused
from judging.marks import Mark
from judging.masks import has_area
from labeler.datasets.models import Image
from labeler.exchange.exports.bundle import Bundle, to_json
from labeler.exchange.exports.number_classes import Classes
from labeler.exchange.exports.selection import Chosen, Selection
from labeler.exchange.formats.coco_ids import adopt_categories, id_key, place_of
from labeler.exchange.formats.coco_objects import CocoUnits, is_bare_box, read_object, write_bare_box, write_object
from labeler.exchange.formats.coco_panoptic import Segments
from labeler.exchange.imports.documents import Document, Rows
from labeler.exchange.imports.entries import Entry, marks_of
from labeler.exchange.spool import Spool

IMAGE_KEYS = {"id", "file_name", "width", "height", "split"}
SEGMENTATION, KEYPOINTS = itemgetter("segmentation"), attrgetter("keypoints")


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
    objects, images, keys, units, used = Spool(), Spool(), set(), CocoUnits(document), set[str]()
    lists: dict[str, list[dict[str, Any]]] = {"categories": [], "licenses": []}
    for key, rows in document.json_lists("images", "annotations", "categories", optional="licenses"):
        keys.add(key)
        if key in lists:
            lists[key] += [entry for _, entry in rows]
        elif key == "images":
            _spool_images(rows, images)
        else:
            used |= _spool_objects(rows, objects, units)
    if "images" not in keys:
        raise Refused("it has no `images` list; a model's results are a bare list, with nothing round it")
    names = adopt_categories(document, lists["categories"], used)
    joints = {
        id_key(one.get("id")): one["keypoints"]
        for one in lists["categories"]
        if isinstance(one.get("keypoints"), list) and one["keypoints"]
    }
    licences = {id_key(one.get("id")): one for one in lists["licenses"]}
    segments = Segments(document)

    def marks(described: dict[str, Any], own: list[tuple[str, dict[str, Any]]], image: Image) -> list[Mark] | None:
        canvases = units.canvases(image, described.get("width"), described.get("height"))
        if "annotations" not in keys:
            return None

        def convert(entry: dict[str, Any]) -> list[Mark]:
            if "segments_info" in entry:
                return [read_object(one, _label(one, names), canvases) for one in segments.objects_of(entry)]
            named = joints.get(id_key(entry.get("category_id")), ()) if joints else ()
            return [read_object(entry, _label(entry, names), canvases, joints=named)]

        return marks_of(own, convert)

    for place, image in (row for _, rows in images for row in rows):
        own, name = objects.pop(id_key(image.get("id"))), image.get("file_name") or image.get("coco_url")
        if not isinstance(name, str):
            document.refuse(place, "it has no `file_name`")
            continue
        fields = {key: value for key, value in image.items() if key not in IMAGE_KEYS}
        if "license" in fields:
            fields["license"] = licences.get(id_key(fields["license"]), fields["license"])
        yield Entry(
            [name],
            functools.partial(marks, image, own),
            objects=len(own),
            coco_id=_whole(image.get("id")),
            split=str(image.get("split") or ""),
            fields=fields,
            gives_way=bool(joints),  # COCO ships its keypoints beside its objects, and they are of people alone
        )
    for key, own in objects:
        document.refuse(own[0][0], f"its `image_id` {key} is not in `images`")


def _spool_objects(rows: Rows, objects: Spool, units: CocoUnits) -> set[str]:
    """Files them under their images, and returns the ids of their categories. An image's mostly follow one another."""
    used = set()
    for image_id, own in itertools.groupby(rows, lambda row: row[1].get("image_id")):
        placed = []
        for place, entry in own:
            placed.append((place_of(entry, place), entry))
            used.add(id_key(entry.get("category_id")))
            units.see(entry)
        objects.extend(id_key(image_id), placed)
    return used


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

    def extend(self, entries: list[dict[str, Any]]) -> None:
        if entries:
            self.file.write((b",\n" if self.count else b"\n") + b",\n".join(map(to_json, entries)))
            self.count += len(entries)


def write(selection: Selection, bundle: Bundle) -> None:
    licences: dict[int, dict[str, Any]] = {}
    outlined, has_joints = 0, False
    with bundle.open("annotations.json") as file, tempfile.TemporaryFile() as spool:
        file.write(b'{"info": %s, "images": [' % to_json({"description": selection.project.name}))
        images, annotations = _List(file), _List(spool)
        for batch in selection.batches():
            ids, described = selection.source.coco_ids([chosen.image for chosen in batch]), []
            for chosen in batch:
                image, image_id = chosen.image, ids[chosen.image.pk]
                own = {"id": image_id, "file_name": chosen.name, "width": image.width, "height": image.height}
                described.append(own | _fields(chosen, licences) if chosen.fields or chosen.split else own)
                objects = _objects(chosen, image_id, annotations.count, selection.classes, bundle.losses)
                annotations.extend(objects)
                outlined += sum(map(bool, map(SEGMENTATION, objects)))
                has_joints = has_joints or any(map(KEYPOINTS, chosen.rows))
                if selection.options.images:
                    bundle.write_image(f"images/{chosen.name}", image)
            images.extend(described)
        file.write(b'\n], "annotations": [')
        spool.seek(0)
        shutil.copyfileobj(spool, file)
        categories = [
            _with_joints(one, selection.classes) if has_joints else one
            for _, one in sorted(selection.classes.categories.items())
        ]
        file.write(
            b'\n], "categories": %s, "licenses": %s}\n' % (to_json(categories), to_json(list(licences.values())))
        )
    if 0 < outlined < annotations.count:
        bundle.warnings.append(
            f"Of its objects, {annotations.count - outlined:,} of {annotations.count:,} have a box and no outline. "
            "pycocotools' annToMask fails on their empty `segmentation`, so give them masks before training a "
            "segmenter."
        )


def _fields(chosen: Chosen, licences: dict[int, dict[str, Any]]) -> dict[str, Any]:
    """A licence keeps its id, unless another file's licence has that."""
    fields = {key: value for key, value in chosen.fields.items() if key not in IMAGE_KEYS}
    if isinstance(licence := fields.get("license"), dict):
        number = _whole(licence.get("id")) or 0
        while licences.setdefault(number, licence | {"id": number}) != licence | {"id": number}:
            number += 1
        fields["license"] = number
    return fields | {"split": chosen.split} if chosen.split else fields


def _with_joints(category: dict[str, Any], classes: Classes) -> dict[str, Any]:
    joints = classes.joints.get(category["name"])
    return category | {"keypoints": joints, "skeleton": category.get("skeleton", [])} if joints else category


def _objects(chosen: Chosen, image_id: int, last: int, classes: Classes, losses: Counter[str]) -> list[dict[str, Any]]:
    """Their ids go on from `last`."""
    size, objects = chosen.image.size, list[dict[str, Any]]()
    losses["inventories' scene fields"] += chosen.has_scene_fields
    for place, row in enumerate(chosen.rows):
        mark = None if is_bare_box(row) else chosen.marks[place]
        if mark and not has_area(mark):
            losses[f"{mark.shape} marks"] += 1
            continue
        entry = {"id": last + len(objects) + 1, "image_id": image_id, "category_id": classes.category_of(row)}
        objects.append(entry)
        if mark is None:
            write_bare_box(row, size, entry)
            continue
        if mark.strap:
            losses["objects' STRAP details"] += 1
        joints = classes.joints.get(classes.name_of(row), ()) if mark.keypoints else ()
        write_object(mark, size, row.judge_score, joints, entry)
    return objects
