"""STRAP: one inventory an image. Its schema allows no key of ours."""

from collections.abc import Iterator

from judging.strap.convert import inventory_to_marks, marks_to_inventory
from judging.strap.inventory import read_inventory
from judging.strap.rules import RULES, find_breaches
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Selection
from labeler.exchange.formats.rows import NAME_COLUMNS
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.find_files import subject_of


def recognises(document: Document) -> bool:
    keys = document.keys
    if keys.keys() & NAME_COLUMNS:  # a row, which names its own image
        return False
    # Other tools' files have `objects` too, so that alone counts only in a file that is named as an inventory.
    is_named = document.name.lower().endswith(".strap.json")
    return "image_summary" in keys or ("objects" in keys and (is_named or "basic_label" in document.text_start))


def read(document: Document) -> Iterator[Entry]:
    marks, scene = inventory_to_marks(read_inventory(document.json()))
    yield Entry([subject_of(document.file_name)], lambda image: marks, scene, is_sidecar=True)


def write(selection: Selection, bundle: Bundle) -> None:
    for chosen in selection:
        inventory = marks_to_inventory(chosen.marks, chosen.scene, selection.classes.parents)
        bundle.write_json(f"{chosen.name}.strap.json", inventory.to_json())
        if selection.options.images:
            bundle.write_image(chosen.name, chosen.image)
        breaches = {(one.rule, one.index) for one in find_breaches(inventory)}
        bundle.losses.update(f"breaches of STRAP's rules, where {RULES[rule].lower()}" for rule, _ in breaches)
        shaped = [mark for mark in chosen.marks if mark.bounds]
        bundle.losses["whole-image notes"] += len(chosen.marks) - len(shaped)
        for mark, entry in zip(shaped, inventory.objects, strict=True):
            bundle.losses["outlines of points, lines and polygons, written as boxes"] += mark.box is None
            bundle.losses["marks' tags, colours and extra fields"] += bool(mark.tag or mark.color or mark.extra)
            bundle.losses["pixel masks"] += mark.mask is not None
            bundle.losses["scores of objects with no hierarchy"] += mark.score is not None and not entry.hierarchy
