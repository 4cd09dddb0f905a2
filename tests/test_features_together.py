"""What one feature has to know of another."""

import json

import pytest
from django.core.management import call_command
from django.utils import timezone

from judging.marks import Mark as MarkValue
from labeler.datasets.change_images import propose_marks
from labeler.datasets.define_labels import delete_label
from labeler.datasets.labels import current_labels, label_named, rename_label, separate_label
from labeler.datasets.models import Label, Mark
from labeler.errors import Deleted
from labeler.inspection.health_audits import start_estimate
from labeler.inspection.models import Suspect
from labeler.learning.mark_again import mark_again
from labeler.pipelines.calls import RecordedModel
from labeler.pipelines.models import Call
from labeler.pipelines.plan import Plan
from labeler.pipelines.routes import route_to
from labeler.pipelines.steps.annotate import source_of
from labeler.projects.models import Project
from labeler.review.end_rounds import delete_queue
from labeler.review.models import Lease, Order
from labeler.review.queues import add_queue, queue_images
from labeler.teamwork.approval_rules import set_rule
from labeler.teamwork.watch_work import record_finished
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
    state_of,
    write_files,
)
from tests.certificates.build import herd, issued
from tests.deleting.build import delete, erase, in_bulk, problems, undo
from tests.inspection.build import answer, suspect
from tests.learning.build import add_model
from tests.teamwork.calls import assign, call, refusal
from tests.versions.build import make_version
from tests.webhooks.test_deliveries import deliver, listen, receiver  # noqa: F401


@pytest.fixture
def image(project):
    return make_image(project, marks=cat_and_dog())


def marked_by(job):
    return sorted(job.items.values_list("name", flat=True)) if job else []


def restored_copy(project, folder):
    """Beside the original, so that every id moves."""
    call_command("import", "copy", write_files(folder, export(project, "archive")))
    return Project.objects.get(slug="copy")


def test_a_cleared_image_is_marked_by_the_next_model_and_not_by_the_one_that_was_rejected(project, image, lead):
    plan = Plan(annotate={"route": route_to(model := add_model(project)).name})
    propose_marks(make_image(project, "b.png").pk, [box("cat")], None, MODEL, source_of(plan, route_to(model)))
    in_bulk(lead, "reject-marks")
    assert marked_by(mark_again(model)) == ["a.png"]
    propose_marks(image.pk, [box("fox")], None, MODEL)
    assert marked_by(mark_again(add_model(project, 2, in_use=False, weights=b"others"))) == ["a.png", "b.png"]


def test_marking_again_spares_an_image_that_someone_has_asked_about(project, image, first):
    thread = call(first, "threads/", image=image.pk, text="Is this a cat?", is_question=True)
    assert marked_by(mark_again(model := add_model(project))) == []
    call(first, f"threads/{thread['id']}/", "PATCH", is_resolved=True)
    assert marked_by(mark_again(model)) == ["a.png"]


@pytest.mark.parametrize("remove", [delete, erase])
def test_a_reply_about_an_image_that_went_while_the_model_ran_is_not_kept(project, image, remove):
    item = mark_again(model := add_model(project)).items.get()
    with pytest.raises(Deleted):
        RecordedModel(route_to(model), item).remembered("inputs", lambda: remove(image) and "what it shows")
    assert not Call.objects.exists()


def test_a_cleared_image_still_needs_marks_when_a_round_of_blind_reviews_is_given_up(project, image, lead, first):
    in_bulk(lead, "reject-marks")
    first.review(queue := add_queue(project, "blind", {}, Order.NAME, 2))
    delete_queue(queue)
    assert (state_of(image), exported_labels(project), problems()) == ("unmarked", None, [])


def test_going_back_to_a_cleared_image_does_not_finish_it_as_empty(project, image, lead):
    in_bulk(lead, "reject-marks")
    cleared = image.reviews.latest("pk")
    lead.submit(lead.open(image).json())
    call(lead, f"images/{image.pk}/restore/", key=f"r{cleared.pk}", version=image.reviews.latest("pk").pk)
    assert (state_of(image), exported_labels(project)) == ("unmarked", None)


def test_a_submission_that_an_undoing_overtook_is_told_so(project, image, lead, first):
    job = in_bulk(lead, "accept-marks", "label=cat")
    item = first.open(image).json()
    Lease.objects.update(expires=timezone.now())
    undo(job)
    response = first.submit(item)
    assert (response.status_code, "undone" in response.text) == (409, True)


def test_no_mark_of_a_blind_opinion_is_shown_by_a_search_or_a_thread(project, image, first, second):
    first.review(add_queue(project, "blind", {}, Order.NAME, 2), fix={"dog": {"label": "wolf"}})
    wolf = Mark.objects.get(label__name="wolf")
    assert second.get("search/", mark=wolf.pk).status_code == 404
    assert "has no mark" in refusal(second, "threads/", image=image.pk, text="And this?", mark=wolf.pk)
    assert call(first, "threads/", image=image.pk, text="And this?", mark=wolf.pk)["box"]


