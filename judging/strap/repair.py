"""Keeps an inventory true when objects are rejected or fixed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from judging import geometry
from judging.geometry import Box
from judging.marks import Mark
from judging.strap import describe
from judging.strap.convert import mark_to_object, object_details, object_ids
from judging.strap.inventory import Interaction, Object, Scene
from judging.taxonomy import coarser_labels


def without(kept: Sequence[Mark], dropped: Sequence[Mark], scene: Scene | None) -> tuple[list[Mark], Scene | None]:
    """The kept marks and the scene, with nothing left that refers to a dropped object."""
    if not dropped:
        return list(kept), scene
    gone = object_ids(dropped) - object_ids(kept)
    sizes = Counter(mark.strap["group_id"] for mark in kept if mark.strap)
    lone = {mark.strap["group_id"] for mark in dropped if mark.strap and sizes[mark.strap["group_id"]] < 2}
    if not gone and not lone:
        return list(kept), scene
    marks = [
        mark.model_copy(update={"strap": _unlinked(mark.strap, gone, lone)}) if mark.strap else mark for mark in kept
    ]
    if scene is None:
        return marks, None
    interactions = [rest for interaction in scene.interactions if (rest := remainder(interaction, gone))]
    return marks, scene.model_copy(update={"interactions": interactions})


def _unlinked(details: dict[str, Any], gone: set[int], lone: set[int | None]) -> dict[str, Any]:
    return details | {
        "group_id": None if details["group_id"] in lone else details["group_id"],
        "occluded_by_id": None if details["occluded_by_id"] in gone else details["occluded_by_id"],
        # The item stays: rejecting a backpack's loose box does not say that nobody carries a backpack.
        "associated_items": [
            item | {"object_id": None} if item["object_id"] in gone else item for item in details["associated_items"]
        ],
    }


def remainder(interaction: Interaction, gone: set[int]) -> Interaction | None:
    """What is left of an interaction once these objects are gone."""
    direction = interaction.direction
    ends = {direction.from_object_id, direction.to_object_id}
    if gone.isdisjoint({*ends, *interaction.object_ids}):
        return interaction
    members = [target for target in interaction.object_ids if target not in gone]
    if len(set(members)) < 2 or (direction.is_directional and ends & gone):
        return None
    if not direction.is_directional:
        direction = direction.model_copy(update={"from_object_id": None, "to_object_id": None})
    return interaction.model_copy(update={"object_ids": members, "direction": direction})


def described(mark: Mark, ids: Iterator[int]) -> Mark:
    """A mark that a person added to an inventory: the details that its box gives, under any that they gave."""
    if mark.bounds is None:
        return mark
    given = mark.strap or {}
    derived = mark_to_object(mark.model_copy(update={"strap": None}), iter([0]) if "id" in given else ids)
    return mark.model_copy(update={"strap": object_details(derived) | given})


def follow_fix(old: Mark, new: Mark) -> Mark:
    """Update what was derived from the old label or box. A field that the person also changed is theirs."""
    if new.label != old.label and new.score == old.score:
        new = new.model_copy(update={"score": None})
    if not (old.strap and new.strap and old.bounds and new.bounds):
        return new
    before, after = mark_to_object(old, iter(())), mark_to_object(new, iter(()))
    follows = before.model_copy(deep=True)
    if new.bounds != old.bounds:
        _move(follows, old.bounds, new.bounds)
    if after.basic_label != before.basic_label:
        _relabel(follows, after.basic_label)
    for name in Object.model_fields.keys() - {"location"}:
        if getattr(after, name) == getattr(before, name):
            setattr(after, name, getattr(follows, name))
    if after.location.anchor_point == before.location.anchor_point:
        after.location.anchor_point = follows.location.anchor_point
    return new.model_copy(update={"strap": object_details(after)})


def renamed(details: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    """Details under a label's new name. Levels that came from our table follow it, if it has the new name too."""
    text, hierarchy = details["brief_description"], details["hierarchy"]
    levels = hierarchy and [level["label"] for level in hierarchy["coarser_levels"]]
    if levels == coarser_labels(old) and coarser_labels(new):
        hierarchy = hierarchy | describe.hierarchy(new, hierarchy["basic_confidence"]).model_dump(
            include={"coarser_levels"}
        )
    return details | {"brief_description": _reworded(text, old, new) or text, "hierarchy": hierarchy}


def _reworded(text: str, old: str, new: str) -> str | None:
    worded, count = re.subn(rf"\b{re.escape(old)}\b", lambda _: new, text)
    return worded if count and old else None


def _move(entry: Object, old: Box, new: Box) -> None:
    if entry.location.anchor_point == list(geometry.centre(old)) or not geometry.contains(
        new, entry.location.anchor_point
    ):
        entry.location.anchor_point = list(geometry.centre(new))
    if entry.bounding_description == describe.position_in_words(old):
        entry.bounding_description = describe.position_in_words(new)
    if entry.brief_description == describe.brief_description(entry.basic_label, old):
        entry.brief_description = describe.brief_description(entry.basic_label, new)


def _relabel(entry: Object, label: str) -> None:
    entry.brief_description = _reworded(entry.brief_description, entry.basic_label, label) or label
    entry.confusable_with = []
    if entry.hierarchy:
        entry.hierarchy = describe.hierarchy(label, 1.0)
