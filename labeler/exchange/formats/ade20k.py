"""The full ADE20K: `_seg.png` gives each pixel's class and instance as a colour, and a file beside it their names."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from judging.canvas import Canvas, foreign_mark
from judging.indexed import masks_in
from judging.marks import Mark
from judging.pictures import open_picture
from labeler.datasets.models import Image
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.jobs.kinds import Skipped

NAME = re.compile(r"(instance_\d+_)?(ADE_[a-z]+_\d+)(_seg\.png|_parts_\d+\.png|_atr\.txt|\.json|(?(1)\.png|$^))")


def recognises(document: Document) -> bool:
    found = NAME.fullmatch(document.file_name)
    is_other_json = document.suffix == ".json" and "annotation" not in document.keys
    return document.options.pngs != "images" and found is not None and not is_other_json


def read(document: Document) -> Iterable[Entry] | Callable[[], str]:
    _, photo, ending = NAME.findall(document.file_name)[0]
    if ending.startswith("_parts"):
        raise Skipped("ADE20K's parts of objects are not read")
    if ending != "_seg.png":
        document.result["is_part"] = True
        return lambda: f"it is read with {photo}_seg.png"

    def marks(image: Image) -> list[Mark]:
        with document.open() as file, open_picture(file) as picture:
            red, green, blue = np.moveaxis(np.asarray(picture.convert("RGB"), np.int32), 2, 0)
        canvas = Canvas.declared(red.shape[1], red.shape[0], image.size, image.orientation)
        classes = red // 10 * 256 + green
        masks = masks_in(canvas.upright(np.where(classes, blue << 16 | classes, 0)))
        names = _names(document, photo, [value & 0xFFFF for value in masks])
        return [foreign_mark("box", name, mask=mask) for name, mask in zip(names, masks.values(), strict=True)]

    return [Entry([photo], marks, is_sidecar=True)]


def _names(document: Document, photo: str, classes: list[int]) -> list[Any]:
    """For the objects in the order of their instances."""
    for item in document.job.items.filter(
        name__in=[f"{document.folder}{photo}{end}" for end in (".json", "_atr.txt")], payload__has_key="sha256"
    ):
        if (other := Document.of(item)).suffix == ".txt":  # instance # part level # occluded # name # ...
            rows = [[cell.strip() for cell in line.split("#")] for line in other.lines()]
            if len(listed := [row[3] for row in rows if row[3:] and row[1] == "0"]) == len(classes):
                return listed
        else:
            match other.json():
                case {"annotation": {"object": list(objects)}}:
                    named = {str(one.get("name_ndx")): one.get("name") for one in objects if isinstance(one, dict)}
                    return [named.get(str(number), number) for number in classes]
    document.notes["values that no legend names, labelled by number"] = len(set(classes))
    return classes
