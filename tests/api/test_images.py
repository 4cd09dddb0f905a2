import io

import numpy as np
import pytest
from PIL import Image as Pillow

from judging.rle import PixelMask
from labeler.datasets.filters import FilterForm
from labeler.datasets.resources import ImageFilter
from tests.build import box, cat_and_dog, exported_labels, make_image, run_jobs, state_of, street_inventory

KITE = {"shape": "box", "box": [0.1, 0.2, 0.3, 0.5], "label": "kite", "score": 0.7, "extra": {"track": 4}}


@pytest.fixture
def images(project, first):
    found = [make_image(project, "a/1.png", cat_and_dog()), make_image(project, "b/1.png", [box("cat", score=0.2)])]
    first.review(reject=["dog"])
    return [*found, make_image(project, "b/2.png")]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({"name": "b/1.png"}, ["b/1.png"]),
        ({"name": "1.png"}, []),
        ({"name_contains": "1.PNG"}, ["a/1.png", "b/1.png"]),
        ({"state": "unmarked"}, ["b/2.png"]),
        ({"label": "cat", "max_score": 0.7}, ["b/1.png"]),
        ({"min_score": 0}, ["a/1.png", "b/1.png"]),
        ({"author": "detr", "judge": "first", "verdict": "reject"}, ["a/1.png"]),
        ({"finding": "any"}, []),
    ],
)
def test_images_are_filtered_as_in_the_gallery(images, api, query, names):
    assert api.all("images/", "name", **query) == names


def test_the_api_has_every_filter_of_the_gallery():
    assert set(ImageFilter.model_fields) ^ set(FilterForm.base_fields) == {"name", "name_contains"}


def test_an_image_leads_to_its_files_and_its_marks(images, api):
    image = api.get(f"images/{images[0].pk}/")
    assert (image["width"], image["height"], image["state"]) == (800, 500, "reviewed")
    assert Pillow.open(io.BytesIO(api.send("GET", image["files"]["thumbnail"]).getvalue())).size == (480, 300)
    marks = api.get(f"annotations/{image['annotation']}/")["marks"]
    assert [(m["label"], m["decision"]) for m in marks] == [("cat", "accept"), ("dog", "reject")]
    assert api.get(f"marks/{marks[0]['id']}/") == marks[0]
    progress = api.get("progress/")
    assert (progress["images"], progress["states"]["reviewed"], progress["states"]["disputed"]) == (3, 1, 0)


def test_marks_and_verdicts_are_filtered(images, api):
    assert api.all("marks/", "score", label="cat") == [0.9, 0.2]
    assert api.all("marks/", "image", decision="undecided") == [images[1].pk]
    [dog] = api.all("marks/", "id", image=images[0].pk, max_score=0.7)
    [verdict] = api.all("verdicts/", decision="reject", judge="first", is_advisory=False)
    assert (verdict["mark"], verdict["judge_kind"]) == (dog, "person")
    assert api.get(f"verdicts/{verdict['id']}/") == verdict
    assert api.all("verdicts/", "decision", subject="annotation") == ["accept"]
    assert api.all("verdicts/", is_advisory=True) == []


def test_a_models_marks_are_stored_once_and_go_to_review(project, api, first):
    image, pixels = make_image(project), np.zeros((500, 800), bool)
    pixels[100:250, 80:240] = True
    mark = KITE | {"mask": PixelMask.from_array(pixels).to_coco()}
    added = api.post(f"images/{image.pk}/annotations/", author="yolo", marks=[mark])
    assert api.post(f"images/{image.pk}/annotations/", author="yolo", marks=[mark]) == added
    assert (added["author_kind"], added["is_current"], image.annotations.count()) == ("model", True, 1)
    assert added["marks"][0].items() >= mark.items()
    assert first.next()["marks"][0].items() >= mark.items()


def test_a_model_never_replaces_a_review(project, images, api):
    added = api.post(f"images/{images[0].pk}/annotations/", author="yolo", marks=[KITE])
    assert (added["is_current"], added["is_aside"]) == (False, True)
    assert api.all(f"images/{images[0].pk}/annotations/", "author") == ["detr", "yolo"]
    assert exported_labels(project, "a/1.png") == ["cat"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"box": [80, 100, 240, 250]}, "marks[1].box[0]"),
        ({"mask": PixelMask.from_array(np.ones((800, 500), bool)).to_coco()}, "mark 2: its mask is 500x800"),
        ({"extra": {"label": "x"}}, "Mark 2: `label`"),
        ({"strap": {"id": 1}}, "Mark 2: count"),
    ],
)
def test_marks_that_could_not_be_exported_are_refused(project, api, change, cause):
    image = make_image(project)
    body = {"author": "yolo", "marks": [KITE, KITE | change]}
    assert cause in api.refusal("POST", f"images/{image.pk}/annotations/", body)
    assert not image.annotations.exists()


def test_an_inventory_can_be_copied_to_another_image(project, api):
    source, target = make_image(project, inventory=street_inventory()), make_image(project, "b.png")
    inventory = api.get(f"annotations/{source.annotation_id}/")
    marks = [{name: mark[name] for name in ("shape", "box", "label", "strap")} for mark in inventory["marks"]]
    copy = api.post(f"images/{target.pk}/annotations/", author="vlm", marks=marks, scene=inventory["scene"])
    assert copy["scene"]["image_summary"] == "A ride with two dogs"
    assert [mark["strap"] for mark in copy["marks"]] == [mark["strap"] for mark in marks]


def test_a_version_is_restored_only_by_someone_who_saw_the_latest(images, api):
    path = f"images/{images[0].pk}"
    history = api.get(f"{path}/history/")
    proposed, reviewed = history["versions"]
    assert [(v["who"], v["action"]) for v in (proposed, reviewed)] == [("detr", None), ("first", "review")]
    assert [mark["decision"] for mark in api.get(f"{path}/history/{proposed['key']}/")["marks"]] == [None, None]
    api.post(f"{path}/restore/", key=proposed["key"], version=history["version"])
    assert state_of(images[0]) == "unreviewed"
    api.refusal("POST", f"{path}/restore/", {"key": reviewed["key"], "version": history["version"]}, status=409)


def test_a_bulk_action_touches_only_the_marks_that_match(project, api):
    chosen, _ = (make_image(project, name, cat_and_dog()) for name in ("a.png", "b.png"))
    job = api.post("bulk-actions/", action="accept-marks", filter={"min_score": 0.8}, image_ids=[chosen.pk])
    run_jobs()
    assert api.all(f"{job['url']}items/", "outcome") == ["1 accepted"]
    assert api.all("marks/", "decision") == ["accept", None, None, None]


@pytest.mark.parametrize(
    "choice", [{}, {"image_ids": []}, {"filter": {"label": ""}}, {"filter": {"name_contains": " "}}]
)
def test_a_slip_in_a_bulk_action_never_chooses_every_image(project, images, api, choice):
    api.refusal("POST", "bulk-actions/", {"action": "reject-images", **choice})
    assert not project.jobs.exists()
