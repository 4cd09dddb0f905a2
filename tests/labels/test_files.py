"""The schema and its attributes, through files."""

import importlib
import json
import zipfile

import pytest
from django.apps import apps
from django.core.management import call_command

from judging.label_schema import Definition
from judging.marks import Mark
from labeler.datasets.labels import is_closed, label_named
from labeler.projects.find_projects import get_or_add_project
from labeler.projects.models import Project
from tests.build import (
    box,
    export,
    exported_labels,
    exported_marks,
    fx_box,
    fx_file,
    import_files,
    make_image,
    picture_bytes,
)
from tests.labels.build import ARM, CAR, change, define, id_of, listed
from tests.release.telling import STORED

VALUES = [{"color_": "blue, dark", "occluded": True, "doors": 2.5, "plate": "007"}, {"occluded": False, "doors": 4}]
FROM_CVAT = """<annotations><version>1.1</version><meta><task><labels>
<label><name>car</name><color>#ff6a4d</color><type>rectangle</type><attributes>
  <attribute><name>make</name><input_type>select</input_type><default_value>__undefined__</default_value>
    <values>__undefined__\nford\nfiat</values></attribute>
  <attribute><name>doors</name><input_type>number</input_type><default_value>4</default_value>
    <values>1\n9\n1</values></attribute>
  <attribute><name>odd</name><input_type>number</input_type><values>low</values></attribute>
</attributes></label>
<label><name>arm</name><type>skeleton</type><svg>&lt;line data-node-from="2" data-node-to="1"&gt;&lt;/line&gt;
  &lt;circle data-node-id="1" data-label-id="7"&gt;&lt;/circle&gt;&lt;circle data-node-id="2" data-label-id="8"/&gt;
</svg></label>
<label><name>elbow</name><type>points</type><parent>arm</parent></label>
<label><name>hand</name><type>points</type><parent>arm</parent></label>
</labels></task></meta>
<image name="a.png" width="80" height="50"><box label="car" xtl="8" ytl="5" xbr="40" ybr="30">
  <attribute name="make">__undefined__</attribute><attribute name="doors">3</attribute></box></image></annotations>"""


def moved(project, format, folder):
    other = get_or_add_project(format)[0]
    outcomes = import_files(other, folder, export(project, format, everything=True, images=True))
    assert "failed" not in {state for state, _ in outcomes.values()}, outcomes
    return other


@pytest.mark.parametrize("format", ["coco", "cvat", "fx", "jsonl", "parquet"])
def test_attributes_come_back_with_their_types(project, format, tmp_path):
    define(project, car=CAR)
    make_image(project, marks=[box("car", extra=extra) for extra in VALUES])
    marks = moved(project, format, tmp_path).images.get().annotation.mark_rows()
    assert [mark.extra for mark in marks] == VALUES
    assert [type(mark.extra["occluded"]) for mark in marks] == [bool, bool]


def test_the_schema_goes_through_cvat_and_its_skeleton_and_parent_into_coco(project, tmp_path):
    define(project, car=CAR, arm=ARM)
    keypoints = [{"name": "hand", "at": (0.25, 0.5), "state": "hidden"}]
    make_image(project, marks=[box("car"), Mark(shape="skeleton", box=(0, 0, 1, 1), label="arm", keypoints=keypoints)])
    other = moved(project, "cvat", tmp_path)
    attributes = [one | {"required": False} for one in CAR["attributes"]]  # CVAT has no word for that
    assert label_named(other.pk, "car").definition == Definition(shapes=CAR["shapes"], attributes=attributes)
    assert label_named(other.pk, "arm").definition == Definition.model_validate(ARM)
    posed = moved(project, "yolo-pose", tmp_path / "pose")
    assert [label_named(posed.pk, name).definition.skeleton is None for name in ("car", "arm")] == [True, False]
    coco = json.loads(export(project, "coco", everything=True)["annotations.json"])
    car, arm = coco["categories"]
    assert (car["supercategory"], arm["keypoints"], arm["skeleton"]) == (
        "vehicle",
        ["shoulder", "elbow", "hand"],
        [[1, 2], [2, 3]],
    )
    assert coco["annotations"][1]["keypoints"] == [0, 0, 0, 0, 0, 0, 200, 250, 1]


def test_a_cvat_files_definitions_become_the_schema(project, tmp_path):
    outcomes = import_files(project, tmp_path, {"a.png": picture_bytes(), "annotations.xml": FROM_CVAT.encode()})
    car, arm = (label_named(project.pk, name) for name in listed(project))
    assert (car.colour, car.definition.shapes) == ("#ff6a4d", ("box", "rotated"))
    assert [one.model_dump(exclude_defaults=True) for one in car.definition.attributes] == [
        {"name": "make", "type": "choice", "options": ("ford", "fiat")},
        {"name": "doors", "type": "number", "default": 4, "min": 1, "max": 9},
    ]
    assert dict(arm.definition.skeleton) == {"points": ("elbow", "hand"), "edges": ((1, 0),)}
    assert "“odd” of “car” has no usable definition" in outcomes["annotations.xml"][1]
    assert project.images.get().marks.get().extra == {"doors": 3}


def test_a_file_changes_nothing_in_a_closed_list(project, tmp_path):
    define(project, closed=True, car=CAR)
    import_files(project, tmp_path, {"a.png": picture_bytes(), "annotations.xml": FROM_CVAT.encode()})
    assert (listed(project), label_named(project.pk, "car").definition) == (["car"], Definition.model_validate(CAR))


