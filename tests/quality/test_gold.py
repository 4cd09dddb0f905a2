import pytest

from judging.errors import Refused
from judging.questions.instances import read_instance
from labeler.datasets.change_images import propose_marks
from labeler.datasets.labels import rename_label
from labeler.datasets.models import Label, Question
from labeler.review.gold import dealing
from labeler.review.gold.answers import regrade
from labeler.review.gold.keys import add_gold
from labeler.review.models import Attempt, Gold
from tests.build import MODEL, box, cat_and_dog, make_image, state_of, street_inventory
from tests.quality.conftest import accept_on_import, make_gold, mix


@pytest.fixture
def gold(project, lead):
    image = make_gold(project, lead)
    make_image(project, "real.png", cat_and_dog())
    mix(project)
    return image


@pytest.mark.parametrize(
    ("work", "mistakes", "decisions"),
    [
        ({"reject": ["ghost"]}, {}, 3),
        ({}, {"extra": 1}, 3),
        ({"reject": ["ghost", "cat"]}, {"missing": 1}, 3),
        ({"reject": ["ghost"], "fix": {"dog": {"label": "cat"}}}, {"wrong-label": 1}, 3),
        ({"reject": ["ghost"], "fix": {"dog": {"box": [0.5, 0.3, 0.6, 0.8]}}}, {"low-overlap": 1}, 3),
        ({"image": "reject"}, {"missing": 2, "wrong-on-image": 1}, 4),
    ],
)
def test_an_attempt_is_graded_against_the_review_that_stands(gold, first, work, mistakes, decisions):
    first.review(**work)
    assert Attempt.objects.values_list("mistakes", "decisions").get() == (mistakes, decisions)


def test_each_reviewer_gets_a_gold_image_once_and_leads_get_none(gold, first, second, lead):
    held = first.next()
    assert held["image"]["name"] == second.review()["image"]["name"] == "gold.png"
    first.submit(held)
    item = lead.next()
    assert item["image"]["name"] == "real.png"
    lead.act(item, "release")
    assert first.review()["image"]["name"] == "real.png"
    assert first.next() is None


def test_nobody_is_tested_on_an_image_that_they_reviewed(project, first):
    make_gold(project, first)
    make_image(project, "real.png", cat_and_dog())
    mix(project)
    assert first.next()["image"]["name"] == "real.png"


@pytest.mark.parametrize(
    ("draw", "name", "is_planted"), [(0.09, "gold.png", True), (0.24, "gold.png", False), (0.26, "real.png", False)]
)
def test_gold_and_planted_mistakes_come_at_their_rates(gold, project, first, monkeypatch, draw, name, is_planted):
    monkeypatch.setattr(dealing.random, "random", lambda: draw)
    mix(project, 0.25, planted=0.1)
    assert first.next()["image"]["name"] == name
    assert Attempt.objects.exclude(plant="").exists() == is_planted


def test_a_project_without_gold_asks_nothing_about_it(project, first, django_assert_max_num_queries):
    make_image(project, marks=cat_and_dog())
    with django_assert_max_num_queries(40) as ran:
        first.next()
    assert not [query for query in ran if "review_gold" in query["sql"] or "review_attempt" in query["sql"]]


def test_a_planted_mistake_is_caught_only_by_looking(project, lead, first, second):
    accept_on_import(make_image(project, "gold.png", cat_and_dog()))
    add_gold(project, project.images.all())
    make_image(project, "real.png", cat_and_dog())
    mix(project, planted=1)
    first.review()
    right = {mark.label: mark.model_dump() for mark in cat_and_dog()}
    item = second.next()
    second.act(item, "submit", verdicts={mark["id"]: "reject" for mark in item["marks"]}, added=right)
    assert dict(Attempt.objects.values_list("user__username", "is_caught")) == {"first": False, "second": True}


def test_stepping_back_replaces_the_grade_and_passing_gives_none(gold, first):
    item = first.review()
    first.submit(first.act(item, "reopen").json(), reject=["ghost"])
    assert Attempt.objects.get().mistakes == {}
    first.act(first.act(item, "reopen").json(), "rework", comment="Not sure")
    assert Attempt.objects.get().decisions is None


