import pytest
from hypothesis import given
from hypothesis import strategies as st

from judging.strap.convert import inventory_to_marks, marks_to_inventory
from judging.strap.inventory import read_inventory
from judging.strap.repair import follow_fix, without
from judging.strap.review import findings_under_review
from judging.strap.rules import RULES, find_breaches
from tests.build import box, street_inventory

BREACHES = [
    ("objects.4.id", 2, "duplicate-id", 2),
    ("objects.4.id", 0, "id-below-one", 0),
    ("objects.3.occluded_by_id", 9, "unknown-reference", 4),
    ("objects.0.associated_items.0.object_id", 9, "unknown-reference", 1),
    ("interactions.1.object_ids", [3, 9], "unknown-reference", None),
    ("interactions.0.direction.to_object_id", 2, "unknown-reference", None),
    ("objects.3.occluded_by_id", 4, "self-reference", 4),
    ("objects.0.location.bounding_box", [0.7, 0.1, 0.3, 0.9], "box-order", 1),
    ("objects.0.location.anchor_point", [0.1, 0.5], "anchor-outside-box", 1),
    ("objects.1.salience", 0.5, "salient-without-detail", 2),
    ("objects.0.hierarchy.coarser_levels", [], "salient-without-detail", 1),
    ("objects.0.salience", 0.49, "minor-with-detail", 1),
    ("objects.4.group_id", None, "group-of-one", 4),
    ("objects.4.count", 4, "small-count", 5),
    ("objects.0.associated_items.0.covers", ["upper_back"], "covers-unknown-part", 1),
    ("objects.0.intrinsic_parts", ["back", "Left arm"], "part-not-snake-case", 1),
    ("objects.0.context_typicality", {"is_typical_context": False, "context_note": " "}, "unusual-without-note", 1),
    ("objects.3.rendition", {"medium": "statue", "depicts": "Dog"}, "named-as-depicted", 4),
    ("objects.0.hierarchy.coarser_levels.0.label", "", "blank-name", 1),
    ("interactions.1.kind", " ", "blank-name", None),
    ("interactions.1.note", " ", "undirected-without-note", None),
    ("interactions.1.direction.from_object_id", 3, "undirected-with-ids", None),
    ("interactions.0.direction.to_object_id", None, "directed-without-ids", None),
]


def changed(path, value):
    document = place = street_inventory()
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    for step in steps:
        place = place[step]
    place[last] = value
    return read_inventory(document)


def after_rejecting(ids):
    marks, scene = inventory_to_marks(read_inventory(street_inventory()))
    kept, dropped = ([mark for mark in marks if (mark.strap["id"] in ids) == side] for side in (False, True))
    return marks_to_inventory(*without(kept, dropped, scene))


def test_a_sound_inventory_has_no_findings():
    assert find_breaches(changed("objects.4.count", 5)) == []


@pytest.mark.parametrize(("path", "value", "rule", "object_id"), BREACHES)
def test_a_breach_is_named_and_points_at_its_object(path, value, rule, object_id):
    inventory = changed(path, value)
    places = [found.index for found in find_breaches(inventory) if found.rule == rule]
    assert object_id in [None if place is None else inventory.objects[place].id for place in places]


def test_every_rule_is_tested():
    assert {rule for _, _, rule, _ in BREACHES} == RULES.keys()


@pytest.mark.parametrize(("path", "value"), [breach[:2] for breach in BREACHES])
def test_even_a_faulty_inventory_becomes_marks_and_back_without_loss(path, value):
    inventory = changed(path, value)
    assert marks_to_inventory(*inventory_to_marks(inventory)) == inventory


@given(st.sets(st.integers(1, 5)))
def test_whatever_is_rejected_the_rest_breaks_no_rule(ids):
    inventory = after_rejecting(ids)
    assert {entry.id for entry in inventory.objects} == {1, 2, 3, 4, 5} - ids
    assert find_breaches(inventory) == []


def test_rejecting_an_object_keeps_all_that_is_still_true():
    inventory = after_rejecting({2, 3})
    person, dog, _ = inventory.objects
    assert [(item.item, item.object_id) for item in person.associated_items] == [("red backpack", None)]
    assert (dog.occluded_by_id, dog.visibility, dog.group_id) == (None, "occluded", 1)
    assert [(i.kind, i.object_ids) for i in inventory.interactions] == [("beside", [4, 5])]


def test_findings_keep_their_places_when_earlier_things_are_rejected():
    inventory = changed("interactions.1.direction.from_object_id", 3)
    inventory.objects[4].count = 2
    marks, scene = inventory_to_marks(inventory)
    findings = findings_under_review([(mark, mark.label == "person") for mark in marks], scene)
    assert [(f.index, f.field) for f in findings] == [(4, "count"), (None, "interactions.1.direction.from_object_id")]


def test_plain_marks_become_objects_with_unused_ids():
    marks, scene = inventory_to_marks(read_inventory(street_inventory()))
    inventory = marks_to_inventory([box("car"), *marks], scene)
    assert [entry.id for entry in inventory.objects] == [6, 1, 2, 3, 4, 5]
    assert find_breaches(inventory) == []


def test_relabelling_drops_what_was_true_only_of_the_old_label():
    bicycle = inventory_to_marks(read_inventory(street_inventory()))[0][2]
    horse = follow_fix(bicycle, bicycle.changed(label="horse"))
    assert [level["label"] for level in horse.strap["hierarchy"]["coarser_levels"]][:2] == ["mammal", "animal"]
    assert (horse.score, horse.strap["brief_description"]) == (None, "horse at the bottom")


def test_moving_a_box_takes_its_anchor_along_but_not_over_the_persons_own_edit():
    dog = inventory_to_marks(read_inventory(street_inventory()))[0][3]
    moved = follow_fix(dog, dog.changed(box=(0.8, 0, 1, 0.2), strap=dog.strap | {"brief_description": "Rex"}))
    assert moved.strap["location"]["anchor_point"] == [0.9, 0.1]
    assert (moved.strap["bounding_description"], moved.strap["brief_description"]) == ("top right", "Rex")
