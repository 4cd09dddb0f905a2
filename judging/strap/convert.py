"""Inventory to marks and back.

An object's label and box become its mark's own. Everything else stays in `Mark.strap`, and what belongs to
no object stays in a `Scene` beside the marks.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from judging import geometry
from judging.geometry import Box
from judging.marks import Mark
from judging.strap.describe import describe_box
from judging.strap.inventory import Inventory, Object, Scene, empty_scene
from judging.strap.levels import Parents, with_levels

UNNAMED = "object"


def inventory_to_marks(inventory: Inventory) -> tuple[list[Mark], Scene]:
    scene = Scene(**{name: getattr(inventory, name) for name in Scene.model_fields})
    return [object_to_mark(entry) for entry in inventory.objects], scene


def marks_to_inventory(marks: Sequence[Mark], scene: Scene | None, parents: Parents | None = None) -> Inventory:
    """A mark with no STRAP details gets those that its box gives. Notes have no place and are left out."""
    ids = unused_ids(marks)
    objects = [with_levels(mark_to_object(mark, ids), parents or {}) for mark in marks if mark.bounds]
    return Inventory(objects=objects, **dict(scene or empty_scene()))


def under_parents(mark: Mark, parents: Parents) -> Mark:
    """With the coarser levels that its label's parents give, if it is an inventory's object."""
    if not (mark.strap and mark.bounds and mark.label in parents):
        return mark
    return mark.model_copy(update={"strap": object_details(with_levels(mark_to_object(mark, iter(())), parents))})


def object_to_mark(entry: Object) -> Mark:
    return Mark(
        shape="box",
        box=geometry.in_order(entry.location.bounding_box),
        label=entry.basic_label,
        score=entry.hierarchy.basic_confidence if entry.hierarchy else None,
        strap=object_details(entry),
    )


def object_details(entry: Object) -> dict[str, Any]:
    details = entry.model_dump(exclude={"basic_label"})
    box = details["location"]["bounding_box"]
    # A reversed box is kept as written, so that nothing is lost and the finding can be shown.
    if tuple(box) == geometry.in_order(box):
        del details["location"]["bounding_box"]
    return details


def mark_to_object(mark: Mark, ids: Iterator[int]) -> Object:
    box = mark.bounds
    assert box is not None, "a note is no object"
    label = mark.label if mark.label is not None else mark.tag or UNNAMED
    if mark.strap is None:
        return describe_box(next(ids), label, box, confidence=1.0 if mark.score is None else mark.score)
    return details_to_object(mark.strap, label, box)


def details_to_object(details: dict[str, Any], label: str, box: Box) -> Object:
    location = details.get("location")
    if isinstance(location, dict):
        written = location.get("bounding_box")
        x0, y0, x1, y1 = box
        reversed_forms = ([x1, y0, x0, y1], [x0, y1, x1, y0], [x1, y1, x0, y0])
        location = location | {"bounding_box": written if written in reversed_forms else list(box)}
    return Object.model_validate(details | {"basic_label": label, "location": location})


def holds_an_object(details: Any) -> bool:
    try:
        return isinstance(details, dict) and bool(details_to_object(details, UNNAMED, (0, 0, 1, 1)))
    except ValidationError:
        return False


def object_ids(marks: Iterable[Mark]) -> set[int]:
    ids = (mark.strap.get("id") for mark in marks if mark.strap)
    return {int(value) for value in ids if isinstance(value, int | float)}


def unused_ids(marks: Iterable[Mark]) -> Iterator[int]:
    return itertools.count(max({0, *object_ids(marks)}) + 1)
