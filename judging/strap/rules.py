"""STRAP's written rules that its schema does not check.

Real inventories break them, so each is a finding for a reviewer and never a reason to refuse a file.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from judging import geometry
from judging.strap.inventory import SALIENT, Interaction, Inventory, Object

RULES = {
    "duplicate-id": "Two objects share an id",
    "id-below-one": "An id is below 1",
    "unknown-reference": "A reference points at no object",
    "self-reference": "An object refers to itself",
    "box-order": "A box's corners are reversed",
    "anchor-outside-box": "An anchor is outside its box",
    "salient-without-detail": "A salient object lacks its hierarchy",
    "minor-with-detail": "A minor object has full detail",
    "group-of-one": "A group has one member",
    "small-count": "A count is 2, 3 or 4",
    "covers-unknown-part": "An item covers a part that is not listed",
    "part-not-snake-case": "A part name is not snake_case",
    "unusual-without-note": "An unusual setting is not explained",
    "named-as-depicted": "A likeness is named as what it depicts",
    "blank-name": "A name is blank",
    "undirected-with-ids": "An undirected interaction has ends",
    "directed-without-ids": "A directed interaction lacks an end",
    "undirected-without-note": "An undirected interaction is not explained",
}
SALIENT_ONLY = ("hierarchy", "confusable_with", "context_typicality", "intrinsic_parts", "associated_items")
MIN_CROWD = 5
BLANK = "This needs a name."

Breach = tuple[str, str, str]  # rule, field, message


@dataclass(frozen=True)
class Finding:
    rule: str
    field: str  # a dotted path, from the object if there is an `index` and from the inventory if not
    message: str
    index: int | None  # the object's place in the list, since ids may repeat


def find_breaches(inventory: Inventory) -> list[Finding]:
    ids = Counter(entry.id for entry in inventory.objects)
    groups = Counter(entry.group_id for entry in inventory.objects)
    findings = [
        Finding(*breach, index)
        for index, entry in enumerate(inventory.objects)
        for breach in (*_identity(entry, ids, groups), *_location(entry), *_tier(entry), *_parts(entry), *_words(entry))
    ]
    return findings + [
        Finding(rule, f"interactions.{number}.{field}", message, None)
        for number, interaction in enumerate(inventory.interactions)
        for rule, field, message in _interaction(interaction, ids)
    ]


def _identity(entry: Object, ids: Counter[int], groups: Counter[int | None]) -> Iterator[Breach]:
    if ids[entry.id] > 1:
        yield "duplicate-id", "id", f"Another object also has the id {entry.id}."
    if entry.id < 1:
        yield "id-below-one", "id", "Ids start at 1."
    if entry.group_id is not None and groups[entry.group_id] < 2:
        yield "group-of-one", "group_id", f"No other object is in group {entry.group_id}."
    if 1 < entry.count < MIN_CROWD:
        yield "small-count", "count", f"Fewer than {MIN_CROWD} objects are listed one by one."
    references = {"occluded_by_id": entry.occluded_by_id} | {
        f"associated_items.{number}.object_id": item.object_id for number, item in enumerate(entry.associated_items)
    }
    for field, target in references.items():
        if target == entry.id:
            yield "self-reference", field, "This is the object itself."
        elif target is not None and target not in ids:
            yield "unknown-reference", field, f"There is no object {target}."


def _location(entry: Object) -> Iterator[Breach]:
    box = geometry.in_order(entry.location.bounding_box)
    if list(box) != entry.location.bounding_box:
        yield "box-order", "location.bounding_box", "The corners were not given as x0, y0, x1, y1."
    if not geometry.contains(box, entry.location.anchor_point):
        yield "anchor-outside-box", "location.anchor_point", "The anchor is outside the box."


def _tier(entry: Object) -> Iterator[Breach]:
    if entry.salience < SALIENT:
        for field in SALIENT_ONLY:
            if getattr(entry, field):
                yield "minor-with-detail", field, f"This stays empty below a salience of {SALIENT}."
    elif entry.hierarchy is None:
        yield "salient-without-detail", "hierarchy", f"A salience of {SALIENT} or more calls for a hierarchy."
    elif not entry.hierarchy.coarser_levels:
        yield "salient-without-detail", "hierarchy.coarser_levels", "Give at least one wider class."


def _parts(entry: Object) -> Iterator[Breach]:
    for part in entry.intrinsic_parts:
        if part != part.lower() or not re.fullmatch(r"[^\W_]+(_[^\W_]+)*", part):
            yield "part-not-snake-case", "intrinsic_parts", f"“{part}” is not snake_case."
    for number, item in enumerate(entry.associated_items):
        for part in item.covers:
            if part not in entry.intrinsic_parts:
                yield (
                    "covers-unknown-part",
                    f"associated_items.{number}.covers",
                    f"“{part}” is not a listed part.",
                )


def _words(entry: Object) -> Iterator[Breach]:
    setting, likeness = entry.context_typicality, entry.rendition
    if setting and not setting.is_typical_context and not (setting.context_note or "").strip():
        yield "unusual-without-note", "context_typicality.context_note", "Say what is unusual about the setting."
    # A painting may depict a painting, and is then rightly named so.
    if likeness and likeness.medium.casefold() != entry.basic_label.casefold() == likeness.depicts.casefold():
        yield "named-as-depicted", "basic_label", f"The label names the thing itself, such as “{likeness.medium}”."
    names = {"basic_label": entry.basic_label}
    names |= {f"associated_items.{number}.item": one.item for number, one in enumerate(entry.associated_items)}
    names |= {f"confusable_with.{number}.class": one.class_ for number, one in enumerate(entry.confusable_with)}
    if likeness:
        names |= {"rendition.medium": likeness.medium, "rendition.depicts": likeness.depicts}
    if tree := entry.hierarchy:
        for side, levels in (("coarser", tree.coarser_levels), ("finer", tree.finer_levels)):
            names |= {f"hierarchy.{side}_levels.{number}.label": one.label for number, one in enumerate(levels)}
    yield from (("blank-name", field, BLANK) for field, name in names.items() if not name.strip())


def _interaction(interaction: Interaction, ids: Counter[int]) -> Iterator[Breach]:
    for target in interaction.object_ids:
        if target not in ids:
            yield "unknown-reference", "object_ids", f"There is no object {target}."
    if len(set(interaction.object_ids)) < 2:
        yield "self-reference", "object_ids", "An interaction needs two different objects."
    if not interaction.kind.strip():
        yield "blank-name", "kind", BLANK
    direction = interaction.direction
    if not direction.is_directional and not (interaction.note or "").strip():
        yield "undirected-without-note", "note", "Say how the relation holds both ways."
    for field in ("from_object_id", "to_object_id"):
        target, path = getattr(direction, field), f"direction.{field}"
        if not direction.is_directional:
            if target is not None:
                yield "undirected-with-ids", path, "With no direction, this stays empty."
        elif target is None:
            yield "directed-without-ids", path, "A direction needs both ends."
        elif target not in interaction.object_ids:
            yield "unknown-reference", path, f"Object {target} is not part of this interaction."
