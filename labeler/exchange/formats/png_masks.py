"""PNG masks: indexed ones in and out, and binary ones and edit masks out."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image as Pillow

from judging.canvas import Canvas, foreign_fields, foreign_mark
from judging.errors import Refused
from judging.indexed import Indexed, masks_in, paint, to_indexed_png, values_of
from judging.marks import Mark
from judging.masks import edit_mask, pixel_area, rasterise
from judging.pictures import SUFFIXES, open_picture, to_png
from labeler.datasets.models import Image
from labeler.exchange.bundle import Bundle, to_json
from labeler.exchange.documents import Document
from labeler.exchange.entries import Entry
from labeler.exchange.formats import legends
from labeler.exchange.formats.legends import Legend
from labeler.exchange.pairing import find_images
from labeler.exchange.selection import Chosen, Selection

MASK_FOLDER = re.compile(
    r"((train|val|valid|test|gt|seg|class|instance|semantic|object)[ _-]?)*"
    r"(masks?|segs?|segmentations?|labels?|annotations?|anns?|gt)([ _-]?(class|object|train|val|valid|test|png|dir))*"
)
MASK_ENDING = re.compile(r"[._-](mask|seg|segmentation|label|gt)$")
VOID = 255  # in a palette, VOC's value for what was left undecided
BUSY = 0.3  # a picture in which more of the neighbouring pixels differ than this is no mask


class NotAMask(Exception):
    """It is named like one, but it is a picture, and is imported as that."""


def recognises(document: Document) -> bool:
    """By name, since the pixels of a mask are those of a picture too."""
    if not document.start.startswith(b"\x89PNG") or document.options.pngs != "auto":
        return document.start.startswith(b"\x89PNG") and document.options.pngs == "masks"
    stem = document.file_name.casefold().rpartition(".")[0]
    folders = [document.within, *document.name.split("/")[:-1]][-2:]
    is_in_masks = (
        any(MASK_FOLDER.fullmatch(folder.casefold()) for folder in folders) and "image" not in folders[-1].lower()
    )
    return is_in_masks or stem.endswith(tuple(SUFFIXES)) or MASK_ENDING.search(stem) is not None


def read(document: Document) -> Iterator[Entry]:
    legend = legends.legend_for(document)
    with document.open() as file, open_picture(file) as picture:
        picture.load()
    stem = document.file_name.rpartition(".")[0]
    names = list(dict.fromkeys([stem, re.sub(MASK_ENDING.pattern, "", stem, flags=re.IGNORECASE)]))
    try:
        values = _values(picture, legend, document)
    except Refused as cause:
        has_image = any(find_images(document, [Entry(names, lambda image: None, is_sidecar=True)], document.job))
        if document.options.pngs == "auto" and not has_image:
            raise NotAMask from None
        raise Refused(f"{cause}. If it is a picture, import it with --pngs images") from None

    def marks(image: Image) -> list[Mark]:
        canvas = Canvas.declared(*picture.size, image.size, image.orientation)
        masks = masks_in(canvas.upright(values))
        if picture.mode == "P" and VOID not in legend.values and VOID in masks:
            del masks[VOID]
            document.notes[f"value {VOID} is taken for void, as in VOC"] = 1
        if unnamed := masks.keys() - legend.values.keys() if masks.keys() != {VOID} else ():
            document.notes["values that no legend names, labelled by number"] = len(unnamed)
        return [
            _read_mark(legend.values.get(value, {"label": value if value in unnamed else None}), mask)
            for value, mask in masks.items()
        ]

    yield Entry(names, marks, is_sidecar=True)


def _read_mark(meaning: dict[str, Any], mask: Any) -> Mark:
    extra = meaning["extra"] if isinstance(meaning.get("extra"), dict) else {}
    label = meaning.get("label", meaning.get("name"))
    return foreign_mark("box", label, mask=mask, score=meaning.get("score"), tag=meaning.get("tag"), extra=extra)


def _values(picture: Pillow.Image, legend: Legend, document: Document) -> Indexed:
    pixels = np.asarray(picture)
    changes = pixels[:, 1:] != pixels[:, :-1]
    is_busy = changes.size > 4096 and (changes.any(axis=2) if pixels.ndim == 3 else changes).mean() > BUSY
    if is_busy and document.options.pngs == "auto":
        raise NotAMask
    if picture.mode == "RGBA" and not pixels[..., :3].any():  # an edit mask
        return np.where(pixels[..., 3] == 0, VOID, 0)
    if picture.mode in ("RGB", "RGBA") and legend.colours:
        return _by_colour(pixels[..., :3], legend)
    values = values_of(picture)
    if picture.mode != "P" and not legend.values and values.max() == VOID:
        counts = np.bincount(values.ravel())
        if np.count_nonzero(counts) > 32 and counts[1:VOID].max() < counts[VOID] / 10:
            raise Refused("its edges are blended, so each grey would be an object; save it with no smoothing")
    return values


def _by_colour(pixels: Any, legend: Legend) -> Indexed:
    codes, places = np.unique(pixels.astype(np.int32) @ [65536, 256, 1], return_inverse=True)
    colours = [(code >> 16, code >> 8 & 255, code & 255) for code in codes.tolist()]
    if unknown := [colour for colour in colours if colour not in legend.colours and any(colour)]:
        raise Refused("its legend has no colour {},{},{}".format(*unknown[0]))
    return np.array([legend.colours.get(colour, 0) for colour in colours])[places].reshape(pixels.shape[:2])


def _with_areas(selection: Selection, bundle: Bundle) -> Iterator[Chosen]:
    """Each image with only those of its marks that cover pixels."""
    for chosen in selection:
        kept = [(row, mark) for row, mark in chosen if mark.shape != "note"]
        bundle.losses["whole-image notes"] += len(chosen.marks) - len(kept)
        if selection.options.images:
            bundle.write_image(f"images/{chosen.image.name}", chosen.image)
        yield replace(chosen, rows=[row for row, _ in kept], marks=[mark for _, mark in kept])


def describe_object(mark: Mark) -> dict[str, Any]:
    described = {"label": mark.label, "tag": mark.tag, "score": mark.score, "extra": foreign_fields(mark) or None}
    return {name: value for name, value in described.items() if value is not None or name == "label"}


def write_instances(selection: Selection, bundle: Bundle) -> None:
    for chosen in _with_areas(selection, bundle):
        numbers = range(1, len(chosen.marks) + 1)
        values = paint(list(zip(chosen.marks, numbers, strict=True)), chosen.image.size)
        bundle.write(f"{chosen.image.name}.png", to_indexed_png(values))
        legend = dict(zip(numbers, map(describe_object, chosen.marks), strict=True))
        bundle.write_json(f"{chosen.image.name}.legend.json", {"kind": legends.KIND, "values": legend})
        shown = np.bincount(values.ravel(order="K"), minlength=len(numbers) + 1)[1:]
        bundle.losses["objects that cover no pixel, or lie wholly under others"] += int((shown == 0).sum())
        bundle.losses["objects that lose pixels to smaller ones on top"] += sum(
            0 < pixels < pixel_area(mark, chosen.image.size)
            for mark, pixels in zip(chosen.marks, shown.tolist(), strict=True)
        )


def write_classes(selection: Selection, bundle: Bundle) -> None:
    classes = selection.classes
    for chosen in _with_areas(selection, bundle):
        values = paint([(mark, classes.index_of(row) + 1) for row, mark in chosen], chosen.image.size)
        bundle.write(f"{chosen.image.name}.png", to_indexed_png(values))
    legend = {value: {"label": name} for value, name in enumerate(classes.names, start=1)}
    bundle.write_json("legend.json", {"kind": legends.KIND, "values": legend})


def write_objects(selection: Selection, bundle: Bundle) -> None:
    with bundle.open("objects.jsonl") as index:
        for chosen in _with_areas(selection, bundle):
            for place, mark in enumerate(chosen.marks, start=1):
                name = f"masks/{chosen.image.name}/{place}.png"
                bundle.write(name, to_indexed_png(rasterise([mark], chosen.image.size) * np.uint8(255)))
                index.write(to_json({"file": name, "image": chosen.image.name} | describe_object(mark)) + b"\n")


def write_edit_masks(selection: Selection, bundle: Bundle) -> None:
    for chosen in _with_areas(selection, bundle):
        bundle.write(f"{chosen.image.name}.png", to_png(edit_mask(chosen.marks, chosen.image.size)))
