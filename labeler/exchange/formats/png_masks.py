"""Reads indexed PNG masks, in the folders that segmentation data sets keep them in."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image as Pillow

from judging.canvas import Canvas, foreign_mark
from judging.errors import Refused
from judging.indexed import Indexed, masks_in, values_of
from judging.marks import Mark
from judging.pictures import SUFFIXES, open_picture
from judging.rle import PixelMask
from labeler.datasets.models import Image
from labeler.exchange.documents import Document
from labeler.exchange.entries import Entry
from labeler.exchange.formats import legends
from labeler.exchange.formats.legends import Legend
from labeler.exchange.pairing import SETS, find_images, words_in

MASK_FOLDER = re.compile(
    r"((train|val|valid|test|gt|seg|class|instance|semantic|object)[ _-]?)*"
    r"(masks?|segs?|segmentations?|labels?|annotations?|anns?|gt)([ _-]?(class|object|train|val|valid|test|png|dir))*"
)
OBJECT_FOLDER = re.compile(r"(seg\w*|masks?)[ _-]?(object|instance)|(object|instance)[ _-]?(seg|mask)", re.IGNORECASE)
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
    nearest_first = [document.within, *document.name.split("/")[:-1]][:-4:-1]
    kinds = (_holds_masks(folder.casefold()) for folder in nearest_first)
    is_in_masks = next((kind for kind in kinds if kind is not None), False)
    return is_in_masks or stem.endswith(tuple(SUFFIXES)) or MASK_ENDING.search(stem) is not None


def _holds_masks(folder: str) -> bool | None:
    return True if MASK_FOLDER.fullmatch(folder) else False if re.search("image|img|photo|rgb", folder) else None


def read(document: Document) -> Iterator[Entry]:
    stem, _, suffix = document.file_name.rpartition(".")
    names = list(dict.fromkeys([stem or suffix, re.sub(MASK_ENDING.pattern, "", stem, flags=re.IGNORECASE) or suffix]))
    of_objects = OBJECT_FOLDER.search(document.folder or document.within) is not None
    legend = legends.legend_for(document, of_classes=not of_objects)
    with document.open() as file, open_picture(file) as picture:
        picture.load()

    def may_be_a_picture() -> bool:
        alone = Entry(names, lambda image: None, is_sidecar=True)
        return document.options.pngs == "auto" and not any(find_images(document, [alone], document.job))

    beside = [f"{document.folder}{stem}{ending}" for ending in (".json", ".xml", ".txt")]
    if document.job.items.filter(name__in=beside).exists() and may_be_a_picture():
        raise NotAMask
    try:
        values = _values(picture, legend, document, of_objects=of_objects)
    except Refused as cause:
        if may_be_a_picture():
            raise NotAMask from None
        raise Refused(f"{cause}. If it is a picture, import it with --pngs images") from None

    def marks(image: Image) -> list[Mark]:
        upright = Canvas.declared(*picture.size, image.size, image.orientation).upright(values)
        masks = masks_in(upright)
        ground = str(legend.values.get(0, {}).get("label", "background"))
        if not legends.BACKGROUND.fullmatch(ground) and not upright.all():
            masks = {0: PixelMask.from_array(upright == 0)} | masks
        if picture.mode == "P" and VOID not in legend.values and VOID in masks:
            del masks[VOID]
            document.notes[f"value {VOID} is taken for void, as in VOC"] = 1
        if not legend.values and len(masks) <= 1 and (label := _label_of_folder(document, image)):
            others = [mark for mark in _masked_so_far(image, document.folder[: -len(label) - 1]) if mark.label != label]
            own = [_read_mark({"label": label}, mask) for mask in masks.values()]
            return sorted(others + own, key=lambda mark: mark.label or "")
        classes = _masked_so_far(image, "") if of_objects else []
        meanings = {value: legend.values.get(value) or _class_under(mask, classes) for value, mask in masks.items()}
        if unnamed := [value for value in masks if not meanings[value] and masks.keys() != {VOID}]:
            document.notes["values that no legend names, labelled by number"] = len(unnamed)
        return [_read_mark(meanings[v] or {"label": v if unnamed else None}, mask) for v, mask in masks.items()]

    yield Entry(names, marks, is_sidecar=True)


def _label_of_folder(document: Document, image: Image) -> str:
    """`masks/cat/1.png` and `masks/dog/1.png` are two parts of one image's marks."""
    above, _, folder = document.folder.rstrip("/").rpartition("/")
    is_below_masks = _holds_masks((above.rpartition("/")[2] or document.within).casefold())
    is_own = words_in(folder) - SETS and not words_in(folder) <= words_in(image.name.rpartition("/")[0])
    return folder if is_below_masks and is_own else ""


