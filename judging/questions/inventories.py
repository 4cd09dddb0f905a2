"""Counting questions about a photo, made from its inventory. One is asked only if the inventory settles it."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from judging import geometry
from judging.geometry import Size
from judging.marks import Mark
from judging.questions.counting import Counting, Task
from judging.questions.programs import Count, Entity, Has
from judging.questions.witnesses import TYPES
from judging.strap.convert import marks_to_inventory
from judging.strap.inventory import Inventory, Object, Scene

TASK = Task("photos", "inventory", "object_count", "photos_inventory_v1")
ATTRIBUTES = {"colors": "color_object_count", "materials": "material_object_count"}


def questions_about(
    name: str, marks: Sequence[Mark], scene: Scene | None, size: Size, unasked: Counter[str]
) -> Iterator[Counting]:
    """For each class: how many there are, and how many of each colour and material. `unasked` gets the reasons."""
    shaped = [mark for mark in marks if mark.bounds and mark.label]
    inventory = marks_to_inventory(shaped, scene)
    entities = [_entity(number, entry, size) for number, entry in enumerate(inventory.objects)]
    crowds = {_word(mark.label or "") for mark in shaped if mark.extra.get("iscrowd")}
    for label in sorted({entity["label"] for entity in entities}):
        own = [entity for entity in entities if entity["label"] == label]
        if doubt := "it has a crowd" if label in crowds else _doubt(label, own, inventory):
            unasked[f"questions on a class, since {doubt}"] += 1
            continue
        yield _question(name, entities, "object_count", label)
        for attribute, query in ATTRIBUTES.items():
            if len(own) > 1 and all(entity[attribute] for entity in own):
                for value in _plain_values(attribute, own, entities):
                    yield _question(name, entities, query, label, Has(attribute=attribute, value=value))


def _doubt(label: str, own: list[Entity], inventory: Inventory) -> str:
    if any(entity["count"] > 1 for entity in own):
        return "it has a crowd"
    if not all(geometry.area(entity["bbox"]) for entity in own):
        return "one of its marks has no area"
    if any(label in _words(item.possible_classes) for item in inventory.uncertain_or_ambiguous_items):
        return "an uncertain item may belong to it"
    for entry in inventory.objects:
        is_own = _word(entry.basic_label) == label
        if entry.rendition and (is_own or _mentions(_word(entry.rendition.depicts), label)):
            return "there is a likeness of it"
        levels = [*entry.hierarchy.coarser_levels, *entry.hierarchy.finer_levels] if entry.hierarchy else []
        if not is_own and label in _words(level.label for level in levels):
            return "an object with another label belongs to it too"
    return ""


def _plain_values(attribute: str, own: list[Entity], entities: list[Entity]) -> list[str]:
    """Those of the class, and one from elsewhere in the picture, whose answer is 0. Not "red" beside "dark red"."""
    held = {value for entity in own for value in entity[attribute]}
    every = {value for entity in entities for value in entity[attribute]}
    plain = {value for value in every if not any(set(value.split()) & set(other.split()) for other in held - {value})}
    return [*sorted(plain & held), *sorted(plain - held)[:1]]


def _question(name: str, entities: list[Entity], query: str, label: str, having: Has | None = None) -> Counting:
    slots = {"label": label} | ({"value": having.value} if having else {})
    program = Count(filter=[Has(attribute="label", value=label), *filter(None, [having])])
    seed = zlib.crc32(f"{name} {program.model_dump_json()}".encode())
    return Counting(TASK, query, seed, {"entities": entities}, program, slots, operands=dict(slots))


def _entity(number: int, entry: Object, size: Size) -> Entity:
    kind, box = TYPES["bbox"], Mark(shape="box", box=entry.location.bounding_box)
    return {
        "id": f"entity_{number}",  # an inventory's own ids may repeat
        "label": _word(entry.basic_label),
        "count": entry.count,
        "bbox": kind.write(kind.marks_to_pixels([box], size)),
        **{attribute: sorted(_words(getattr(entry.attributes, attribute))) for attribute in ATTRIBUTES},
    }


def _mentions(text: str, words: str) -> bool:
    return f" {words}" in f" {text}"  # also as a plural


def _words(texts: Iterable[str]) -> set[str]:
    return set(map(_word, texts)) - {""}


def _word(text: str) -> str:
    return " ".join("grey" if word == "gray" else word for word in text.casefold().replace("_", " ").split())
