"""COCO: one file, in pixels. Both ways it is streamed, so memory does not grow with the project."""

import functools
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO, Any

from judging.canvas import Canvas
from judging.errors import Refused
from judging.marks import Mark
from judging.strap.inventory import empty_scene
from labeler.datasets.models import Image
from labeler.exchange.bundle import Bundle, to_json
from labeler.exchange.documents import Document
from labeler.exchange.entries import Entry, marks_of
from labeler.exchange.formats.coco_ids import adopt_categories, id_key, image_ids, place_of
from labeler.exchange.formats.coco_objects import read_object, write_object
from labeler.exchange.selection import Selection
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
    if "images" not in document.json_keys:
        raise Refused("it has no `images` list; a model's results are a bare list, with nothing round it")
    categories = [category for _, category in document.json_entries("categories")]
    names = adopt_categories(document, categories)
    # COCO ships its keypoints beside its objects, and they are of people alone.
    gives_way = any(category.get("keypoints") for category in categories)
    objects, listed, images = Spool(), Spool(), Spool()
    for number, (place, image) in enumerate(document.json_entries("images")):
        if (key := id_key(image.get("id"))) in listed:
            raise Refused(f"{place} has the id {key}, and so has an earlier image")
        listed.add(key)
        images.add(f"{number:012}", (place, image))
    for place, entry in document.json_entries("annotations"):
        objects.add(id_key(entry.get("image_id")), (place_of(entry, place), entry))

    def marks(described: dict[str, Any], own: list[tuple[str, dict[str, Any]]], image: Image) -> list[Mark] | None:
        canvas = Canvas.declared(described.get("width"), described.get("height"), image.size, image.orientation)
        if "annotations" not in document.json_keys:
            return None
        return marks_of(own, lambda entry: [read_object(entry, _label(entry, names), canvas)])

    for _, [(place, image)] in images:
        own, name = objects.pop(id_key(image.get("id"))), image.get("file_name") or image.get("coco_url")
        if isinstance(name, str):
            yield Entry(
                [name], functools.partial(marks, image, own), coco_id=_whole(image.get("id")), gives_way=gives_way
            )
        else:
            document.refuse(place, "it has no `file_name`")
    for key, own in objects:
        document.refuse(own[0][0], f"its `image_id` {key} is not in `images`")


def _label(entry: dict[str, Any], names: dict[str, str]) -> str | None:
    if "segments_info" in entry:
        raise Refused("COCO's panoptic form is not read")
    if entry.get("category_id") is None:
        return None
    if (key := id_key(entry["category_id"])) not in names:
        raise Refused(f"its `category_id` {key} is not in `categories`")
    return names[key]


def _whole(number: Any) -> int | None:
    return number if type(number) is int and 0 <= number < 2**63 else None


class _List:
    """Writes the entries of a JSON array one by one."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.count = file, 0

    def add(self, entry: dict[str, Any]) -> None:
        self.file.write((b",\n" if self.count else b"\n") + to_json(entry))
        self.count += 1


def write(selection: Selection, bundle: Bundle) -> None:
    with bundle.open("annotations.json") as file, tempfile.TemporaryFile() as spool:
        file.write(b'{"info": %s, "licenses": [], "images": [' % to_json({"description": selection.project.name}))
        images, annotations = _List(file), _List(spool)
        for batch in selection.batches():
            ids = image_ids([chosen.image for chosen in batch])
            for chosen in batch:
                image, size = chosen.image, chosen.image.size
                images.add({"id": ids[image.pk], "file_name": image.name, "width": image.width, "height": image.height})
                if selection.options.images:
                    bundle.write_image(f"images/{image.name}", image)
                bundle.losses["inventories' scene fields"] += bool(chosen.scene and chosen.scene != empty_scene())
                for row, mark in chosen:
                    if mark.shape not in ("box", "polygon") and not mark.mask:
                        bundle.losses[f"{mark.shape} marks"] += 1
                        continue
                    if mark.strap:
                        bundle.losses["objects' STRAP details"] += 1
                    entry = {"id": annotations.count + 1, "image_id": ids[image.pk]}
                    entry["category_id"] = selection.classes.category_of(row)
                    annotations.add(entry | write_object(mark, size, row.judge_score))
        file.write(b'\n], "annotations": [')
        spool.seek(0)
        shutil.copyfileobj(spool, file)
        categories = [category for _, category in sorted(selection.classes.categories.items())]
        file.write(b'\n], "categories": %s}\n' % to_json(categories))