def _masked_so_far(image: Image, folder: str) -> list[Mark]:
    """The image's marks, if they came from a PNG below that folder."""
    author = image.annotation.author if image.annotation else ""
    is_from_there = author.startswith(folder) and author.lower().endswith(".png")
    return [row.to_mark() for row in image.annotation.mark_rows()] if image.annotation and is_from_there else []


def _class_under(mask: PixelMask, classes: list[Mark]) -> dict[str, Any] | None:
    """VOC numbers an image's objects in one mask, and gives their classes in another."""
    if not classes:
        return None
    pixels = mask.to_array()
    shared = [(int((mark.mask.to_array() & pixels).sum()), mark.label or "") for mark in classes if mark.mask]
    return {"label": max(shared)[1]} if shared and max(shared)[0] else None


def _read_mark(meaning: dict[str, Any], mask: Any) -> Mark:
    extra = meaning["extra"] if isinstance(meaning.get("extra"), dict) else {}
    label = meaning.get("label", meaning.get("name"))
    return foreign_mark("box", label, mask=mask, score=meaning.get("score"), tag=meaning.get("tag"), extra=extra)


def _values(picture: Pillow.Image, legend: Legend, document: Document, *, of_objects: bool) -> Indexed:
    pixels = np.asarray(picture)
    changes = pixels[:, 1:] != pixels[:, :-1]
    is_busy = changes.size > 4096 and (changes.any(axis=2) if pixels.ndim == 3 else changes).mean() > BUSY
    if is_busy and document.options.pngs == "auto":
        raise NotAMask
    if picture.mode == "RGBA" and not pixels[..., :3].any():  # an edit mask
        return np.where(pixels[..., 3] == 0, VOID, 0)
    if picture.mode in ("RGB", "RGBA") and legend.colours:
        return _by_colour(pixels[..., :3], legend)
    if picture.mode == "RGB" and of_objects and (pixels != pixels[..., :1]).any():  # a colour for each object
        colours, places = _colours_in(pixels)
        return places + int(any(colours[0]))
    values = values_of(picture)
    if picture.mode != "P" and not legend.values and values.max() == VOID:
        counts = np.bincount(values.ravel())
        if np.count_nonzero(counts) > 32 and counts[1:VOID].max() < counts[VOID] / 10:
            raise Refused("its edges are blended, so each grey would be an object; save it with no smoothing")
    return values


def _colours_in(pixels: Any) -> tuple[list[tuple[int, int, int]], Indexed]:
    """Each colour once, with black first if it is there, and each pixel's place among them."""
    codes, places = np.unique(pixels.astype(np.int32) @ [65536, 256, 1], return_inverse=True)
    return [(code >> 16, code >> 8 & 255, code & 255) for code in codes.tolist()], places.reshape(pixels.shape[:2])


def _by_colour(pixels: Any, legend: Legend) -> Indexed:
    colours, places = _colours_in(pixels)
    if unknown := [colour for colour in colours if colour not in legend.colours and any(colour)]:
        raise Refused("its legend has no colour {},{},{}".format(*unknown[0]))
    return np.array([legend.colours.get(colour, 0) for colour in colours])[places]
