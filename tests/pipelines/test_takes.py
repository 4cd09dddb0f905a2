"""Repairing and regenerating what was rejected."""

import re

import numpy as np
import pytest
from PIL import Image

from labeler.datasets.files import load_picture
from labeler.pipelines.steps import retake
from labeler.pipelines.takes import awaiting_choice, awaiting_repair
from tests.build import (
    box,
    cat_and_dog,
    encoded,
    exported_labels,
    fx_box,
    fx_file,
    import_files,
    make_image,
    picture_bytes,
    run_plan,
    state_of,
)
from tests.pipelines.replies import BY_CRITERIA, REPAIR, cell_box, review
from tests.pipelines.services import Answer


def noise():
    return encoded(Image.fromarray(np.random.default_rng(0).integers(0, 200, (1000, 1600, 3), dtype=np.uint8)))


def pixels(image):
    return np.asarray(load_picture(image.sha256).pixels)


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
    take = lead.get(f"images/{image.pk}/takes/").context["rows"][0][1][1].take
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


def keep(lead, image, number, **form):
    return lead.post(f"images/{image.pk}/takes/{image.takes.get(number=number).pk}/keep/", **form)


def regenerated_as_a_cow(project, service, person, **work):
    image = make_image(project, marks=cat_and_dog())
    person.act(person.next(), "rework", comment="They are cows", work=work)
    service.will({"marks": [cell_box("cow")]})
    run_plan(
        project, annotate={"route": "openai", "prompt": "Pets"}, on_reject={"action": "regenerate"}, from_people=True
    )
    return image


def test_marks_regenerated_for_a_person_wait_until_a_person_keeps_them(project, service, first, lead):
    image = regenerated_as_a_cow(project, service, first, added={"n": box("hen").model_dump()})
    assert "They are cows" in service.seen[0].prompt
    assert exported_labels(project, everything=True) == ["cat", "dog", "hen"]
    assert awaiting_choice(project).exists()
    for number, labels in ((2, ["cow"]), (1, ["cat", "dog", "hen"])):
        [(_, shown)] = keep(lead, image, number, from_list="").context["rows"]
        assert [one.take.number for one in shown if one.is_kept] == [number]
        assert exported_labels(project, everything=True) == labels
        assert not awaiting_choice(project).exists()


def test_keeping_a_take_from_an_old_page_replaces_no_review(project, service, first, second, lead):
    image = regenerated_as_a_cow(project, service, first)
    seen = re.search(r'name="seen" value="(\d+)"', lead.get("models/takes/").text)[1]
    second.review()
    assert "was reviewed again" in keep(lead, image, 2, seen=seen).text
    assert exported_labels(project) == ["cat", "dog"]


def test_a_reviewer_who_held_a_take_cannot_undo_the_choice_of_another(project, service, first, lead):
    image = make_image(project, marks=cat_and_dog())
    service.will(review(False), "red", review(False))
    run_plan(project, judge=BY_CRITERIA, on_reject=REPAIR | {"max_takes": 2})
    item = first.next()
    keep(lead, image, 2)
    response = first.submit(item, image={"decision": "accept"})
    assert (response.status_code, state_of(image)) == (409, "rejected")
    assert "Another take" in response.text


def test_a_loop_does_not_reject_an_image_that_a_person_reviewed_meanwhile(project, service, first, monkeypatch):
    image = make_image(project, marks=cat_and_dog())
    item = first.next()
    service.will(review(False), "red", review(True))
    real = retake.retake
    monkeypatch.setattr(retake, "retake", lambda *arguments: (first.submit(item), real(*arguments))[1])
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


def reject(person, *evidence):
    return person.review(image={"decision": "reject", "evidence": [mark.model_dump() for mark in evidence]})


def test_a_take_that_a_person_rejects_is_repaired_as_the_next_take_of_the_same_picture(project, service, first, lead):
    image = make_image(project)
    service.will("red", "blue")
    for corners in ((0, 0, 0.2, 0.2), (0.5, 0.5, 0.8, 0.8)):
        name = reject(first, box("here", corners))["image"]["name"]
        assert [waiting.name for waiting in awaiting_repair(project)] == [name]
        assert run_plan(project, on_reject=REPAIR, from_people=True).items.get().name == name
        assert not awaiting_repair(project).exists()
    [(original, shown)] = lead.get("models/takes/").context["rows"]
    assert (original, [(one.take.number, one.is_kept) for one in shown]) == (image, [(1, False), (2, False), (3, True)])
    assert shown[2].take.picture.name.startswith("a.take3-")
    assert pixels(shown[2].take.picture)[[0, 300], [0, 500]].tolist() == [[255, 0, 0], [0, 0, 255]]