def test_the_audit_of_accepted_marks_draws_only_what_an_export_holds(project, image, lead, first):
    lead.review()
    set_rule(project, None, None, 1, True)
    waiting = make_image(project, "b.png", cat_and_dog())
    first.review()
    estimate = start_estimate(project, 10, None)
    assert (state_of(waiting), estimate.accepted) == ("pending", 2)
    assert {one.mark.image for one in estimate.drawn.all()} == {image}


def test_adding_a_missing_object_does_not_finish_an_image_that_had_no_marks(project, image, first):
    unmarked = make_image(project, "b.png")
    one, other = (suspect(unmarked, "missing", box=(x, 0.2, x + 0.2, 0.5), better_label="cat") for x in (0.1, 0.6))
    for found, verb in ((one, "fix"), (other, "fix"), (other, "reopen")):
        assert answer(first, found, verb).status_code < 300
        assert (state_of(unmarked), exported_labels(project, "b.png")) == ("rework", None)
    first.submit(first.open(unmarked).json())
    assert exported_labels(project, "b.png") == ["cat"]


def test_a_restored_archive_moves_the_ids_inside_filters_and_records(project, lead, tmp_path):
    herd(project, images=5)
    issued(project, lead, label="cat")
    undoing_of = in_bulk(lead, "reject-marks")
    undo(undoing_of)
    import_files(project, tmp_path / "in", {"new.png": picture_bytes()})
    add_queue(project, "Monday's", {"import_job": project.images.get(name="new.png").job_id}, Order.NAME, 1)
    make_version(project)
    copy = restored_copy(project, tmp_path / "out")
    assert [one.name for one in queue_images(copy.queues.get(name="Monday's"))] == ["new.png"]
    assert copy.jobs.get(kind="undo").settings["undoes"] == copy.jobs.get(kind="bulk").pk
    manifest, number = json.loads(export(copy, from_version="v1")["manifest.json"]), copy.certificates.get().pk
    assert f"certificate {number}" in [one["judge"] for one in manifest["accepted_by"]]
    assert [(one["id"], one["judge"]) for one in manifest["certificates"]] == [(number, f"certificate {number}")]


def test_a_version_is_the_same_after_its_jobs_are_undone(project, image, lead, tmp_path):
    files = {f"{name}.png.annotations.json": fx_file(fx_box("fox")) for name in "ab"}
    import_files(project, tmp_path, files | {"b.png": picture_bytes()})
    jobs = [project.jobs.latest("pk"), in_bulk(lead, "accept-marks")]
    make_version(project)
    then = export(project, from_version="v1")
    for job in reversed(jobs):
        undo(job)
    assert (exported_labels(project, everything=True), project.images.count()) == (["cat", "dog"], 1)
    now = export(project, from_version="v1")
    assert now == then
    assert [exported_labels(project, f"{name}.png", from_version="v1") for name in "ab"] == [["fox"], ["fox"]]


def test_erasing_takes_an_images_suspects_threads_and_notices(project, image, lead, first):
    other = make_image(project, "b.png", cat_and_dog())
    suspect(image, "tiny", on="cat")
    project.suspects.create(image=other, other=image, kind=Suspect.Kind.NEAR_DUPLICATE, score=1)
    kept = suspect(other, "tiny", on="cat")
    call(first, "threads/", image=image.pk, text="Who is this?", is_question=True)
    assert project.notices.exists()
    erase(image)
    assert (list(project.suspects.all()), image.threads.count(), project.notices.count()) == ([kept], 0, 0)


def test_a_label_can_be_deleted_once_its_images_are_erased(project, image):
    erase(image)
    delete_label(label_named(project.pk, "cat"))
    assert [label.name for label in current_labels(project)] == ["dog"]


def test_marks_that_an_undoing_brings_back_have_their_label_listed_again(project, image, lead):
    job = in_bulk(lead, "reject-marks", "label=cat")
    delete_label(label_named(project.pk, "cat"))
    undo(job)
    assert [label.name for label in current_labels(project)] == ["cat", "dog"]


def test_a_rename_can_be_taken_back_after_a_note_was_erased(project):
    noted = make_image(project, "noted.png", [MarkValue(shape="note", label="a private remark")])
    make_image(project, marks=cat_and_dog())
    rename_label(label_named(project.pk, "dog"), "wolf")
    erase(noted)
    separate_label(Label.objects.get(name="dog"))
    assert [(label.name, label.class_number) for label in current_labels(project)] == [("cat", 0), ("dog", 1)]
    assert not Label.objects.filter(name__contains="private").exists()


def test_a_version_and_a_finished_assignment_reach_a_webhook(project, image, lead, first, receiver):  # noqa: F811
    listen(project, receiver, events=["version.made", "assignment.finished"])
    assign(lead, first)
    first.review()
    record_finished()
    make_version(project)
    deliver()
    assert [(event["type"], event["data"]["name"]) for _, _, event in receiver.seen] == [
        ("assignment.finished", "Monday"),
        ("version.made", "v1"),
    ]
