"""Reads masks, which are mostly PNG files, in the folders that segmentation data sets keep them in."""

import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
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
from labeler.exchange.formats import legends
from labeler.exchange.formats.legends import Legend
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.pair_images import SETS, find_images, words_in

MASK_FOLDER = re.compile(
    r"((train|val|valid|test|gt|seg|sem|class|instance|semantic|object|pixel|stuffthing|colou?r)[ _-]?)*"
    r"(masks?|segs?|segmentations?|labels?|annot(ation)?s?|anns?|gts?|(tri)?maps|ground[ _-]?truths?"
    r"|semantics?|instances?|labeledapproved|gtfine)"
    r"([ _-]?(class|object|instance|train|val|valid|test|png|dir|ids?|rgb|colou?r|full))*"
)
OBJECT_FOLDER = re.compile(
    r"(seg\w*|masks?|annotations?)[ _-]?(object|instance)|(object|instance)[ _-]?(seg|mask)|(^|/)instances?(/|$)",
    re.IGNORECASE,
)
MASK_ENDING = re.compile(r"[._-](masks?|seg|segmentation|labels?|labelids|gt|anno?|trimap)$", re.IGNORECASE)
SHORT_ENDING = re.compile(r"_(L|P|m|lab|manual\d|1stHO|train_id|color)$")  # these count only in a folder of masks
PHOTO_ENDINGS = ("_sat", "_img", "_image", "_rgb", "_training")
LOSSLESS = (b"\x89PNG", b"GIF8", b"BM", b"II*\0", b"MM\0*")
JPEG = b"\xff\xd8"
BRUSH_EXPORT = re.compile(r"task-\d+-annotation-\d+-by-.*\.png")
VOID = 255  # in a palette, VOC's value for what was left undecided
FLAT, PALETTE_BYTES = 25, 800  # pixels to a byte, which no photo reaches
BUSY = 0.3  # a picture in which more of the neighbouring pixels differ than this is no mask


class NotAMask(Exception):
    """It is named like one, but it is a picture, and is imported as that."""


def recognises(document: Document) -> bool:
    return is_named_as_mask(document) or _is_flat(document)


def _is_flat(document: Document) -> bool:
    """A PNG of one channel that packs as only a few even areas do, outside the folders for photos."""
    if len(start := document.start) < 26 or not start.startswith(b"\x89PNG") or document.options.pngs != "auto":
        return False
    width, height, depth, colours = struct.unpack_from(">IIBB", start, 16)
    is_for_photos = _holds_masks(f"{document.within}/{document.folder}".split("/")[-2].casefold()) is False
    is_packed = document.size < width * height / FLAT + PALETTE_BYTES * (colours == 3)
    return colours in (0, 3) and depth <= 8 and is_packed and not is_for_photos


def is_named_as_mask(document: Document) -> bool:
    is_png, told = document.start.startswith(b"\x89PNG"), document.options.pngs
    if told == "images" or not document.start.startswith((*LOSSLESS, JPEG)) or document.suffix not in SUFFIXES:
        return is_png and told == "masks"
    if is_png and (told == "masks" or BRUSH_EXPORT.fullmatch(document.file_name)):
        return True
    stem = document.file_name.casefold().rpartition(".")[0]
    nearest_first = [document.within, *document.name.split("/")[:-1]][:-4:-1]
    kinds = (_holds_masks(folder.casefold()) for folder in nearest_first)
    is_in_masks = next((kind for kind in kinds if kind is not None), False)
    return is_in_masks or (is_png and stem.endswith(tuple(SUFFIXES))) or MASK_ENDING.search(stem) is not None


def _holds_masks(folder: str) -> bool | None:
    return True if MASK_FOLDER.fullmatch(folder) else False if re.search("image|img|photo|rgb", folder) else None


