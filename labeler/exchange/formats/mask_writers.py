"""Masks as PNG: indexed by object or by class, one for each object, or transparent where marked."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from judging.canvas import foreign_fields
from judging.crops import crop_pixels
from judging.indexed import Indexed, paint, paint_masks, to_indexed_png
from judging.marks import Mark
from judging.masks import edit_mask, rasterise, union_of
from judging.pictures import to_png
from judging.rle import PixelMask
from labeler.exchange.exports.bundle import Bundle, to_json
from labeler.exchange.exports.selection import Chosen, Selection
from labeler.exchange.formats import legends


def _with_areas(selection: Selection, bundle: Bundle) -> Iterator[Chosen]:
    """Each image with only those of its marks that cover pixels."""
    for chosen in selection:
        kept = [(row, mark) for row, mark in chosen if mark.shape != "note"]
        bundle.losses["whole-image notes"] += len(chosen.marks) - len(kept)
        if selection.options.images:
            bundle.write_image(f"images/{chosen.name}", chosen.image)
        yield replace(chosen, rows=[row for row, _ in kept], marks=[mark for _, mark in kept])


def describe_object(mark: Mark) -> dict[str, Any]:
    described = {"label": mark.label, "tag": mark.tag, "score": mark.score, "extra": foreign_fields(mark) or None}
    return {name: value for name, value in described.items() if value is not None or name == "label"}


def write_instances(selection: Selection, bundle: Bundle) -> None:
    for chosen in _with_areas(selection, bundle):
        size = chosen.image.size
        masks = {number: union_of([mark], size) for number, mark in enumerate(chosen.marks, start=1)}
        values = paint_masks([(mask, number) for number, mask in masks.items() if mask], size)
        bundle.write(f"{chosen.name}.png", to_indexed_png(values))
        legend = dict(zip(masks, map(describe_object, chosen.marks), strict=True))
        bundle.write_json(f"{chosen.name}.legend.json", {"kind": legends.KIND, "values": legend})
        for number, mask in masks.items():
            shown, area = _pixels_shown(values, mask, number)
            bundle.losses["objects that cover no pixel, or lie wholly under others"] += shown == 0
            bundle.losses["objects that lose pixels to smaller ones on top"] += 0 < shown < area


def _pixels_shown(values: Indexed, mask: PixelMask | None, number: int) -> tuple[int, int]:
    """Counts the mask's pixels that kept its number, and all of them. Only its own bounds are looked at."""
    if not mask or not (area := mask.area):
        return 0, 0
    left, top, right, bottom = crop_pixels(mask.bounds, mask.image_size)
    return int(np.count_nonzero(values[top:bottom, left:right] == number)), area


def write_classes(selection: Selection, bundle: Bundle) -> None:
    classes = selection.classes
    for chosen in _with_areas(selection, bundle):
        values = paint([(mark, classes.index_of(row) + 1) for row, mark in chosen], chosen.image.size)
        bundle.write(f"{chosen.name}.png", to_indexed_png(values))
    legend = {value: {"label": name} for value, name in enumerate(classes.names, start=1)}
    bundle.write_json("legend.json", {"kind": legends.KIND, "values": legend})


def write_objects(selection: Selection, bundle: Bundle) -> None:
    with bundle.open("objects.jsonl") as index:
        for chosen in _with_areas(selection, bundle):
            for place, mark in enumerate(chosen.marks, start=1):
                name = f"masks/{chosen.name}/{place}.png"
                bundle.write(name, to_indexed_png(rasterise([mark], chosen.image.size) * np.uint8(255)))
                index.write(to_json({"file": name, "image": chosen.name} | describe_object(mark)) + b"\n")


def write_edit_masks(selection: Selection, bundle: Bundle) -> None:
    for chosen in _with_areas(selection, bundle):
        bundle.write(f"{chosen.name}.png", to_png(edit_mask(chosen.marks, chosen.image.size)))
