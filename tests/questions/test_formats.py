"""Importing Trace's forms, and the two exports."""

import json
from collections import Counter

import pytest
from django.core.management import call_command

from judging.geometry import Size
from judging.questions.inventories import questions_about
from judging.strap.convert import inventory_to_marks
from judging.strap.inventory import read_inventory
from labeler.datasets.change_images import change_image
from labeler.datasets.models import Review, Who
from labeler.home.demo import prepare_question_demo
from labeler.projects.find_projects import get_or_add_project
from labeler.review.record_reviews import record_review
from labeler.review.submission import Submission
from tests.build import box, export, import_files, make_image, picture_bytes, state_of, street_inventory, write_files
from tests.questions.rows import BOXES, make_question, row
from tests.questions.test_answering import DRAWN

PICTURE = picture_bytes((800, 500))


def lines(*rows):
    return "\n".join(map(json.dumps, rows)).encode()


def rows_in(data):
    return [json.loads(line) for line in data.splitlines()]


def test_the_three_forms_hold_the_same_questions_and_truths_come_back_out(project, samples):
    folder = samples / "data/trace"
    call_command("import", "street", folder / "exports/rlvr_embedded.parquet", "--accepted")
    call_command("import", "street", folder / "exports/rlvr.jsonl")
    assert (project.questions.count(), project.images.filter(state="reviewed").count()) == (35, project.images.count())

    def truths(data):
        return {r["instance_id"]: (r["prompt"], r["answer_gt"], r["annotation_gt"]) for r in rows_in(data)}

    native = (folder / "native/train_instances.jsonl").read_bytes()
    assert truths(export(project, "trace")["instances.jsonl"]) == truths(native)


def test_images_of_one_name_go_with_their_own_rows(project, tmp_path):
    files = {f"native/images/{task}/0.png": picture_bytes((800, 500), task) for task in ("red", "blue")}
    rows = [row(f"../{name}", task=name.split("/")[2]) for name in files]
    import_files(project, tmp_path, files | {"exports/rlvr.jsonl": lines(*rows)})
    call_command("import", "alone", tmp_path / "exports/rlvr.jsonl")
    assert not get_or_add_project("alone")[0].images.exists()
    call_command("import", "alone", tmp_path / "native")
    for questions, folder in ((project.questions, "native/"), (get_or_add_project("alone")[0].questions, "")):
        found = {question.task: (question.image.name, question.image.state) for question in questions.all()}
        assert found == {task: (f"{folder}images/{task}/0.png", "unmarked") for task in ("red", "blue")}


def test_a_file_found_in_a_folder_opens_no_path_outside_it(project, tmp_path):
    write_files(tmp_path, {"outside.png": PICTURE})
    import_files(project, tmp_path / "set", {"rows.jsonl": lines(row("../outside.png"))})
    assert not project.images.exists()


def test_further_questions_on_a_picture_get_twins_and_its_marks_stay(project, tmp_path):
    marked = make_image(project, "a.png", [box("cat")], data=PICTURE)
    files = {"a.png": PICTURE, "b.png": PICTURE}
    files["rows.jsonl"] = lines(row(), row("b.png"), row("b.png", instance_id="second"))
    for _ in range(2):
        import_files(project, tmp_path, files)
    assert sorted(question.image.name[:2] for question in project.questions.all()) == ["a~", "b.", "b~"]
    assert (project.images.count(), state_of(marked)) == (4, "unreviewed")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"witnesses": [[1, 2, 3]]}, "[1, 2, 3] should be [x0, y0, x1, y1]"),
        ({"images": [{"path": "a.png"}] * 2}, "several images"),
        ({"images": []}, "should list one image"),
        ({"prompt": "<image>"}, "no prompt"),
        ({"answer_gt": "{"}, "answer_gt: not valid JSON"),
        ({"images": [{"path": "a.png", "image_hash": "sha256:0"}]}, "not the image that this question is about"),
        ({"instance_id": "about a.png", "answer": 5}, "a different question with the id"),
    ],
)
def test_a_bad_row_is_refused_with_its_cause_and_the_rest_go_on(project, tmp_path, fields, cause):
    files = {"a.png": PICTURE, "rows.jsonl": lines(row(), row(**{"instance_id": "bad"} | fields))}
    [failure] = (outcome for state, outcome in import_files(project, tmp_path, files).values() if state == "failed")
    assert cause in failure
    assert (project.questions.count(), project.images.count()) == (1, 1)