def read(document: Document) -> Iterator[Entry]:
    stem, _, suffix = document.file_name.rpartition(".")
    if not is_named_as_mask(document):
        _require_photo(document, stem or suffix)
    if BRUSH_EXPORT.fullmatch(document.file_name):
        raise Refused(
            "it looks like Label Studio's brush export, which does not name its image; export as JSON instead"
        )
    plain = SHORT_ENDING.sub("", MASK_ENDING.sub("", stem)) or suffix
    names = list(dict.fromkeys([stem or suffix, plain, *(plain + ending for ending in PHOTO_ENDINGS)]))
    of_objects = OBJECT_FOLDER.search(document.folder or document.within) is not None
    legend = legends.legend_for(document, of_classes=not of_objects)
    beside = [f"{document.folder}{stem}{ending}" for ending in (".json", ".xml", ".txt")]
    is_doubtful = not document.start.startswith(b"\x89PNG") or document.job.items.filter(name__in=beside).exists()
    if is_doubtful and _may_be_a_picture(document, names):
        raise NotAMask
    with document.open() as file, open_picture(file) as picture:
        picture.load()
    try:
        values = _values(picture, legend, document, of_objects=of_objects)
    except Refused as cause:
        if _may_be_a_picture(document, names):
            raise NotAMask from None
        raise Refused(f"{cause}. If it is a picture, import it with --pngs images") from None
    mask = MaskFile(document, values, legend, of_objects, has_palette=picture.mode == "P" and picture.format != "GIF")
    yield Entry(names, mask.marks, is_sidecar=True)


def _require_photo(document: Document, stem: str) -> None:
    """With nothing in its name to say so, it is a mask only if a photo has its stem and its size."""
    [photo] = find_images(document, [Entry([stem], lambda image: None, is_sidecar=True)], document.job)
    is_other = isinstance(photo, Image) and photo.sha256 != document.sha256 and photo.name != document.name
    if not (is_other and isinstance(photo, Image) and photo.size == struct.unpack_from(">II", document.start, 16)):
        raise NotAMask
    document.notes["taken for a mask, since it is flat and a photo has its name; if not, use --pngs images"] = 1


def _may_be_a_picture(document: Document, names: list[str]) -> bool:
    """So long as the project has no image that it could be the mask of."""
    alone = Entry(names, lambda image: None, is_sidecar=True)
    is_told = document.options.pngs == "masks" and document.suffix == ".png"
    return not is_told and not any(find_images(document, [alone], document.job))


@dataclass(frozen=True)
class MaskFile:
    document: Document
    values: Indexed
    legend: Legend
    of_objects: bool  # its values number the objects, and say nothing of their classes
    has_palette: bool

    def marks(self, image: Image) -> list[Mark]:
        height, width = self.values.shape
        upright = Canvas.declared(width, height, image.size, image.orientation).upright(self.values)
        masks = self._masks(upright)
        if not self.legend.values and len(masks) <= 1 and (label := _label_of_folder(self.document, image)):
            return self._beside_other_labels(image, label, masks.values())
        classes = _classes_under(upright, _masked_so_far(image, "")) if self.of_objects else {}
        meanings = classes | {value: meaning for value, meaning in self.legend.values.items() if meaning}
        if masks.keys() == {VOID}:  # black and white, where the number means nothing
            meanings.setdefault(VOID, {})
        if unnamed := masks.keys() - meanings.keys():
            self.document.notes["values that no legend names, labelled by number, with 0 as the background"] = len(
                unnamed
            )
        return [_read_mark(meanings.get(value, {"label": value}), mask) for value, mask in masks.items()]

    def _masks(self, upright: Indexed) -> dict[int, PixelMask]:
        masks = masks_in(upright)
        ground = str(self.legend.values.get(0, {}).get("label", "background"))
        if not legends.BACKGROUND.fullmatch(ground) and not upright.all():
            masks = {0: PixelMask.from_array(upright == 0)} | masks
        masks = {value: mask for value, mask in masks.items() if not self.legend.values.get(value, {}).get("is_ground")}
        if self.has_palette and VOID not in self.legend.values and VOID in masks:
            del masks[VOID]
            self.document.notes[f"value {VOID} is taken for void, as in VOC"] = 1
        return masks

    def _beside_other_labels(self, image: Image, label: str, masks: Iterable[PixelMask]) -> list[Mark]:
        above = self.document.folder.removesuffix(f"{label}/")
        others = [mark for mark in _masked_so_far(image, above) if mark.label != label]
        own = [_read_mark({"label": label}, mask) for mask in masks]
        return sorted(others + own, key=lambda mark: mark.label or "")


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


