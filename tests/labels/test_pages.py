import json

import pytest
import yaml

from judging.label_schema import Definition
from labeler.datasets.labels import label_named
from tests.build import box, export, exported_labels, make_image, run_jobs
from tests.labels.build import ARM, CAR, call, change, define, id_of, listed


def form_of(lead, name):
    """What a browser would send if nothing were changed."""
    path = f"labels/{id_of(lead.project, name)}/"
    form = lead.get(path).context["form"]
    fields = [field for one in (form, form.attributes.management_form, *form.attributes) for field in one]
    values = {field.html_name: field.value() for field in fields}
    return path, {name: value for name, value in values.items() if value is not None and value is not False}


def classes(project):
    coco = json.loads(export(project, "coco", everything=True)["annotations.json"])
    names = yaml.safe_load(export(project, "yolo", everything=True)["data.yaml"])["names"]
    return list(names.values()), {one["name"]: one["id"] for one in coco["categories"]}


@pytest.fixture
def street(project):
    return make_image(project, marks=[box("car"), box("bus"), box("dog")])


@pytest.mark.parametrize("definition", [CAR, ARM])
def test_saving_a_labels_form_as_it_came_changes_nothing(project, lead, definition):
    define(project, car=definition)
    path, values = form_of(lead, "car")
    assert "is saved" in lead.post(path, **values).text
    label = label_named(project.pk, "car")
    assert (label.definition, label.color) == (Definition.model_validate(definition), "")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"attribute-0-options": ""}, "A choice needs options"),
        ({"attribute-0-default": "green"}, "default must be one of red"),
        ({"attribute-1-default": "maybe"}, "must be yes or no"),
        ({"attribute-2-default": "9"}, "at most 5"),
        ({"attribute-3-name": "doors"}, "is there twice"),
        ({"attribute-3-name": "score"}, "choose another name"),
        ({"attribute-3-name": "a=b"}, "no filter could find it"),
        ({"points": "a, b", "edges": "a - c"}, "which is no keypoint"),
        ({"parent": "taxi"}, "cannot be the parent"),
        ({"color": "url(x)"}, "is no colour"),
    ],
)
def test_an_unsound_definition_is_explained_and_what_was_typed_is_kept(project, lead, typed, cause):
    define(project, car=CAR, taxi={"parent": "car"})
    path, values = form_of(lead, "car")
    page = lead.post(path, **values | typed | {"description": "Typed with care"}).text
    assert (cause in page, "Typed with care" in page) == (True, True)
    assert label_named(project.pk, "car").definition == Definition.model_validate(CAR)


def test_a_second_lead_is_told_before_replacing_the_first_ones_change(project, lead, owner):
    define(project, car=CAR)
    path, values = form_of(lead, "car")
    call(owner, "patch", f"labels/{id_of(project, 'car')}/", description="The owner's")
    form = lead.post(path, **values | {"description": "The lead's"}).context["form"]
    assert label_named(project.pk, "car").definition.description == "The owner's"
    lead.post(path, **form.data.dict())
    assert label_named(project.pk, "car").definition.description == "The lead's"


def test_a_reviewer_reads_the_definition(project, first):
    define(project, car=CAR)
    page = first.get(f"labels/{id_of(project, 'car')}/").text
    assert [text in page for text in ("Not vans.", "one of red", "Save")] == [True, True, False]


def test_held_labels_are_mapped_added_or_dropped_and_later_marks_follow(project, lead):
    define(project, closed=True, car={})
    strays = [box(name) for name in ("car", "cars", "bus", "teddy bear")]
    image = make_image(project, marks=strays)
    assert (listed(project), exported_labels(project, everything=True)) == (["car"], ["car"])
    held = [(label.name, count, likest) for label, count, likest in lead.get("labels/").context["held"]]
    assert held == [("cars", 1, "car"), ("bus", 1, ""), ("teddy bear", 1, "")]

    assert "is not in the list" in change(lead, "map", "cars", name="crr").text
    change(lead, "map", "cars", name="car")
    stale = project.label_set.get(name="cars").pk  # as on another lead's page
    assert "another name of “car”" in call(lead, "post", f"labels/{stale}/drop/").json()["error"]["message"]
    change(lead, "admit", "bus")
    assert "nothing was changed" in change(lead, "map", "cars", name="bus").text
    lead.post(f"labels/{id_of(project, 'teddy bear')}/drop/")
    run_jobs()
    assert [mark.label.name for mark in image.marks.filter(decision="reject")] == ["teddy bear"]
    later = make_image(project, "b.png", strays)
    assert exported_labels(project, everything=True) == exported_labels(project, "b.png", everything=True)
    assert (later.marks.count(), lead.get("labels/").context["held"]) == (3, [])
    assert classes(project)[0] == listed(project) == ["car", "bus"]

    change(lead, "separate", "cars")
    assert [one["name"] for one in call(lead, "get", "labels/?standing=held").json()["results"]] == ["cars"]
    change(lead, "open")
    assert listed(project) == ["car", "cars", "bus"]