def test_an_export_holds_the_answers_given_and_never_a_truth(project, first):
    for name in ("a.png", "b.png", "unanswered.png"):
        make_question(project, name, answer=1, witnesses=[[111, 222, 333, 444]])
    first.review(added=DRAWN, answer="2")
    first.review(added=DRAWN, answer="3")
    files = export(project, "trace", everything=True)
    responses = [line["response"] for line in rows_in(files["responses.jsonl"])]
    assert responses == [{"answer": 2, "annotation": BOXES}, {"answer": 3, "annotation": BOXES}]
    [written] = rows_in(files["instances.jsonl"])
    assert (written["annotation_gt"]["value"], written["images"][0]["path"] in files) == (BOXES, True)
    assert json.loads(files["manifest.json"])["not_held_by_format"] == {
        "rows whose count differs from their witnesses": 1
    }
    assert b"333" not in files["instances.jsonl"] + files["responses.jsonl"]


def test_counts_come_from_reviewed_inventories_and_import_as_questions(project, first, tmp_path):
    make_image(project, "a.png", inventory=street_inventory())
    first.review(reject=["backpack"])
    make_image(project, "unreviewed.png", inventory=street_inventory())
    by_mark = make_image(project, "by-mark.png", [box("cat")])
    verdicts = Submission(verdicts={str(by_mark.marks.get().pk): "accept"})
    with change_image(by_mark.pk) as change:
        record_review(change, Who.person(first.user), Review.Action.GRID, verdicts, by_mark.annotation)
    files = export(project, "trace-counts")
    manifest = json.loads(files["manifest.json"])
    assert manifest["left_out"]["images that were not reviewed as a whole"] == 1
    assert (manifest["exported"]["images"], manifest["accepted_by"][0]["marks"]) == (1, manifest["exported"]["marks"])
    bicycle, dogs, person = rows_in(files["instances.jsonl"])
    assert ("“dog”" in dogs["prompt"], bicycle["answer_gt"]["value"], person["answer_gt"]["value"]) == (True, 1, 1)
    assert dogs["annotation_gt"]["value"] == [[40, 350, 160, 450], [656, 350, 760, 450]]

    again = get_or_add_project("again")[0]
    assert "failed" not in {state for state, _ in import_files(again, tmp_path, files).values()}
    assert sorted(question.instance.truth.answer for question in again.questions.all()) == ["1", "1", "2"]


def asked(inventory):
    unasked = Counter()
    questions = questions_about("a.png", *inventory_to_marks(read_inventory(inventory)), Size(800, 500), unasked)
    return {tuple(q.slots.values()): len(q.program.witnesses(q.scene)) for q in questions}, unasked


def test_a_colour_is_asked_only_where_the_inventory_settles_it():
    inventory = street_inventory()
    colours = [["blue"], ["red"], [], ["Gray", "dark red"], ["grey", "red", "white"]]
    for entry, own in zip(inventory["objects"], colours, strict=True):
        entry["attributes"]["colors"] = own
    inventory["objects"][3]["attributes"]["materials"] = ["fur"]
    of_dogs = {slots[1:]: count for slots, count in asked(inventory)[0].items() if slots[0] == "dog"}
    assert of_dogs == {(): 2, ("grey",): 2, ("white",): 1, ("blue",): 0}


@pytest.mark.parametrize(
    ("index", "fields", "reason"),
    [
        (3, {"count": 12}, "crowd"),
        (1, {"rendition": {"medium": "print", "depicts": "two dogs"}}, "likeness"),
        (3, {"location": {"anchor_point": [0, 0], "bounding_box": [0, 0, 0, 1]}}, "no area"),
        (None, {"description": "a blur", "possible_classes": ["Dog"], "reason": None}, "uncertain"),
    ],
)
def test_a_class_in_doubt_is_not_counted(index, fields, reason):
    inventory = street_inventory()
    if index is None:
        inventory["uncertain_or_ambiguous_items"] = [fields]
    else:
        inventory["objects"][index] |= fields
    questions, unasked = asked(inventory)
    assert (("dog",) in questions, ("person",) in questions) == (False, True)
    assert any(reason in text for text in unasked)


def test_the_demos_scenes_wait_to_be_answered(db):
    prepare_question_demo()
    project = prepare_question_demo()
    assert Counter(question.instance.truth.answer for question in project.questions.all()) == dict.fromkeys("012345", 2)
    assert Counter(project.images.values_list("state", flat=True)) == {"unmarked": 12}
