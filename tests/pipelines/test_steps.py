"""Each step as a job, with a scripted model so that the result is known."""

import io
import json

import numpy as np
from PIL import Image

from judging.rle import PixelMask
from labeler.pipelines.plan import make_plan
from labeler.pipelines.start_plans import save_pipeline
from tests.build import (
    box,
    cat_and_dog,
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
from tests.pipelines.replies import BY_CRITERIA, cell_box, review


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


def test_a_judge_of_marks_sees_a_pixel_mask(project, service):
    inside = np.zeros((1250, 2000), dtype=bool)
    inside[500:700, 300:600] = True
    make_image(
        project, marks=[box("cat", mask=PixelMask.from_array(inside))], data=picture_bytes((2000, 1250), "black")
    )
    service.will({"m1": {"reason": "the mask misses its head", "chance_right": 0.2}, "missing": []})
    run_plan(project, judge={"route": "openai"})
    [seen] = service.seen
    in_mask, in_box_only = (seen.pictures[0].convert("L").getpixel(at) for at in ((230, 310), (420, 310)))
    assert (in_mask > 30, in_box_only < 5, "m1: cat (with a mask)" in seen.prompt) == (True, True, True)


def test_a_prompt_can_ask_for_colours(project, service):
    make_image(project)
    service.will({"marks": [cell_box("a crack", color="#e4572e"), cell_box("a chip", color="")]})
    run_plan(project, annotate={"route": "openai", "prompt": "Mark each fault, and colour the worst red."})
    assert [mark.get("color") for mark in exported_marks(project, everything=True)] == ["#e4572e", None]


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