def test_nothing_is_paid_to_repair_a_picture_with_no_marked_fault_or_with_a_kept_take(project, service, first, lead):
    image = make_image(project)
    make_image(project, "b.png")
    reject(first, box("here"))
    reject(first)
    assert [item.name for item in run_plan(project, on_reject={"action": "repair"}, from_people=True).items.all()] == [
        "a.png"
    ]
    assert run_plan(project, on_reject=REPAIR, from_people=True) is None
    keep(lead, image, 2)
    assert image.verdicts.filter(subject="image").last().evidence, "keeping a take does not hide why this one failed"


def test_keeping_a_take_reviews_it_where_pictures_are_checked_by_criteria(project, first, lead):
    project.criteria = "No text"
    project.save()
    image = make_image(project)
    reject(first, box("here"))
    run_plan(project, on_reject={"action": "repair"}, from_people=True)
    take = image.takes.get(number=2)
    page = lead.post(f"images/{image.pk}/takes/{take.pk}/keep/", from_list="").text
    assert (state_of(take.picture), "Keep take 1" in page, "Keep take 2" in page) == ("reviewed", True, False)


def test_the_list_of_takes_starts_with_those_that_wait(project, first, lead):
    for name in ("a.png", "b.png"):
        make_image(project, name)
        reject(first, box("here"))
    run_plan(project, on_reject={"action": "repair"}, from_people=True)
    first.review()
    listed = [[image.name for image, _ in lead.get(f"models/takes/{query}").context["rows"]] for query in ("", "?all")]
    assert listed == [["b.png"], ["a.png", "b.png"]]


def test_a_repair_that_could_make_no_take_fails_and_still_waits(project, first):
    make_image(project)
    reject(first, box("all", (0, 0, 1, 1)))
    item = run_plan(project, on_reject={"action": "repair"}, from_people=True).items.get()
    assert (item.state, "whole picture" in item.outcome, awaiting_repair(project).count()) == ("failed", True, 1)


def test_a_repair_can_be_kept_to_some_tags(project, service, first):
    image = make_image(project)
    reject(first, box("text", (0, 0, 0.2, 0.2), tag="issue"), box("face", (0.5, 0.5, 0.8, 0.8), tag="keep"))
    service.will("red")
    run_plan(project, on_reject=REPAIR | {"tags": ["issue"]}, from_people=True)
    assert pixels(image.takes.get(number=2).picture)[[0, 300], [0, 500]].tolist() == [[255, 0, 0], [0, 128, 128]]


@pytest.mark.parametrize(
    ("then", "kept", "outcome"),
    [
        ("review", [1], "take 1 of 3 goes to a person"),
        ("continue", [3], "take 3 of 3 goes to a person"),
        ("keep-best", [2], "take 2 of 3 goes to a person"),
        ("skip", [], "left out after take 3"),
        ("fail", [], "the judge accepted none of 3 takes"),
    ],
)
def test_what_happens_when_no_take_is_accepted(project, service, then, kept, outcome):
    image = make_image(project)
    smaller = review(False) | {"marks": [cell_box("a speck", ("B3", "B3"))]}
    service.will(review(False), "red", smaller, "blue", review(False))
    item = run_plan(project, judge=BY_CRITERIA, on_reject=REPAIR | {"then": then}).items.get()
    assert [take.number for take in image.takes.all() if state_of(take.picture) != "rejected"] == kept
    assert (item.outcome.rpartition("; ")[2], item.state == "failed") == (outcome, then == "fail")


def test_the_best_take_of_marks_becomes_the_current_one(project, service):
    make_image(project)
    right, wrong = ({"reason": "", "chance_right": chance} for chance in (1, 0))
    judged = [{"m1": wrong, "m2": second, "missing": []} for second in (wrong, right, wrong)]
    made = [{"marks": [cell_box(name), cell_box("hen")]} for name in ("cat", "dog", "cow")]
    service.will(*(answer for pair in zip(made, judged, strict=True) for answer in pair))
    parts = {"annotate": {"route": "openai", "prompt": "Pets"}, "judge": {"route": "openai"}}
    parts["on_reject"] = {"action": "regenerate", "then": "keep-best"}
    assert [run_plan(project, **parts).calls.count() for _ in range(2)] == [6, 0]
    assert (exported_labels(project, everything=True), project.images.get().takes.count()) == (["dog", "hen"], 3)
