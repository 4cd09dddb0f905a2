"""Undoing whole jobs, and what bulk actions leave behind."""

import uuid

import pytest
from django.utils import timezone

from labeler.clips.catalogue import edit_object
from labeler.datasets.change_images import propose_marks
from labeler.datasets.models import Image
from labeler.deleting.bin_images import bin_of
from labeler.deleting.undo_jobs import can_undo, start_undoing
from labeler.errors import Conflict
from labeler.review.models import Lease
from tests.build import (
    MODEL,
    box,
    cat_and_dog,
    export,
    exported_labels,
    fx_box,
    fx_file,
    import_files,
    make_image,
    picture_bytes,
    run_plan,
    start,
    state_of,
)
from tests.clips.build import exported, import_clip, mapping_files, mapping_of
from tests.deleting.build import in_bulk, problems, restore, undo
from tests.deleting.test_erase import burnt_picture
from tests.pipelines.replies import cell_box


@pytest.fixture
def images(project):
    return [make_image(project, f"{name}.png", cat_and_dog()) for name in "abc"]


def imported(project, folder, files, **options):
    import_files(project, folder, files, **options)
    return project.jobs.filter(kind="import").latest("pk")


def labels_of(project, *names):
    return [exported_labels(project, f"{name}.png", everything=True) for name in names]


def test_undoing_an_import_bins_its_images_and_puts_back_the_marks_that_it_replaced(project, images, first, tmp_path):
    files = {f"{name}.png.annotations.json": fx_file(fx_box("typo")) for name in ("a", "b", "new", "seen", "late")}
    job = imported(project, tmp_path / "1", files | {"new.png": picture_bytes(), "seen.png": picture_bytes()})
    for name in ("b.png", "seen.png"):
        first.submit(first.open(project.images.get(name=name)).json())
    summary, *reasons = undo(job)
    assert summary == "1 image moved to the bin, 1 image put back as before, 2 images left alone"
    assert reasons == ["first has reviewed it since"] * 2
    assert labels_of(project, "a", "b", "new", "seen") == [["cat", "dog"], ["typo"], None, ["typo"]]
    import_files(project, tmp_path / "2", {"late.png": picture_bytes()})
    assert state_of(project.images.get(name="late.png")) == "unmarked", "the marks that waited for it are gone too"
    restore(project)
    import_files(project, tmp_path / "3", {"a.png.annotations.json": files["a.png.annotations.json"]})
    assert (labels_of(project, "a", "new"), problems()) == ([["typo"], ["typo"]], [])


def test_marks_that_an_import_accepted_are_undone_and_leave_the_image_open_to_models(project, tmp_path):
    image = make_image(project)
    undo(job := imported(project, tmp_path, {"a.png.annotations.json": fx_file(fx_box("typo"))}, accepted=True))
    assert (state_of(image), image.version, can_undo(job)) == ("unmarked", 0, False)
    assert not propose_marks(image.pk, [box("cat")], None, MODEL).aside


def test_undoing_a_model_run_takes_back_its_advice_its_rejection_and_its_takes(project):
    image = make_image(project, marks=[box("cat")], data=burnt_picture())
    before, plan = (
        list(Image.objects.order_by("pk").values()),
        {"judge": {"route": "glare"}, "on_reject": {"action": "repair"}},
    )
    undo(run_plan(project, **plan))
    assert (list(Image.objects.order_by("pk").values()), image.verdicts.count(), bin_of(project).count()) == (
        before,
        0,
        1,
    )
    assert "take 2 accepted" in run_plan(project, **plan).items.get().outcome, "it can run again"
    assert problems() == []


def test_undoing_a_model_run_brings_back_the_marks_before_it_unless_someone_fixed_its_own(
    project, images, first, service
):
    service.will({"marks": [cell_box("ghost")]})
    job = run_plan(project, annotate={"route": "openai", "prompt": "Pets", "again": True})
    run_plan(project, judge={"route": "rules"})
    first.submit(first.open(images[1]).json(), fix={"ghost": {"label": "fox"}})
    stale = first.open(images[2]).json()
    Lease.objects.update(expires=timezone.now())
    assert undo(job) == ["2 images put back as before, 1 image left alone", "first has reviewed it since"]
    assert first.submit(stale).status_code == 409, "an editor that still shows the run's marks cannot bring them back"
    assert (labels_of(project, *"abc"), problems()) == ([["cat", "dog"], ["fox"], ["cat", "dog"]], [])


