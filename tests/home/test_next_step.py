import json

import pytest
from PIL import Image

from judging.strap.inventory import empty_scene
from labeler.certificates import frozen
from labeler.certificates.audits import ask_for_audits
from labeler.certificates.freeze_marks import start_certificate
from labeler.exchange.imports.start_imports import import_paths
from labeler.home import next_steps
from labeler.jobs.control import start_job
from labeler.jobs.models import Item
from labeler.learning.job_kinds import TRAIN
from labeler.learning.models import Loop
from labeler.review.models import Order
from labeler.review.queues import add_queue
from tests.build import (
    cat_and_dog,
    encoded,
    import_files,
    make_image,
    picture_bytes,
    run_jobs,
    run_plan,
    start,
    street_inventory,
    write_files,
)
from tests.clips.build import import_clip


def steps(person):
    return person.get("").context["steps"]


def buttons(person):
    return [step.button for step in steps(person)]


def test_each_role_is_led_from_an_empty_project_to_an_export(project, lead, first, viewer):
    def next_for_each():
        return [buttons(person)[0] for person in (lead, first, viewer)]

    assert next_for_each() == ["Choose files", "", ""]
    make_image(project, "a.png")
    assert next_for_each() == ["Begin", "Start reviewing", "See the images"]
    assert buttons(lead)[1] == "Mark 1 with the model"
    for name in ("b.png", "c.png"):
        make_image(project, name, cat_and_dog())
    assert buttons(lead)[:2] == ["Start reviewing", "Mark 1 with the model"]
    for _ in range(3):
        first.review()
    assert next_for_each() == ["Export"] * 3


def test_only_one_button_stands_out(project, owner):
    make_image(project)
    assert len(steps(owner)) > 2
    assert owner.get("").text.count("primary") == 1


def test_running_jobs_are_the_news(project, lead, tmp_path):
    import_paths(project, [write_files(tmp_path, {"a.png": picture_bytes()})])
    assert steps(lead)[0].title == "Files are being imported"
    run_jobs()
    start(project, annotate={})
    assert [step.title for step in steps(lead)] == ["The model has 1 image to go"]


@pytest.mark.parametrize("good", [{}, {"a.png": picture_bytes()}])
def test_a_failure_comes_first_only_if_nothing_worked(project, lead, tmp_path, good):
    import_files(project, tmp_path, {"cut.png": picture_bytes()[:60]} | good)
    assert "See why" in buttons(lead)
    assert buttons(lead)[0] == ("Begin" if good else "See why")


def test_results_with_no_category_names_ask_for_them(project, lead, tmp_path):
    results = [{"image_id": 7, "category_id": 3, "bbox": [1, 2, 30, 20], "score": 0.5}]
    import_files(project, tmp_path / "first", {"7.png": picture_bytes(), "results.json": json.dumps(results).encode()})
    assert steps(lead)[0].title == "1 label with only a number"
    names = {"images": [], "annotations": [], "categories": [{"id": 3, "name": "car"}]}
    import_files(project, tmp_path / "second", {"names.json": json.dumps(names).encode()})
    assert buttons(lead) == ["Start reviewing"]


def test_a_blind_review_goes_from_person_to_person_and_then_to_a_lead(project, lead, first, second):
    image = make_image(project, marks=cat_and_dog())
    queue = add_queue(project, "Twice", {}, Order.NAME, 2)
    first.review(queue)
    assert (buttons(first), buttons(second)) == (["See the team"], ["Start reviewing"])
    second.review(queue, reject=["dog"])
    assert (buttons(first), steps(lead)[0].url) == ([""], f"/projects/street/disputes/{image.pk}/")


def test_skipped_images_are_offered_again_when_nothing_else_is_left(project, first):
    image = make_image(project, marks=cat_and_dog())
    first.act(first.next(), "skip")
    assert buttons(first) == ["Bring them back"]
    first.client.post(steps(first)[0].url)
    assert first.next()["image"]["id"] == image.pk


def test_findings_come_before_review_and_never_hold_up_an_export(project, lead):
    lone = empty_scene().model_dump() | {"objects": street_inventory()["objects"][4:]}  # in a group of one
    image = make_image(project, inventory=lone)
    assert buttons(lead) == ["Fix them", "Start reviewing"]
    assert lead.client.get(steps(lead)[0].url)["Location"].startswith(f"/projects/street/images/{image.pk}/")
    lead.review()
    assert buttons(lead) == ["Export", "Fix them"]


def test_a_certificate_is_offered_then_opened_then_audited(project, lead, first, monkeypatch):
    monkeypatch.setattr(next_steps, "FEWEST_TO_CERTIFY", 1)
    monkeypatch.setitem(frozen.PAYS_FROM, "marks", 100)
    make_image(project, marks=cat_and_dog() * 50)
    assert buttons(lead) == ["Start reviewing", "Try a certificate"]
    certificate = start_certificate(project, lead.user, "accept", {}, 0.2, 0.9)
    run_jobs()
    assert buttons(lead) == ["Start reviewing", "Open it"]
    ask_for_audits(certificate, 2)
    assert (steps(lead)[0].title, buttons(first)[0]) == ("2 audits to do", "Audit")


def test_pictures_with_criteria_are_judged_then_reviewed_then_repaired(project, lead):
    project.criteria = "There is no glare."
    project.save()
    make_image(project)
    assert buttons(lead)[0] == "Judge"
    run_plan(project, judge={"route": "glare"})
    assert buttons(lead) == ["Start reviewing"]
    lead.review(image={"decision": "reject", "evidence": [cat_and_dog()[0].model_dump()]})
    assert buttons(lead) == ["Repair"]


def test_a_repaired_picture_leads_to_its_takes(project, lead):
    burnt = Image.new("RGB", (200, 120), "teal")
    burnt.paste("white", (50, 30, 90, 60))
    make_image(project, data=encoded(burnt))
    run_plan(project, judge={"route": "glare"}, on_reject={"action": "repair"})
    assert buttons(lead)[0] == "Compare the takes"
    assert lead.get("export/").context["form"]["format"].value() == "fx"


def test_a_clip_with_an_unknown_index_comes_before_its_review(project, lead, tmp_path):
    import_clip(project, tmp_path)
    assert steps(lead)[0].title == "A clip needs you"


def test_nobody_is_asked_for_the_first_images_again_while_they_are_being_learned(project, lead):
    make_image(project)
    Loop.objects.create(project=project, keeps_learning=True, due_at=5)
    assert steps(lead)[0].title == "Draw 5 images for the model to learn from"
    start_job(project, TRAIN, "Train a model", [Item(name="The model")], None)
    assert [step.title for step in steps(lead)[:2]] == ["Keep drawing while a model trains", "A model is training"]


def test_a_likely_mistake_comes_before_the_export_and_a_long_shot_does_not(project, lead):
    image = make_image(project, "a.png", cat_and_dog())
    lead.review()
    project.suspects.create(image=image, kind="missing", score=0.1, box=[0.1, 0.1, 0.2, 0.3])
    assert buttons(lead)[0] == "Export"
    project.suspects.update(score=0.9)
    assert steps(lead)[0].title == "1 likely mistake in the labels"


def test_a_finished_set_is_offered_one_inspection(project, lead, monkeypatch):
    monkeypatch.setattr("labeler.home.next_steps.FEWEST_TO_INSPECT", 1)
    make_image(project, "a.png", cat_and_dog())
    lead.review()
    assert "Inspect" in buttons(lead)[1:]
    lead.post("suspects/inspect/")
    assert "Inspect" not in buttons(lead)
