"""A model's results as a bare COCO list. Its ids are those of a COCO file that came in or went out."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

from judging.marks import Mark
from labeler.datasets.models import Image, Label
from labeler.exchange.exports.number_classes import Classes
from labeler.exchange.exports.number_images import OWN_IDS, images_by_id
from labeler.exchange.exports.sources import Today
from labeler.exchange.formats.coco_ids import adopt_categories, id_key, unnamed
from labeler.exchange.formats.coco_objects import CocoUnits, read_object
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of
from labeler.exchange.imports.pair_images import words_in
from labeler.exchange.imports.stages import Stage
from labeler.exchange.spool import Spool

Results = list[tuple[str, dict[str, Any]]]


def recognises(document: Document) -> bool:
    return document.first_row.keys() >= {"image_id", "category_id"}


def read(document: Document) -> Iterator[Entry]:
    results, used, are_our_ids, units, given = Spool(), set(), False, CocoUnits(document), dict[str, str]()
    for place, row in document.rows():
        results.add(key := id_key(row.get("image_id")), (place, row))
        used.add(category := id_key(row.get("category_id")))
        given |= {category: row["category_name"]} if isinstance(row.get("category_name"), str) else {}
        units.see(row)
        are_our_ids = are_our_ids or (_number(key) > OWN_IDS and _number(key) < 2 * OWN_IDS)
    names = _category_names(document, used - given.keys(), are_our_ids=are_our_ids) | given

    def marks(own: Results, image: Image) -> list[Mark]:
        canvases = units.canvases(image)
        return marks_of(
            own, lambda row: [read_object(row, names[id_key(row.get("category_id"))], canvases, is_result=True)]
        )

    groups = iter(results)
    while batch := dict(itertools.islice(groups, 200)):
        by_id = images_by_id(document.job.project_id, [_number(key) for key in batch])
        for key, own in batch.items():
            row, images = own[0][1], by_id[_number(key)]
            if len(images) > 1:  # the file's own name may say which set it is about
                images = [one for one in images if words_in(one.name) & words_in(document.name)] or images
            if len(images) > 1:
                document.refuse(f"image_id {key}", f"it could be {images[0].name} or {images[1].name}")
                continue
            # With no COCO file to go by, the id is the image's name, as Ultralytics and COCO's own photos have it.
            stems = [key, key.zfill(12)] if key.isdecimal() else [str(row.get("image_id"))]
            named = [row["file_name"]] if isinstance(row.get("file_name"), str) else stems
            image = images[0] if images else None
            yield Entry(named, functools.partial(marks, own), image=image, objects=len(own), gives_way=True)


def _number(key: str) -> int:
    return int(key) if key.isdecimal() and len(key) < 19 else -1


def _category_names(document: Document, used: set[str], *, are_our_ids: bool) -> dict[str, str]:
    """By a COCO file's ids or those of our own exports, or else by the places of the project's labels."""
    project = document.job.project
    is_mapped = are_our_ids or Label.objects.filter(project=project, category__isnull=False).exists()
    names = {str(number): name for number, name in Classes(Today(project)).by_id.items()} if is_mapped else {}
    if not is_mapped:
        names = _by_place(document, used)
    if unknown := sorted(used - names.keys()):
        document.notes[f"categories that no COCO file has named yet, labelled like “{unnamed(unknown[0])}”"] = len(
            unknown
        )
        names |= adopt_categories(document, [{"id": key} for key in unknown])
    return names


def _by_place(document: Document, used: set[str]) -> dict[str, str]:
    """Models count classes from 0 or from 1. COCO's own way is taken, unless there is a 0.

    The labels' order only means something if they were listed, and did not just come with marks.
    """
    project, told = document.job.project, document.options.count_from
    if (
        told == "auto"
        and not document.earlier(Stage.CONTEXT, "classes")
        and project.images.exclude(annotation=None).exists()
    ):
        document.notes[
            "if the model was trained on this project's YOLO export, --count-from 0 or 1 names its classes"
        ] = 1
        return {}
    labels = Classes(Today(project)).names
    first = int(told) if told != "auto" else int("0" not in used)
    names = {str(number): name for number, name in enumerate(labels, first)}
    if not used or not used <= names.keys():
        return {}
    document.notes[
        f"category ids read as the project's labels counted from {first}; or use --count-from {1 - first}"
    ] = 1
    return names
