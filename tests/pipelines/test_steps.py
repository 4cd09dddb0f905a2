"""Each step as a job, with a scripted model so that the result is known."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from labeler.datasets.files import load_picture
from labeler.pipelines import retaking
from labeler.pipelines.forms import PlanForm, initial_from
from labeler.pipelines.plan import make_plan
from labeler.pipelines.starting import save_pipeline
from tests.build import (
    box,
    cat_and_dog,
    encoded,
    export,
    exported_labels,
    exported_marks,
    fx_box,
    fx_file,
    import_files,
    make_image,
    picture_bytes,
    run_plan,
    state_of,
    street_inventory,
)
from tests.pipelines.services import Answer

BY_CRITERIA = {"route": "openai", "criteria": ["It shows ${{ image.stem }}.", "No text."]}
REPAIR = {"action": "repair", "route": "openai-edit"}


def cell_box(label, cells=("B3", "D6"), **fields):
    return {"label": label, "shape": "box", "cells": cells, "tag": "", **fields}


def review(passed, verdict=None):
    marks = [] if passed else [cell_box("a logo")]
    verdict = verdict or ("accept" if passed else "reject")
    return {"marks": marks, "criteria": {"c1": True, "c2": passed}, "reason": "as marked", "verdict": verdict}


def noise():
    return encoded(Image.fromarray(np.random.default_rng(0).integers(0, 200, (1000, 1600, 3), dtype=np.uint8)))


def pixels(image):
    return np.asarray(load_picture(image.sha256).pixels)


def test_a_folders_images_are_annotated_together_with_variables(project, service):
    for name in ("lamp/1.png", "lamp/2.png"):
        make_image(project, name)
    service.will({"marks": [cell_box("differs", image=1)]})
    prompt = "Mark where the ${{ image.folder }} is not ${{ vars.colour }}."
    run_plan(project, annotate={"route": "openai", "prompt": prompt}, together=True, variables={"colour": "red"})
    [seen] = service.seen
    assert (len(seen.pictures), seen.prompt.partition("\n")[0]) == (2, "Mark where the lamp is not red.")
    assert exported_marks(project, "lamp/1.png", everything=True) == []
    assert [(m["label"], m["image"]) for m in exported_marks(project, "lamp/2.png", everything=True)] == [
        ("differs", 1)
    ]


def test_an_image_review_marks_first_and_one_failed_criterion_rejects(project, service, first):
    image = make_image(project, "lamp.png")
    service.will(review(False, verdict="accept"))
    run_plan(project, judge=BY_CRITERIA)
    assert list(service.seen[0].schema["properties"]) == ["marks", "criteria", "reason", "verdict"]
    [advice] = first.next()["image"]["advice"]
    assert (advice["decision"], advice["criteria"][0]) == ("reject", {"criterion": "It shows lamp.", "passed": True})
    assert state_of(image) == "unmarked", "a model only advises"
    mask = first.client.get(f"/api/v1/projects/street/verdicts/{image.verdicts.get().pk}/mask/").content
    assert Image.open(io.BytesIO(mask)).getchannel("A").point(lambda alpha: 255 - alpha).getbbox() == (
        80,
        100,
        320,
        300,
    )


def test_the_cheap_report_asks_for_no_marks_at_the_review_size(project, service):
    make_image(project)
    service.will({"reason": "too dark", "verdict": "reject"})
    job = run_plan(
        project, judge={"route": "gemini", "question": "Is it usable?", "report": "verdict", "review_size": 200}
    )
    assert (job.items.get().outcome, service.seen[0].pictures[0].size) == ("rejected (too dark)", (200, 125))


def test_each_mark_gets_a_judge_score_and_missing_objects_are_suggested(project, service, first):
    image = make_image(project, marks=cat_and_dog())
    missing = [
        {"label": name, "shape": "box", "box": at, "tag": ""}
        for name, at in {"hen": [0, 0, 0.1, 0.1], "cat": [0.1, 0.2, 0.4, 0.6]}.items()
    ]
    service.will(
        {"m1": {"reason": "", "chance_right": 0.9}, "m2": {"reason": "a sofa", "chance_right": 0.2}, "missing": missing}
    )
    for route in ("openai", "openai", "rules"):
        run_plan(project, judge={"route": route})
    coco = json.loads(export(project, "coco", everything=True)["annotations.json"])
    cat, dog = (entry["judge_score"] for entry in coco["annotations"])
    assert dog < 0.2 < 0.5 < cat, "the judge's scores, weighed with the detector's"
    assert [mark["advice"][0]["score"] for mark in first.next()["marks"]] == [0.9, 0.2]
    assert [mark["label"] for mark in first.next()["image"]["advice"][0]["evidence"]] == ["hen"]
    assert (image.verdicts.count(), project.images.get().judge_rejected) == (4, True)


def test_an_inventory_and_any_json_are_judged_by_a_rubric(project, service):
    make_image(project, inventory=street_inventory())
    service.will({"reason": "thin", "verdict": "reject"})
    run_plan(project, judge={"route": "anthropic", "rubric": "Be thorough.", "context": {"guide.md": "List shadows."}})
    job = run_plan(project, judge={"route": "anthropic", "document": [{"any": "thing"}]})
    assert all(text in service.seen[0].prompt for text in ("Be thorough.", "List shadows.", "red backpack"))
    assert ('[{"any": "thing"}]' in service.seen[1].prompt, job.items.get().outcome) == (True, "rejected (thin)")


def test_straps_rules_judge_at_no_cost(project):
    inventory = street_inventory()
    inventory["objects"][2]["count"] = 3
    image = make_image(project, inventory=inventory)
    job = run_plan(project, judge={"route": "rules"})
    assert (job.items.get().outcome, job.calls.count()) == ("rejected (small-count)", 0)
    assert image.verdicts.get(subject="mark").mark.label.name == "bicycle"


def test_the_example_judge_and_the_local_inpainter_repair_a_burnt_patch(project):
    picture = Image.new("RGB", (400, 250), "teal")
    picture.paste("white", (100, 50, 160, 90))
    image = make_image(project, marks=[box("cat")], data=encoded(picture))
    job = run_plan(project, judge={"route": "glare"}, on_reject={"action": "repair"})
    assert job.items.get().outcome == "rejected (parts are burnt out); take 2 accepted"
    assert image.verdicts.get(judge="glare").evidence[0]["box"] == [0.25, 0.2, 0.4, 0.36]
    take = image.takes.get(number=2).picture
    assert np.abs(pixels(take).astype(int) - (0, 128, 128)).max() <= 1
    assert (state_of(image), exported_labels(project, take.name, everything=True)) == ("rejected", ["cat"])


def test_a_repair_changes_only_marked_pixels_and_tells_the_next_take_why(project, service):
    image = make_image(project, data=noise())
    service.will(review(False), "red", review(False), "blue", review(True))
    run_plan(project, judge=BY_CRITERIA, on_reject=REPAIR)
    takes = [take.picture for take in image.takes.order_by("number")]
    expected = pixels(image).copy()
    expected[200:600, 160:640] = (0, 0, 255)
    assert np.array_equal(pixels(takes[2]), expected)
    assert [state_of(take) for take in takes] == ["rejected", "rejected", "unmarked"]
    assert all(text in service.seen[1].prompt for text in ("Not met: No text.", "“a logo” at the left"))
    assert "a logo" in service.seen[2].prompt


def test_when_the_takes_run_out_a_person_gets_the_image_and_can_choose(project, service, first, lead):
    image = make_image(project)
    make_image(project, "b.png", data=picture_bytes())
    service.will(review(False), "red", review(False), review(True))
    run_plan(project, judge=BY_CRITERIA, on_reject=REPAIR | {"max_takes": 2}, queue="Unrepaired")
    assert first.review(project.queues.get())["image"]["name"] == "a.png"
    assert first.next(project.queues.get()) is None
    take = lead.get(f"images/{image.pk}/takes/").context["takes"][1][0]
    lead.post(f"images/{image.pk}/takes/{take.pk}/keep/")
    assert (state_of(image), state_of(take.picture)) == ("rejected", "unmarked")


def test_a_persons_rejection_starts_the_same_loop(project, service, first):
    image = make_image(project)
    first.review(image={"decision": "reject", "comment": "a smudge", "evidence": [box("here").model_dump()]})
    service.will("red")
    run_plan(project, on_reject=REPAIR, from_people=True)
    assert "a smudge" in service.seen[0].prompt
    assert first.next()["image"]["id"] == image.takes.get(number=2).picture_id


def test_marks_are_regenerated_with_what_the_judge_found(project, service):
    image = make_image(project)
    verdicts = [
        {"m1": {"reason": reason, "chance_right": chance}, "missing": []}
        for reason, chance in (("it barks", 0.1), ("", 0.9))
    ]
    service.will({"marks": [cell_box("cat")]}, verdicts[0], {"marks": [cell_box("dog")]}, verdicts[1])
    run_plan(
        project,
        annotate={"route": "openai", "prompt": "Pets"},
        judge={"route": "openai"},
        on_reject={"action": "regenerate"},
    )
    assert all(text in service.seen[2].prompt for text in ("Wrong: “cat”", "it barks"))
    assert (exported_labels(project, everything=True), image.takes.count()) == (["dog"], 2)


def test_marks_regenerated_for_a_person_wait_until_a_person_keeps_them(project, service, first, lead):
    image = make_image(project, marks=cat_and_dog())
    first.act(first.next(), "rework", comment="They are cows")
    service.will({"marks": [cell_box("cow")]})
    run_plan(
        project, annotate={"route": "openai", "prompt": "Pets"}, on_reject={"action": "regenerate"}, from_people=True
    )
    assert "They are cows" in service.seen[0].prompt
    assert exported_labels(project, everything=True) == ["cat", "dog"]
    lead.post(f"images/{image.pk}/takes/{image.takes.get(number=2).pk}/keep/")
    assert exported_labels(project, everything=True) == ["cow"]


def test_a_saved_pipeline_runs_on_each_new_image_once_its_own_marks_are_in(project, service, tmp_path):
    make_image(project, "old.png")
    service.will({"marks": [cell_box("dog")]})
    save_pipeline(project, make_plan(project, annotate={"route": "openai", "prompt": "Pets"}, judge={"route": "rules"}))
    import_files(
        project, tmp_path, {"a.png": picture_bytes(), "a.json": fx_file(fx_box("cat")), "b.png": picture_bytes()}
    )
    assert [exported_labels(project, name, everything=True) for name in ("a.png", "b.png", "old.png")] == [
        ["cat"],
        ["dog"],
        None,
    ]
    assert [item.outcome for item in project.jobs.last().items.order_by("name")] == ["accepted", "1 mark; accepted"]


def test_a_pipeline_whose_route_is_gone_fails_its_job_and_not_the_import(project, service, routes_file, tmp_path):
    save_pipeline(project, make_plan(project, annotate={"route": "openai"}))
    routes_file.unlink()
    assert import_files(project, tmp_path, {"a.png": picture_bytes()})["a.png"][0] == "done"
    assert "no route 'openai'" in project.jobs.last().items.get().outcome


@pytest.mark.parametrize(
    "parts", [{"segment": {}}, {"judge": BY_CRITERIA, "on_reject": REPAIR, "queue": "Rest", "budget": 2}]
)
def test_the_form_shows_a_saved_pipeline_as_it_was_saved(project, service, parts):
    annotate = {
        "route": "openai",
        "prompt": "${{ a }}",
        "shapes": ["box"],
        "fields": {"size": ["s", "m"], "n": "number"},
    }
    plan = make_plan(project, annotate=annotate, variables={"a": "b"}, **parts)
    assert PlanForm(project, initial_from(plan)).plan() == plan


def test_a_loop_does_not_reject_an_image_that_a_person_reviewed_meanwhile(project, service, first, monkeypatch):
    image = make_image(project, marks=cat_and_dog())
    item = first.next()
    service.will(review(False), "red", review(True))
    retake = retaking.retake
    monkeypatch.setattr(retaking, "retake", lambda *arguments: (first.submit(item), retake(*arguments))[1])
    run_plan(project, judge=BY_CRITERIA, on_reject=REPAIR)
    assert (image.takes.count(), exported_labels(project)) == (2, ["cat", "dog"])


def test_a_loop_that_broke_off_can_be_finished_and_then_costs_nothing_more(project, service):
    image = make_image(project)
    service.will(review(False), "red", Answer("{", "length"), review(True))
    calls = [run_plan(project, judge=BY_CRITERIA, on_reject=REPAIR) for _ in range(3)]
    assert [job and job.calls.count() for job in calls] == [3, 1, None]
    take = image.takes.filter(number=2).last().picture
    assert (state_of(image), state_of(take)) == ("rejected", "unmarked")


@pytest.mark.parametrize(
    ("files", "calls", "label"), [({}, [6, 0], "cow"), ({"a.json": fx_file(fx_box("mine"))}, [1, 0], "mine")]
)
def test_regenerating_spares_imported_marks_and_is_not_paid_for_twice(project, service, tmp_path, files, calls, label):
    import_files(project, tmp_path, {"a.png": picture_bytes(), **files})
    wrong = {"m1": {"reason": "no", "chance_right": 0}, "missing": []}
    takes = [answer for name in ("cat", "dog", "cow") for answer in ({"marks": [cell_box(name)]}, wrong)]
    service.will(*([wrong] if files else takes))
    parts = {
        "annotate": {"route": "openai", "prompt": "Pets"},
        "judge": {"route": "openai"},
        "on_reject": {"action": "regenerate"},
    }
    assert [run_plan(project, **parts).calls.count() for _ in range(2)] == calls
    assert exported_labels(project, everything=True) == [label]