def test_dropping_a_label_keeps_peoples_verdicts_and_can_be_taken_back(project, street, lead, first):
    first.review()
    assert call(lead, "post", f"labels/{id_of(project, 'dog')}/drop/").json() == {"job": None}
    assert exported_labels(project) == ["car", "bus"]
    change(lead, "add", name="dog")
    assert exported_labels(project) == ["car", "bus", "dog"]


def test_only_an_unused_label_is_deleted_and_no_number_moves_until_the_order_is_set(project, street, lead, first):
    assert "still has 1 mark" in change(lead, "delete", "bus").text
    first.review(reject=["bus"])
    change(lead, "delete", "bus")
    assert classes(project) == (["car", "unused 1", "dog"], {"car": 1, "dog": 3})
    assert "“bus” is not in the list" in lead.post("labels/order/", order="bus").text
    assert lead.get("labels/").context["gaps"] == 1
    lead.post("labels/order/", order=" dog\r\n\r\n")
    assert classes(project) == (["dog", "car"], {"dog": 1, "car": 2})
    assert (lead.get("labels/").context["gaps"], listed(project)) == (0, ["car", "dog"])


def test_a_typo_that_is_deleted_before_any_image_leaves_no_gap(project, lead):
    change(lead, "add", name="car, bsu, dog")
    change(lead, "delete", "bsu")
    make_image(project, marks=[box("dog")])
    assert classes(project)[0] == ["car", "dog"]


def test_separating_a_renamed_label_is_as_before_the_rename(project, street, lead):
    define(project, car=CAR)
    before = classes(project), listed(project), lead.get("review/").context["config"]
    change(lead, "rename", "car", name="automobile")
    assert label_named(project.pk, "automobile").definition.parent == "vehicle"
    change(lead, "separate", "car")
    assert (classes(project), listed(project), lead.get("review/").context["config"]) == before


def test_a_merge_moves_no_other_number_even_when_a_renamed_label_is_taken_out_of_it(project, street, lead):
    before = classes(project)
    change(lead, "rename", "car", name="automobile")
    change(lead, "rename", "automobile", name="bus")
    assert classes(project) == (["automobile", "bus", "dog"], {"bus": 2, "dog": 3})
    change(lead, "separate", "car")
    assert classes(project) == before


def test_an_export_of_some_labels_takes_an_old_name_or_another_case_and_refuses_a_stranger(project, street, lead):
    change(lead, "rename", "car", name="automobile")
    assert exported_labels(project, everything=True, labels=["car", "Dog"]) == ["automobile", "dog"]
    with pytest.raises(ValueError, match="Did you mean “dog”"):
        export(project, labels=["dogg"])


def test_an_example_reaches_the_editor_until_its_mark_is_rejected(project, street, lead, first):
    def examples():
        return first.get("review/").context["config"]["label_schema"]["labels"].get("car", {}).get("examples", [])

    first.review()
    [mark] = lead.get(f"labels/{id_of(project, 'car')}/").context["candidates"]
    assert "has to be a current mark of “bus”" in change(lead, "example", "bus", row=mark.pk).text
    assert change(lead, "example", "car", row=mark.pk).context["candidates"] == []
    [url] = examples()
    assert first.client.get(url).getvalue().startswith(b"\xff\xd8")
    first.submit(first.open(street).json(), reject=["car"])
    assert (examples(), first.client.get(url).status_code) == ([], 404)


def test_among_1200_labels_each_is_found_and_a_closed_list_reaches_the_editor_whole(project, first, lead):
    change(lead, "add", name=",".join(f"kind {number}" for number in range(1200)))
    change(lead, "close")
    assert len(lead.get("labels/", name="KIND 119").context["rows"]) == 11
    assert lead.client.get("/projects/street/labels/?page=12").context["rows"][-1][0].name == "kind 1199"
    assert len(first.get("review/").context["config"]["label_schema"]["labels"]) == 1200


def test_a_script_defines_orders_renames_and_deletes_labels(project, lead):
    car = call(lead, "post", "labels/", name="car", color="#FF0000", **CAR).json()
    arm = call(lead, "post", "labels/", name="arm", digit=1, **ARM).json()
    assert (car["color"], arm["skeleton"], listed(project)) == ("#ff0000", ARM["skeleton"], ["arm", "car"])
    renamed = call(lead, "post", f"labels/{car['id']}/rename/", name="auto", shapes=[]).json()
    assert (renamed["shapes"], renamed["attributes"]) == ([], car["attributes"])
    unsound = call(lead, "patch", f"labels/{arm['id']}/", attributes=[{"name": "side", "type": "choice"}])
    assert "a choice needs options" in unsound.json()["error"]["message"]
    assert call(lead, "patch", "label-list/", is_closed=True, export_order=["arm"]).json() == {
        "is_closed": True,
        "export_order": ["arm", "auto"],
    }
    assert (call(lead, "delete", f"labels/{arm['id']}/").status_code, listed(project)) == (204, ["auto"])
    late = [
        call(lead, "patch", f"labels/{arm['id']}/", color="#00ff00"),
        call(lead, "put", f"labels/{arm['id']}/digit/", digit=1),
    ]
    assert ([one.status_code for one in late], listed(project)) == ([400, 400], ["auto"])
