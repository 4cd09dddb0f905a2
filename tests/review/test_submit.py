import pytest
from django.test import Client

from labeler.accounts.tokens import issue_token
from labeler.datasets.change_images import change_image, propose_marks
from labeler.datasets.models import Annotation, Image, Kind, Mark, Review, Verdict, Who
from labeler.datasets.state import refresh_state
from labeler.review.leases import release_leases
from labeler.review.models import Lease
from labeler.review.record_reviews import record_review
from labeler.review.submission import Submission
from tests.build import MODEL, box, cat_and_dog, exported_labels, make_image, state_of, street_inventory


@pytest.fixture
def image(project):
    return make_image(project, marks=cat_and_dog())


def test_a_script_reviews_with_a_token_and_no_body(project, image, first):
    script = Client(enforce_csrf_checks=True, headers={"Authorization": f"Token {issue_token(first.user, 'a')}"})
    item = script.generic("POST", "/api/v1/projects/Street/queue/next/").json()
    assert (item["image"]["name"], [mark["label"] for mark in item["marks"]]) == ("a.png", ["cat", "dog"])
    assert script.get(item["image"]["preview"], headers={"Accept": "image/*"})["Content-Type"] == "image/jpeg"
    verdicts = {mark["id"]: decision for mark, decision in zip(item["marks"], ["accept", "reject"], strict=True)}
    url = f"/api/v1/leases/{item['lease']}/submit/"
    assert script.post(url, {"verdicts": verdicts}, content_type="application/json").status_code == 200
    assert script.generic("POST", "/api/v1/projects/street/queue/next/").status_code == 204
    assert exported_labels(project) == ["cat"]


def test_repeating_a_submission_changes_nothing(image, first):
    item = first.next()
    replies = [first.submit(item, fix={"cat": {"label": "lynx"}}).json() for _ in range(2)]
    assert replies[0] == replies[1]
    assert (Review.objects.count(), Annotation.objects.count(), Verdict.objects.count()) == (1, 2, 3)


def test_a_different_second_submission_is_a_conflict(project, image, first):
    item = first.review()
    response = first.submit(item, reject=["cat"])
    assert (response.status_code, response.json()["error"]["code"]) == (409, "conflict")
    assert exported_labels(project) == ["cat", "dog"]


def test_a_fix_is_a_new_annotation_and_the_old_one_is_untouched(image, first):
    first.review(fix={"cat": {"label": "lynx"}}, added={"a": box("bird").model_dump()})
    old, new = image.annotations.order_by("pk")
    assert [row.to_mark() for row in old.mark_rows()] == cat_and_dog()
    assert (new.parent, new.author) == (old, "first")
    assert [(row.label.name, row.annotation) for row in new.mark_rows()] == [("lynx", new), ("dog", old), ("bird", new)]


def test_a_fix_that_changes_nothing_is_no_fix(image, first):
    first.review(fix={"cat": {"label": "cat", "box": [0.1, 0.2, 0.4, 0.6]}})
    assert (image.annotations.count(), state_of(image)) == (1, "reviewed")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"verdicts": {"999999": "accept"}}, "no mark 999999"),
        ({"verdicts": {"ID": "maybe"}}, "'accept' or 'reject'"),
        ({"verdict": {}}, "verdict: Extra inputs"),
        ({"fixes": {"ID": {"box": [0, 0, 1.5, 1]}}}, "box[2]"),
        ({"fixes": {"ID": {"strap": {"id": 1}}}}, "Field required"),
        ({"fixes": {"ID": {"extra": {"shape": "round"}}}}, "own fields"),
        ({"fixes": {"ID": {"label": "a\0"}}}, "NUL"),
        ({"added": {"a": {"shape": "polygon", "points": [[0, 0]]}}}, "two points"),
        ({"annotation": 999999}, "no annotation"),
    ],
)
def test_a_bad_submission_is_explained_and_stores_nothing(image, first, body, cause):
    item = first.next()
    mark = item["marks"][0]["id"]
    body = {
        name: {mark: part["ID"]} if isinstance(part, dict) and "ID" in part else part for name, part in body.items()
    }
    response = first.act(item, "submit", **body)
    assert response.status_code == 400
    assert cause in response.json()["error"]["message"]
    assert (Verdict.objects.count(), first.submit(item).status_code) == (0, 200)


def test_undecided_marks_go_to_someone_else_and_are_not_exported(project, image, first, second):
    item = first.next()
    first.act(item, "submit", verdicts={item["marks"][0]["id"]: "accept"})
    assert (state_of(image), exported_labels(project), first.next()) == ("partial", ["cat"], None)
    assert [mark["verdict"] and mark["verdict"]["judge"] for mark in second.next()["marks"]] == ["first", None]


