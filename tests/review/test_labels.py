import json

import pytest

from judging.marks import Mark
from labeler.datasets.models import Label
from tests.build import box, cat_and_dog, export, exported_labels, make_image, street_inventory


@pytest.fixture(autouse=True)
def image(project):
    return make_image(project, marks=cat_and_dog())


def change(lead, label, name, action="rename"):
    return lead.post("labels/change/", action=action, label=Label.objects.get(name=label).pk, name=name)


def labels(project):
    return exported_labels(project, everything=True)


def test_a_renamed_label_keeps_its_category_id_and_can_be_renamed_back(project, lead):
    change(lead, "cat", "feline")
    categories = json.loads(export(project, "coco", everything=True)["annotations.json"])["categories"]
    assert [(entry["id"], entry["name"]) for entry in categories] == [(1, "feline"), (2, "dog")]
    change(lead, "feline", "cat")
    assert labels(project) == ["cat", "dog"]


def test_a_merge_shows_everywhere_and_can_be_undone(project, lead):
    change(lead, "cat", "dog")
    change(lead, "dog", "pet")
    assert labels(project) == ["pet", "pet"]
    assert [(label.name, undecided) for label, undecided, *_ in lead.get("labels/").context["rows"]] == [("pet", 2)]
    assert lead.get("images/", label="pet").context["count"] == 1
    change(lead, "cat", "cat", "separate")
    assert labels(project) == ["cat", "pet"]


def test_work_still_saves_when_its_label_is_renamed_meanwhile(project, first, lead):
    item = first.next()
    change(lead, "cat", "feline")
    first.submit(item, fix={"cat": {"box": [0, 0, 0.5, 0.5]}}, added={"a": box("cat").model_dump()})
    assert exported_labels(project) == ["feline", "dog", "feline"]


def test_another_labels_earlier_name_is_not_taken_silently(project, lead):
    change(lead, "cat", "feline")
    assert "earlier name of" in change(lead, "dog", "cat").text
    assert labels(project) == ["feline", "dog"]


def test_labels_and_tags_have_distinct_steady_colours_and_only_real_colours_are_used(project, first):
    marks = [box(f"label {n}") for n in range(30)] + [box("a", tag="t"), box("b", tag="t")]
    image = make_image(project, "b.png", [*marks, box("c", color="red"), box("label 0", color='"><b>')])
    *paints, tagged, also_tagged, red, junk = (mark["paint"] for mark in first.open(image).json()["marks"])
    assert (len(set(paints)), tagged, red, junk) == (30, also_tagged, "#ff0000", paints[0])


def test_a_label_keeps_the_digit_key_that_a_lead_gave_it(lead):
    lead.post("labels/change/", action="digit", label=Label.objects.get(name="dog").pk, name="dog", digit=1)
    change(lead, "dog", "hound")
    assert [name for name, _ in lead.get("review/").context["config"]["labels"]] == ["hound", "cat"]


def test_an_inventory_follows_a_merged_label(project, lead):
    make_image(project, "b.png", inventory=street_inventory())
    change(lead, "bicycle", "horse")
    horse = json.loads(export(project, "strap", everything=True)["b.png.strap.json"])["objects"][2]
    assert (horse["brief_description"], horse["hierarchy"]["coarser_levels"][0]["label"]) == (
        "horse at the bottom",
        "mammal",
    )


def test_a_notes_text_is_not_offered_as_a_label(project, lead):
    make_image(project, "b.png", [Mark(label="too dark")])
    assert [name for name, _ in lead.get("review/").context["config"]["labels"]] == ["cat", "dog"]
