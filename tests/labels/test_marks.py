"""What the schema does to people's marks, to models' and to searches."""

import json

import pytest

from judging.marks import Mark
from labeler.datasets.filters import FilterForm, filter_images
from tests.build import (
    box,
    export,
    exported_marks,
    fx_box,
    fx_file,
    import_files,
    make_image,
    picture_bytes,
    run_plan,
    street_inventory,
)
from tests.labels.build import CAR, call, change, define
from tests.pipelines.conftest import service  # noqa: F401
from tests.pipelines.replies import cell_box

RED = {"color_": "red"}


@pytest.mark.parametrize(
    ("mark", "cause"),
    [
        (box("crr"), "“crr” is not in this project's list"),
        (box("car"), "needs its “color”"),
        (box("car", extra={"color_": "green"}), "must be one of red"),
        (box("car", extra=RED | {"doors": 7}), "at most 5"),
        (box("car", extra=RED | {"occluded": "no"}), "true or false"),
        (Mark(shape="point", points=[(0.1, 0.2)], label="car", extra=RED), "is drawn as a box"),
    ],
)
def test_a_submission_against_the_schema_is_refused(project, first, mark, cause):
    define(project, closed=True, car=CAR)
    make_image(project, marks=[])
    item = first.next()
    assert cause in first.submit(item, added={"a": mark.model_dump()}).json()["error"]["message"]
    sound = {"a": box("car", extra=RED).model_dump(), "b": Mark(label="any note").model_dump()}
    assert first.submit(item, added=sound).status_code == 200
    assert list(project.label_set.filter(is_listed=True).values_list("name", flat=True)) == ["car"]


def test_a_models_marks_get_defaults_and_may_be_rejected_or_keep_what_they_came_with(project, first):
    define(project, closed=True, car=CAR)
    make_image(project, marks=[box("car", extra={"color_": "mauve"}), box("tram")])
    make_image(project, "b.png", [box("car")])
    first.review(fix={"car": {"box": [0, 0, 0.5, 0.5]}, "tram": {"box": [0, 0, 0.5, 0.5]}})
    first.review(reject=["car"])
    assert [(mark["color_"], mark["occluded"]) for mark in exported_marks(project)] == [("mauve", False)]


def test_images_are_found_by_their_marks_attributes(project, lead, tmp_path):
    define(project, car=CAR)
    import_files(project, tmp_path, {"e.png": picture_bytes(), "e.json": fx_file(fx_box("dog", größe="süß"))})
    extras = {"a": RED | {"doors": 2, "occluded": True}, "b": {"color_": "blue, dark", "doors": 4.5}, "c": {}}
    for name, extra in (extras | {"d": RED | {"doors": "many", "plate": "4"}}).items():
        make_image(project, name, [box("car", extra=extra), box("dog", extra={"größe": "süß", "doors": 3})])

    def found(text, **others):
        filters = FilterForm({"attribute": text, **others}).filters()
        return "".join(sorted(image.name[0] for image in filter_images(project, filters)))

    wanted = {"color=red": "ad", "color = blue, dark": "b", "color=": "c", "occluded=yes": "a", "occluded=no": "bcd"}
    wanted |= {"doors>4": "b", "doors<=2": "a", "doors=2": "a", "plate=4": "d", "color=red; doors=3": "", "no=": ""}
    wanted |= {"größe=süß": "abcde", "größe=": ""}
    assert {text: found(text) for text in wanted} == wanted
    assert found("doors>=3", label="car") == "b"
    assert [one["name"] for one in call(lead, "get", "images/?attribute=doors>4").json()["results"]] == ["b"]
    assert "needs a number" in lead.get("images/", attribute="doors>many").text
    assert 'value="color=red"' in lead.get("images/suggestions/").text


def test_a_vision_model_is_told_the_schema_and_keeps_only_each_labels_own_attributes(project, service):  # noqa: F811
    define(project, closed=True, car=CAR, dog={"shapes": ["box"]})
    make_image(project)
    given = {"color_": "red", "occluded": True, "plate": ""}
    service.will({"marks": [cell_box("car", doors=9, **given), cell_box("dog", doors=4, **given)]})
    run_plan(project, annotate={"route": "openai", "prompt": "Mark the traffic."})
    assert "- car: A kind of vehicle. Any private car. Not vans." in service.seen[0].prompt
    assert '"enum": ["car", "dog"]' in json.dumps(service.seen[0].schema)
    marks = exported_marks(project, everything=True)
    assert [{name: mark[name] for name in mark.keys() & {*given, "doors"}} for mark in marks] == [
        {"color_": "red", "occluded": True},
        {},
    ]
    verdict = {"reason": "", "chance_right": 0.9}
    service.will({"m1": verdict, "m2": verdict, "missing": []})
    run_plan(project, judge={"route": "openai"})
    assert "Not vans." in service.seen[1].prompt


def levels(project, name):
    files = export(project, "strap", everything=True)
    last = json.loads(files[f"{name}.strap.json"])["objects"][-1]
    return [level["label"] for level in last["hierarchy"]["coarser_levels"]], files["manifest.json"].decode()


def test_a_salient_forklift_is_reported_until_its_label_has_parents(project, lead):
    make_image(project, marks=[box("forklift", (0.2, 0.2, 0.8, 0.8))])
    assert levels(project, "a.png")[0] == []
    assert "breaches of STRAP's rules" in levels(project, "a.png")[1]
    define(project, forklift={"parent": "lorry"}, lorry={"parent": "road vehicle"})
    change(lead, "rename", "lorry", name="work vehicle")
    names, manifest = levels(project, "a.png")
    assert (names, "breaches" in manifest) == (["work vehicle", "road vehicle", "vehicle"], False)


def test_an_object_that_is_added_to_an_inventory_has_its_levels_and_no_finding(project, first):
    define(project, forklift={"parent": "vehicle"})
    image = make_image(project, inventory=street_inventory())
    item, added = first.next(), {"a": box("forklift", (0.2, 0.2, 0.8, 0.8)).model_dump()}
    assert first.act(item, "check", added=added).json()["findings"] == []
    first.submit(item, added=added)
    image.refresh_from_db()
    assert (image.findings, levels(project, "a.png")[0]) == ("", ["vehicle"])