def test_undoing_a_bulk_accept_keeps_what_people_did_before_and_since(project, images, lead, first, second):
    job = in_bulk(lead, "accept-marks", "label=cat")
    sheet = second.post("grid/next/", label="dog")
    dog = images[0].marks.get(label__name="dog")
    for lease in sheet.context["leases"]:
        held = {"lease": lease.pk}
        second.act(held, "submit", verdicts={dog.pk: "reject"}) if dog.pk in lease.marks else second.act(
            held, "release"
        )
    first.act(first.open(images[1]).json(), "submit", verdicts={images[1].marks.get(label__name="dog").pk: "accept"})
    assert "Undo" in lead.get(f"jobs/{job.pk}/").text
    undo(job)
    decisions = [list(image.marks.order_by("pk").values_list("decision", flat=True)) for image in images]
    assert decisions == [["", "reject"], ["accept", "accept"], ["", ""]]
    assert ([state_of(image) for image in images], problems()) == (["partial", "reviewed", "unreviewed"], [])


def test_work_in_progress_is_left_alone_and_can_be_undone_later(project, images, lead, first, second):
    job = in_bulk(lead, "accept-marks")
    held, drafted = first.open(images[0]).json(), second.open(images[1]).json()
    draft = {"revision": 1, "work": {"annotation": drafted["annotation"]["id"], "marks": []}}
    second.client.put(f"/api/v1/leases/{drafted['lease']}/drafts/{uuid.uuid4()}/", draft, "application/json")
    second.act(drafted, "release")
    assert undo(job)[1:] == ["first has it open", "second has unsubmitted work on it"]
    first.act(held, "release")
    undo(job)
    assert [state_of(image) for image in images] == ["unreviewed", "reviewed", "unreviewed"]


def test_setting_a_split_in_bulk_is_undone_like_any_other_job(project, images, lead):
    in_bulk(lead, "set-split", "name=a.png", split="val")
    job = in_bulk(lead, "set-split", split="test")
    assert {image.split for image in project.images.all()} == {"test"}
    undo(job)
    assert ([image.split for image in project.images.order_by("name")], can_undo(job)) == (["val", "", ""], False)


def test_only_an_ended_job_is_undone_and_a_double_click_starts_one_undoing(project, images, lead):
    with pytest.raises(Conflict, match="has not ended"):
        start_undoing(start(project, judge={"route": "glare"}), lead.user)
    job = in_bulk(lead, "reject-images")
    once, twice = (lead.api(f"projects/street/jobs/{job.pk}/undo/").json()["id"] for _ in range(2))
    assert once == twice


def test_images_whose_marks_are_all_rejected_in_bulk_need_marks_again(project, images, lead, first):
    only_cat = make_image(project, "cat.png", [box("cat")])
    in_bulk(lead, "reject-marks", "label=cat")
    assert [state_of(images[0]), state_of(only_cat)] == ["partial", "unmarked"]
    job = in_bulk(lead, "reject-marks")
    assert ([name for name in export(project, everything=True) if ".png" in name], problems()) == ([], [])
    propose_marks(images[0].pk, [box("fox")], None, MODEL)
    first.act(first.open(images[1]).json(), "submit")
    assert [state_of(image) for image in images] == ["unreviewed", "reviewed", "unmarked"]
    assert labels_of(project, "a", "b") == [["fox"], []]
    undo(job)
    assert [state_of(image) for image in images] == ["unreviewed", "reviewed", "partial"]


@pytest.mark.parametrize(("action", "state"), [("accept-marks", "reviewed"), ("reject-marks", "unmarked")])
def test_a_bulk_action_applies_to_an_image_that_was_sent_back(images, lead, action, state):
    in_bulk(lead, "accept-marks", "name=a.png")
    in_bulk(lead, "rework", comment="look again")
    in_bulk(lead, action)
    assert [state_of(image) for image in images] == [state] * 3


def test_labels_count_as_accepted_what_an_export_holds(project, images, lead):
    in_bulk(lead, "accept-marks")
    in_bulk(lead, "reject-images", "name=a.png")
    cat = lead.client.get(f"/api/v1/projects/street/labels/{images[0].marks.first().label_id}/").json()
    in_export = sum((exported_labels(project, image.name) or []).count("cat") for image in images)
    assert (cat["accepted"], cat["rejected"], in_export) == (2, 1, 2)


def test_labels_and_exports_follow_a_renamed_catalogue_object(project, tmp_path):
    import_clip(project, tmp_path / "rpx", accepted=True)
    before = export(project, "coco")["annotations.json"]
    boot = project.catalogue.get(name="boot")
    edit_object(boot, name="shoe")
    import_files(project, tmp_path / "again", mapping_files())
    assert export(project, "coco")["annotations.json"] == before.replace(b'"boot"', b'"shoe"') != before
    assert mapping_of(exported(project))["1"]["object"] == {"id": "18.2", "name": "shoe"}