def test_skipped_gold_can_be_brought_back(gold, first):
    first.act(first.next(), "skip")
    assert first.review()["image"]["name"] == "real.png"
    assert "1 skipped image" in first.get("queues/").text
    first.post("queues/unskip/")
    assert first.next()["image"]["name"] == "gold.png"


def test_correcting_a_gold_image_grades_its_attempts_again(gold, first, lead, project):
    first.review()
    rename_label(Label.objects.get(name="cat"), "kitten")
    lead.submit(lead.open(gold).json())
    regrade(project.attempts.all())
    assert Attempt.objects.values_list("mistakes", "decisions").get() == ({}, 3)


def test_a_rejected_image_is_gold_whose_answer_is_to_reject_it(project, lead, first, second):
    lead.act(lead.open(make_image(project, "gold.png", cat_and_dog())).json(), "submit", image="reject")
    add_gold(project, project.images.all())
    make_image(project, "real.png", cat_and_dog())
    mix(project, planted=1)
    first.review(image="reject")
    second.review()
    assert list(Attempt.objects.order_by("pk").values_list("mistakes", flat=True)) == [{}, {"wrong-on-image": 1}]


def ask(project, name, truth=True):
    image = make_image(project, name)
    row = {
        "instance_id": name,
        "prompt": "How many cats?",
        "answer_gt": {"type": "integer", "value": 1 if truth else None},
        "annotation_gt": {"type": "bbox_set", "value": [[80, 100, 400, 300]]},
    }
    Question.objects.create(image=image, project=project, instance_id=name, row=read_instance(row).row)
    return image


def test_a_question_with_its_truth_is_gold_with_no_review(project, first, second):
    gold = ask(project, "gold.png")
    ask(project, "open.png", truth=False)
    assert add_gold(project, project.images.all()) == 1
    mix(project)
    item = first.review(answer="1", added={"a": box("anything").model_dump()})
    assert (item["image"]["state"], item["marks"], item["answer"]) == ("unmarked", [], "")
    second.review(answer="0")
    graded = Attempt.objects.order_by("pk").values_list("mistakes", flat=True)
    assert list(graded) == [{}, {"missing": 1, "wrong-answer": 1}]
    assert state_of(gold) == "unmarked"


def test_a_count_follows_its_witnesses_when_a_mistake_is_planted(project, first):
    ask(project, "gold.png")
    propose_marks(ask(project, "open.png", truth=False).pk, [box("witness")], None, MODEL, answer="1")
    add_gold(project, project.images.all())
    mix(project, planted=1)
    item = first.review()
    assert (item["image"]["name"], item["annotation"]["author"]) == ("gold.png", "detr")
    assert item["answer"] == str(len(item["marks"]))
    assert Attempt.objects.get().is_caught is False


def test_an_inventory_is_gold_among_inventories(project, first):
    accept_on_import(make_image(project, "gold.png", inventory=street_inventory()))
    make_image(project, "real.png", inventory=street_inventory())
    add_gold(project, project.images.all())
    mix(project, planted=1)
    item = first.review(added={"a": box("kite", (0.8, 0.05, 0.9, 0.2)).model_dump()})
    assert (item["scene"]["image_summary"], item["findings"]) == ("A ride with two dogs", [])
    assert first.act(item, "reopen").json()["marks"][-1]["strap"]["id"] == 6
    assert Attempt.objects.get().mistakes == {"low-overlap": 1, "extra": 1}


def test_unreviewed_and_certified_images_cannot_be_gold(project):
    make_image(project, "a.png", cat_and_dog())
    certified = make_image(project, "b.png", cat_and_dog())
    accept_on_import(certified)
    certified.verdicts.update(judge_kind="certificate")
    with pytest.raises(Refused, match="None of those images"):
        add_gold(project, project.images.all())
    assert not Gold.objects.exists()
