"""Answering through the queue and by a route."""

import json

import pytest
from django.core.management import call_command

from judging.errors import Refused
from judging.questions.instances import read_instance
from labeler.datasets.questions import describe_question
from labeler.pipelines.plan import make_plan
from labeler.review.history import versions_of
from labeler.review.models import Order
from labeler.review.opinions import settle
from labeler.review.queues import add_queue
from tests.build import box, make_image, run_plan, state_of
from tests.pipelines.conftest import service as service
from tests.questions.rows import FRACTIONS, make_question, row, scores

DRAWN = {f"new-{n}": box("witness", corners).model_dump() for n, corners in enumerate(FRACTIONS)}
BY_MODEL = {"route": "openai", "answers": True, "grounding": "native"}


def reply(answer, boxes=FRACTIONS):
    return {"witnesses": [{"label": "cat", "shape": "box", "box": b, "tag": ""} for b in boxes], "answer": answer}


def flagged(person):
    return [image.name for image, *_ in person.get("images/", finding="count-differs").context["tiles"]]


def test_a_reviewer_is_asked_without_the_truth(project, first):
    make_question(project, answer=7777, witnesses=[[111, 222, 333, 444]])
    item = first.next()
    assert (item["question"]["text"], item["answer"], item["marks"]) == ("How many cats are there?", "", [])
    assert item["question"]["witness"]["wanted"] == "a box round each cat."
    assert not any(number in json.dumps(item["question"]) for number in ("7777", "111"))


def test_a_persons_answer_is_stored_and_scored(project, first, lead):
    image = make_question(project)
    assert first.submit(first.next(), added=DRAWN, answer=" 2.0 ").status_code == 200
    assert (state_of(image), scores(project), flagged(lead)) == ("reviewed", {"first": ("2", 1, 1)}, [])


def test_an_answer_of_the_wrong_kind_is_refused_and_nothing_is_stored(project, first):
    asked, plain = make_question(project), make_image(project, "b.png")
    for image, cause in ((asked, "should be a whole number"), (plain, "has no question")):
        response = first.submit(first.open(image).json(), added=DRAWN, answer="two")
        assert (response.status_code, cause in response.text, state_of(image)) == (400, True, "unmarked")


def test_a_count_is_flagged_for_as_long_as_it_differs_from_its_witnesses(project, service, first, lead):
    image = make_question(project)
    service.will(reply(2, [*FRACTIONS, (0, 0, 0.05, 0.05)]))
    job = run_plan(project, annotate=BY_MODEL)
    assert job.items.get().outcome == "answer 2, 3 marks; the count differs from its witnesses"
    assert (flagged(lead), scores(project)) == (["a.png"], {"openai": ("2", 1, 0.67)})

    item = first.next()
    verdicts = dict(zip((mark["id"] for mark in item["marks"]), ("accept", "accept", "reject"), strict=True))
    first.act(item, "submit", verdicts=verdicts)
    assert (flagged(lead), scores(project)) == ([], {"openai": ("2", 1, 0.67), "first": ("2", 1, 1)})

    first.act(first.open(image).json(), "submit", answer="3")
    assert (flagged(lead), scores(project)["first"]) == (["a.png"], ("3", 0, 1))
    member = lead.get("").context["member"]
    assert [version.annotation.answer for version in versions_of(image, member)] == ["2", "2", "3"]


@pytest.mark.parametrize(
    ("fields", "is_count"),
    [
        ({}, True),
        ({"answer": None}, True),
        ({"prompt": "What do the marked prices add up to?"}, False),
        ({"prompt": "How many legs have the cats?", "answer": 8}, False),
        ({"kind": "bbox_sequence"}, False),
    ],
)
def test_only_a_count_of_its_witnesses_can_be_flagged(fields, is_count):
    assert read_instance(row(**fields)).miscounts("5", []) is is_count


def test_blind_reviews_with_the_same_boxes_and_other_answers_are_a_dispute(project, first, second, lead):
    image = make_question(project)
    queue = add_queue(project, "Twice", {}, Order.NAME, 2)
    first.review(queue, added=DRAWN, answer="3")
    assert second.review(queue, added=DRAWN, answer="2")["answer"] == ""
    assert (state_of(image), scores(project)) == ("disputed", {"first": ("3", 0, 1), "second": ("2", 1, 1)})
    seen = list(image.reviews.order_by("pk").values_list("pk", flat=True))
    settle(image.pk, lead.user, seen, 1, {})
    assert (state_of(image), image.annotation.answer) == ("reviewed", "2")


def test_a_model_sees_the_question_but_not_the_truth_or_the_prompts_format(project, service, capsys):
    make_question(project, answer=7777)
    service.will(reply(2))
    run_plan(project, annotate=BY_MODEL)
    [seen] = service.seen
    assert seen.prompt.startswith("How many cats are there?")
    assert not any(text in seen.prompt for text in ("7777", "Example JSON"))
    assert run_plan(project, annotate=BY_MODEL) is None
    call_command("answer", "street", "--route", "openai")
    assert "openai: 0 of 1 answers right; witnesses 1.000, overall 0.000." in capsys.readouterr().out


def test_a_maps_keys_are_its_labels(project, service):
    image = make_question(project, answer="B", kind="point_map", witnesses={"nose": [80, 100], "tail": [400, 150]})
    points = [{"label": key, "shape": "point", "at": [0.1, 0.2], "tag": ""} for key in ("nose", "ear")]
    service.will({"witnesses": points, "answer": " "}, {"witnesses": points, "answer": "b"})
    run_plan(project, annotate=BY_MODEL)
    assert (scores(project), len(service.seen)) == ({"openai": ("b", 1, 0.33)}, 2)
    assert "nose" not in json.dumps(describe_question(image))


def test_marking_and_answering_each_keep_to_their_own_images(project, service):
    make_question(project)
    make_image(project, "plain.png")
    service.will(reply(2), {"marks": []})
    plans = BY_MODEL, {"route": "openai", "prompt": "Mark the cats.", "again": True}
    assert [run_plan(project, annotate=plan).items.get().name for plan in plans] == ["a.png", "plain.png"]
    assert [item.name for item in run_plan(project, judge={"route": "rules"}).items.all()] == ["plain.png"]
    with pytest.raises(Refused, match="detr cannot read a question"):
        make_plan(project, annotate={"answers": True})


def test_a_later_model_is_scored_but_replaces_no_persons_answer(project, service, first, lead):
    image = make_question(project)
    first.review(added=DRAWN, answer="2")
    service.will(reply(0, []))
    run_plan(project, annotate=BY_MODEL | {"again": True})
    assert (state_of(image), image.annotation.answer, scores(project)["openai"]) == ("reviewed", "2", ("0", 0, 0))

    api = f"/api/v1/projects/{project.slug}/questions/"
    tallies = lead.client.get(f"{api}scores/").json()["scores"]
    assert [(tally["author"], tally["share_right"]["hits"], tally["overall"]) for tally in tallies] == [
        ("first", 1, 1),
        ("openai", 0, 0),
    ]
    assert tallies[0]["share_right"] == pytest.approx({"hits": 1, "total": 1, "low": 0.025, "high": 1})
    [wrong] = lead.client.get(api, {"author": "openai", "is_wrong": "true"}).json()["results"]
    assert [answer["answer"] for answer in wrong["answers"]] == ["2", "0"]
    assert lead.get("questions/", author="first", is_wrong="on").context["tiles"] == []
