"""Cityscapes: several files say the same about each photo, and the one that says most is read."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from judging.canvas import Canvas, foreign_mark
from judging.indexed import masks_in, read_indexed
from judging.marks import Mark
from labeler.datasets.models import Image
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, listed, marks_of, numbered
from labeler.jobs.kinds import Skipped

KINDS = ("instanceIds.png", "labelIds.png", "instanceTrainIds.png", "labelTrainIds.png", "polygons.json", "color.png")
NAME = re.compile(rf"(.+)_(gtFine|gtCoarse)_({'|'.join(map(re.escape, KINDS))})")
LABELS = (  # noqa: SIM905 - by id
    "unlabeled,ego vehicle,rectification border,out of roi,static,dynamic,ground,road,sidewalk,parking,rail track,"
    "building,wall,fence,guard rail,bridge,tunnel,pole,polegroup,traffic light,traffic sign,vegetation,terrain,sky,"
    "person,rider,car,truck,bus,caravan,trailer,train,motorcycle,bicycle"
).split(",")
TRAINED = (7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33)  # the id of each train id
FIRST_THING, IGNORED = 24, 255


def recognises(document: Document) -> bool:
    return document.options.pngs != "images" and NAME.fullmatch(document.file_name) is not None


def read(document: Document) -> Iterable[Entry] | Callable[[], str]:
    photo, quality, kind = NAME.findall(document.file_name)[0]
    better = [f"{document.folder}{photo}_{quality}_{other}" for other in KINDS[: KINDS.index(kind)]]
    if item := document.job.items.filter(name__in=better).first():
        document.result["is_part"] = True
        return lambda: f"{item.name.rpartition('/')[2]} says the same"
    if kind == "color.png":
        raise Skipped("a picture of a Cityscapes mask; import its labelIds or instanceIds file")

    def marks(image: Image) -> list[Mark]:
        return _polygons(document.json(), image) if kind == "polygons.json" else _masks(document, kind, image)

    return [Entry([f"{photo}_leftImg8bit", photo], marks, is_sidecar=True)]


def _masks(document: Document, kind: str, image: Image) -> list[Mark]:
    """An instance's value is its label's id times 1,000, plus its number."""
    with document.open() as file:
        values = read_indexed(file).astype("int32")
    canvas = Canvas.declared(values.shape[1], values.shape[0], image.size, image.orientation)
    names = dict(enumerate(TRAINED)) if "Train" in kind else {number: number for number in range(1, len(LABELS))}
    marks = []
    for value, mask in masks_in(canvas.upright(values) + 1).items():  # since 0 is the road among train ids
        number = (value - 1) // 1000 if value > 1000 else value - 1
        if number in names or number not in (0, IGNORED):
            is_crowd = kind.startswith("instance") and value <= 1000 and names.get(number, 0) >= FIRST_THING
            label = LABELS[names[number]] if number in names else number
            marks.append(foreign_mark("box", label, mask=mask, extra={"iscrowd": 1} if is_crowd else {}))
    return marks


def _polygons(data: Any, image: Image) -> list[Mark]:
    data = data if isinstance(data, dict) else {"objects": data}
    canvas = Canvas.declared(data.get("imgWidth"), data.get("imgHeight"), image.size, image.orientation)
    objects = [one for one in listed(data, "objects") if not one.get("deleted")]
    return marks_of(
        numbered("object", objects),
        lambda one: [foreign_mark("polygon", one.get("label"), points=canvas.points(one.get("polygon")))],
    )
