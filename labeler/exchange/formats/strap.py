"""STRAP: one inventory an image. Its schema allows no key of ours."""

from typing import Any

from judging.marks import Mark
from judging.strap.convert import inventory_to_marks, marks_to_inventory
from judging.strap.inventory import Scene, read_inventory
from labeler.exchange.bundle import Bundle
from labeler.exchange.selection import Selection


def recognises(document: dict[str, Any]) -> bool:
    return "objects" in document or "image_summary" in document


def read(document: dict[str, Any]) -> tuple[list[Mark], Scene]:
    return inventory_to_marks(read_inventory(document))


def write(selection: Selection, bundle: Bundle) -> None:
    for chosen in selection:
        inventory = marks_to_inventory(chosen.marks, chosen.scene)
        bundle.write_json(f"{chosen.image.name}.strap.json", inventory.model_dump())
        shaped = [mark for mark in chosen.marks if mark.bounds]
        bundle.losses["whole-image notes"] += len(chosen.marks) - len(shaped)
        for mark, entry in zip(shaped, inventory.objects, strict=True):
            bundle.losses["outlines of points, lines and polygons, written as boxes"] += mark.box is None
            bundle.losses["marks' tags, colours and extra fields"] += bool(mark.tag or mark.color or mark.extra)
            bundle.losses["pixel masks"] += mark.mask is not None
            bundle.losses["scores of objects with no hierarchy"] += mark.score is not None and not entry.hierarchy