def test_the_releases_pixel_keypoints_become_skeletons_with_their_verdicts(project, first):
    pixels = {"keypoints": [200, 250, 2, 0, 0, 0, 400, 100, 1], "num_keypoints": 2, "age": 3}
    roof = Mark(shape="polygon", points=[(0.1, 0.1), (0.6, 0.1), (0.3, 0.7)], label="arm", extra=pixels)
    outside = box("arm", extra={"keypoints": [900, 1, 2]})
    image = make_image(project, marks=[box("arm", extra=pixels), roof, Mark(label="leg", extra=pixels), outside])
    project.label_set.filter(name="arm").update(category={"id": 1, "keypoints": ["a", "b", "c"]})
    first.review()
    before = json.loads(export(project, "coco")["annotations.json"])["annotations"]
    importlib.import_module("labeler.exchange.migrations.0003_recover_splits").recover(apps, None)

    marks = first.open(image).json()["marks"]
    assert [mark["shape"] for mark in marks] == ["skeleton", "skeleton", "skeleton", "box"]
    assert [[one["name"] for one in mark["keypoints"]] for mark in marks[1:3]] == [["a", "b", "c"], ["1", "2", "3"]]
    assert (marks[0]["keypoints"][2], marks[0]["extra"]) == (
        {"name": "c", "at": [0.5, 0.2], "state": "hidden"},
        {"age": 3},
    )
    assert (marks[2]["box"], marks[3]["extra"]) == ([0.25, 0.2, 0.5, 0.5], outside.extra)
    after = json.loads(export(project, "coco")["annotations.json"])["annotations"]
    for name in ("keypoints", "num_keypoints", "bbox", "area", "segmentation", "attributes"):
        assert [one[name] for one in after[:2]] == [one[name] for one in before[:2]]


def test_a_persons_polygon_comes_back_out_of_coco_beside_its_keypoints(project, tmp_path):
    person = {"bbox": [2, 3, 18, 12], "segmentation": [[2, 3, 20, 3, 9, 15]], "keypoints": [5, 5, 2]}
    coco = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "person", "keypoints": ["nose"]}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, **person}],
    }
    import_files(project, tmp_path, {"a.png": picture_bytes(), "a.json": json.dumps(coco).encode()}, accepted=True)
    [back] = json.loads(export(project, "coco")["annotations.json"])["annotations"]
    assert ({name: back[name] for name in person}, "attributes" in back) == (person, False)


def test_a_project_stored_by_the_release_is_open_and_takes_a_schema(lead, tmp_path):
    with zipfile.ZipFile(STORED / "0.1.0.zip") as stored:
        stored.extractall(tmp_path)
    call_command("import", "old", tmp_path / "archive")
    lead.project = project = Project.objects.get(slug="old")
    project.memberships.update_or_create(user=lead.user, defaults={"role": "lead"})
    names = listed(project)
    assert (is_closed(project.pk), len(names) > 3) == (False, True)
    assert {lead.get(f"labels/{label.pk}/").status_code for label in project.label_set.filter(is_listed=True)} == {200}

    define(project, closed=True, **{names[0]: CAR})
    make_image(project, "new.png", [box(names[0]), box("stray")])
    assert exported_labels(project, "new.png", everything=True) == names[:1]
    change(lead, "map", "stray", name=names[0])
    assert [mark["occluded"] for mark in exported_marks(project, "new.png", everything=True)[:1]] == [False]
    lead.post("labels/order/", order=names[-1])
    coco = json.loads(export(project, "coco", everything=True)["annotations.json"])
    assert [one["name"] for one in coco["categories"][:2]] == [names[-1], names[0]]


def test_a_files_unknown_labels_are_held_and_its_dropped_ones_are_not_stored(project, lead, tmp_path):
    define(project, closed=True, car=CAR, toy={})
    lead.post(f"labels/{id_of(project, 'toy')}/drop/")
    marks = fx_file(fx_box("car"), fx_box("toy"), fx_box("tram"))
    import_files(project, tmp_path, {"a.png": picture_bytes(), "a.png.annotations.json": marks})
    stored = project.images.get().annotation.mark_rows()
    assert [(mark.label.name, mark.label.hold, mark.extra) for mark in stored] == [
        ("car", "", {}),
        ("tram", "held", {}),
    ]


def test_keypoints_take_the_names_that_a_lead_gives_them_and_a_short_skeleton_survives_yolo(project, tmp_path):
    def skeleton(label, names):
        points = [{"name": name, "at": (0.25, place / 10), "state": "visible"} for place, name in enumerate(names)]
        return Mark(shape="skeleton", box=(0, 0, 1, 1), label=label, keypoints=points)

    def names_in(project):
        return [[one.name for one in row.to_mark().keypoints] for row in project.images.get().annotation.mark_rows()]

    make_image(project, marks=[skeleton("arm", ["1", "2", "3"]), skeleton("pin", ["tip"])])
    define(project, arm=ARM)
    assert names_in(project) == names_in(moved(project, "yolo-pose", tmp_path)) == [ARM["skeleton"]["points"], ["tip"]]
    coco = json.loads(export(project, "coco", everything=True)["annotations.json"])
    assert coco["annotations"][0]["keypoints"] == [200, 0, 2, 200, 50, 2, 200, 100, 2]