def test_an_expired_lease_still_submits_unless_someone_else_has(project, image, first, second):
    slow = first.next()
    release_leases(Lease.objects.all())
    quick = second.next()
    assert first.submit(slow, reject=["dog"]).status_code == 200
    assert "first reviewed a.png" in second.submit(quick).json()["error"]["message"]
    assert exported_labels(project) == ["cat"]


@pytest.mark.parametrize("model_comes_first", [True, False])
def test_a_model_never_replaces_a_persons_review(project, image, first, model_comes_first):
    item = first.next()
    steps = [lambda: first.submit(item, reject=["dog"]), lambda: propose_marks(image.pk, [box("cow")], None, MODEL)]
    for step in steps[::-1] if model_comes_first else steps:
        step()
    assert (exported_labels(project, everything=True), state_of(image)) == (["cat"], "reviewed")


def test_a_rule_never_overrules_a_person(project, image, first):
    dog = first.review(reject=["dog"])["marks"][1]["id"]
    with change_image(image.pk) as change:
        submission = Submission(verdicts={str(dog): "accept"})
        record_review(change, Who(Kind.RULE, "rule"), Review.Action.BULK, submission, change.image.annotation)
    assert exported_labels(project) == ["cat"]


def test_stepping_back_changes_the_decision_and_keeps_the_first(project, image, first):
    item = first.act(first.review(reject=["dog"]), "reopen").json()
    assert [mark["verdict"]["decision"] for mark in item["marks"]] == ["accept", "reject"]
    first.submit(item, reject=["cat"])
    assert (exported_labels(project), image.reviews.count()) == (["dog"], 2)


@pytest.mark.parametrize("verdict", ["accept", "reject"])
def test_work_sent_back_leaves_the_export_until_it_is_reviewed_again(project, image, first, lead, verdict):
    first.review(image=verdict)
    item = lead.open(image).json()
    assert lead.act(item, "rework", comment=" ").status_code == 400
    lead.act(item, "rework", comment="The dog is loose")
    assert (state_of(image), exported_labels(project), lead.next()) == ("rework", None, None)
    assert first.review()["rework"]["comment"] == "The dog is loose"
    assert exported_labels(project) == ["cat", "dog"]


def test_checking_shows_the_findings_that_a_fix_would_leave_and_stores_nothing(project, first):
    make_image(project, inventory=street_inventory())
    item = first.next()
    dog = item["marks"][3]
    reply = first.act(item, "check", fixes={dog["id"]: {"strap": dog["strap"] | {"count": 2}}}).json()
    assert [(found["mark"], found["field"]) for found in reply["findings"]] == [(str(dog["id"]), "count")]
    assert Annotation.objects.count() == 1


def test_state_columns_can_be_recomputed(project, image, first):
    make_image(project, "b.png", inventory=street_inventory() | {"objects": street_inventory()["objects"][:2]})
    first.review(reject=["dog"], fix={"cat": {"label": "lynx"}})

    def columns():
        return list(Image.objects.order_by("pk").values()), list(Mark.objects.order_by("pk").values())

    before = columns()
    Image.objects.update(state="rework", is_open=False, annotation=None, version=7, sureness=0, findings="x")
    Mark.objects.update(is_current=True, judge_score=0.5)
    Mark.objects.exclude(decision="").update(decision="")
    for stored in Image.objects.all():
        refresh_state(stored)
    assert columns() == before


@pytest.mark.parametrize(("before", "author"), [(None, MODEL), ([], Who(Kind.IMPORT, "a.json"))])
def test_marks_that_the_reviewer_never_saw_are_not_discarded(project, first, before, author):
    image = make_image(project, marks=before)
    item = first.next()
    propose_marks(image.pk, [box("cat")], None, author)
    assert f"Marks from {author.name} arrived" in first.submit(item).json()["error"]["message"]
    assert exported_labels(project, everything=True) == ["cat"]


def test_work_so_far_goes_back_with_an_image(image, first, second):
    item = first.next()
    cat, dog = (mark["id"] for mark in item["marks"])
    first.act(item, "rework", comment="More", work={"verdicts": {dog: "reject"}, "fixes": {cat: {"label": "lynx"}}})
    assert [(m["label"], m["verdict"]["decision"]) for m in second.next()["marks"]] == [
        ("lynx", "accept"),
        ("dog", "reject"),
    ]
