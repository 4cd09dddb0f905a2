"""COCO's panoptic form: the JSON file lists each image's segments, and a PNG gives each pixel's id as a colour."""

import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from judging.errors import Refused
from judging.indexed import masks_in
from judging.pictures import open_picture
from labeler.exchange.formats import png_masks
from labeler.exchange.formats.coco_ids import id_key
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, listed
from labeler.exchange.imports.stages import Stage
from labeler.exchange.spool import Spool
from labeler.jobs.models import Item

FORMAT = "coco-panoptic-png"
FOLDER = re.compile(r"panoptic|(.+[_-])?panoptic([_-]?(train|val|valid|test|default|examples|masks?)\d*)+", re.I)


def recognises(document: Document) -> bool:
    folder = document.folder.rstrip("/").rpartition("/")[2] or document.within
    return (
        document.start.startswith(b"\x89PNG") and document.options.pngs != "images" and bool(FOLDER.fullmatch(folder))
    )


def read(document: Document) -> Iterable[Entry] | Callable[[], str]:
    # Every state is named so that the index serves, since this is asked for each PNG.
    if document.job.items.filter(state__in=Item.State.values, stage=Stage.MARKS, payload__format="coco").exists():
        document.result["is_part"] = True
        return lambda: "it is read with the COCO file that lists it"
    if png_masks.is_named_as_mask(document):
        return png_masks.read(document)
    raise Refused("a panoptic mask needs its COCO file in the same import. If it is none, use --pngs images or masks")


@dataclass
class Segments:
    """Turns the annotations of one panoptic file into ordinary ones."""

    document: Document

    def objects_of(self, annotation: dict[str, Any]) -> list[dict[str, Any]]:
        with self._png(str(annotation.get("file_name"))).open() as file, open_picture(file) as picture:
            ids = np.asarray(picture.convert("RGB"), np.int32) @ np.array([1, 256, 256**2], np.int32)
        masks = {str(number): mask for number, mask in masks_in(ids).items()}
        objects = []
        for segment in listed(annotation, "segments_info"):
            if (mask := masks.pop(key := id_key(segment.get("id")), None)) is None:
                raise Refused(f"no pixel of its PNG has the id {key}")
            objects.append(segment | {"segmentation": mask.to_coco()})
        if masks:
            raise Refused(f"its PNG has the id {next(iter(masks))}, which is not in its `segments_info`")
        return objects

    def _png(self, name: str) -> Document:
        file_name = name.replace("\\", "/").rpartition("/")[2]
        found = dict(self._pngs.get(ascii(file_name)))
        own = f"{self.document.name.rpartition('.')[0]}/{name}"  # as COCO lays them out
        if own not in found and len(found) != 1:
            raise Refused(f"its PNG has to come in the same import, as {own:.300}")
        return Document.of(self.document.job.items.get(pk=found.get(own) or found.popitem()[1]))

    @functools.cached_property
    def _pngs(self) -> Spool:
        pngs = Spool()
        items = Item.objects.filter(job=self.document.job, payload__format=FORMAT)
        for name, pk in items.values_list("name", "pk").iterator():
            pngs.add(ascii(name.rpartition("/")[2]), (name, pk))
        return pngs