def _classes_under(objects: Indexed, classes: list[Mark]) -> dict[int, dict[str, Any]]:
    """VOC numbers an image's objects in one mask, and gives their classes in another. Most pixels decide."""
    shares = []
    for mark in classes:
        if mark.mask:
            values, counts = np.unique(objects[mark.mask.to_array()], return_counts=True)
            shares += [(count, mark.label or "", value) for count, value in zip(counts, values.tolist(), strict=True)]
    return {value: {"label": label} for _, label, value in sorted(shares)}


def _read_mark(meaning: dict[str, Any], mask: PixelMask) -> Mark:
    extra = meaning["extra"] if isinstance(meaning.get("extra"), dict) else {}
    label = meaning.get("label", meaning.get("name"))
    return foreign_mark("box", label, mask=mask, score=meaning.get("score"), tag=meaning.get("tag"), extra=extra)


def _values(picture: Pillow.Image, legend: Legend, document: Document, *, of_objects: bool) -> Indexed:
    if picture.format == "JPEG":
        return _black_and_white(np.asarray(picture.convert("L")), document)
    pixels = np.asarray(picture)
    changes = pixels[:, 1:] != pixels[:, :-1]
    is_busy = changes.size > 4096 and (changes.any(axis=2) if pixels.ndim == 3 else changes).mean() > BUSY
    if is_busy and document.options.pngs == "auto":
        raise NotAMask
    if picture.mode == "RGBA" and not pixels[..., :3].any():  # an edit mask
        return np.where(pixels[..., 3] == 0, VOID, 0)
    if picture.mode in ("RGB", "RGBA") and legend.colours and not _holds_values(pixels, legend):
        return _by_colour(pixels[..., :3], legend)
    if picture.mode == "RGB" and of_objects and (pixels != pixels[..., :1]).any():  # a colour for each object
        colours, places = _colours_in(pixels)
        return places + int(any(colours[0]))
    values = values_of(picture)
    if picture.format == "GIF" and len(picture.convert("L").getcolors() or ()) <= 2:  # its palette is in no fixed order
        return np.where(np.asarray(picture.convert("L")) > 127, VOID, 0)
    if picture.mode != "P" and not legend.values and values.max() == VOID:
        counts = np.bincount(values.ravel())
        if np.count_nonzero(counts) > 32 and counts[1:VOID].max() < counts[VOID] / 10:
            raise Refused("its edges are blended, so each grey would be an object; save it with no smoothing")
    return values


def _holds_values(pixels: Any, legend: Legend) -> bool:
    """Whether it is greys that its legend does not list as colours."""
    is_grey = not (pixels[..., :3] != pixels[..., :1]).any()
    return is_grey and any((grey,) * 3 not in legend.colours for grey in np.unique(pixels[..., 0]).tolist() if grey)


def _black_and_white(greys: Any, document: Document) -> Indexed:
    """JPEG blurs a mask's values, so only two can be told apart. Anything else is a photo."""
    if ((greys > 32) & (greys < 224)).mean() > 0.05:
        raise NotAMask
    document.notes["a JPEG mask, read as black and white"] = 1
    return np.where(greys > 127, VOID, 0)


def _colours_in(pixels: Any) -> tuple[list[tuple[int, int, int]], Indexed]:
    """Each colour once, with black first if it is there, and each pixel's place among them."""
    codes, places = np.unique(pixels.astype(np.int32) @ [65536, 256, 1], return_inverse=True)
    return [(code >> 16, code >> 8 & 255, code & 255) for code in codes.tolist()], places.reshape(pixels.shape[:2])


def _by_colour(pixels: Any, legend: Legend) -> Indexed:
    colours, places = _colours_in(pixels)
    if unknown := [colour for colour in colours if colour not in legend.colours and any(colour)]:
        raise Refused("its legend has no colour {},{},{}".format(*unknown[0]))
    return np.array([legend.colours.get(colour, 0) for colour in colours])[places]
