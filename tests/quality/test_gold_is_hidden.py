"""Gold and other work, put through the same requests, must answer alike."""

import re
import uuid

import pytest

from judging.marks import Mark
from labeler.datasets import models
from labeler.datasets.change_images import propose_marks
from labeler.datasets.models import Kind, Who
from labeler.projects.access import OPEN_TO_TESTED
from labeler.review.gold.keys import add_gold, remove_gold
from labeler.review.models import Attempt, Order
from labeler.review.queues import add_queue
from tests.access.test_every_url import CASES, furnish, request, routes
from tests.build import MODEL, box, cat_and_dog, export, make_image, street_inventory
from tests.quality.conftest import accept_on_import, make_gold, mix, with_a_ghost
from tests.questions.rows import make_question

IDS = {"id", "lease", "review", "annotation", "version"}
DRAFT = uuid.uuid4()


def anonymous(value, seen, key=""):
    """Ids become their order of first appearance, so what counts is which of them are equal."""
    if isinstance(value, dict):
        return {name: anonymous(part, seen, name if name != "id" else key + name) for name, part in value.items()}
    if isinstance(value, list):
        return [anonymous(part, seen, key) for part in value]
    if type(value) is int and value and (key in IDS or key.endswith("id")):
        return seen.setdefault((key, value), len(seen))
    if key in ("expires", "saved", "draftsid", "othersid"):
        return ""
    return re.sub(r"\d+|gold|real", "", value) if isinstance(value, str) else value


def save_draft(person, item):
    url = f"/api/v1/leases/{item['lease']}/drafts/{uuid.uuid5(DRAFT, str(item['lease']))}/"
    return person.client.put(url, {"revision": 1, "work": {"a": 1}}, content_type="application/json")


def fix_and_step_back(person, item):
    added = {"new": {"shape": "point", "points": [[0.3, 0.3]], "label": "cat"}}
    work = {"reject": ["ghost"], "fix": {"dog": {"label": "cat"}}, "added": added}
    yield person.act(item, "check", added=added)
    yield person.submit(item, **work)
    yield person.submit(item, **work)
    yield person.submit(item)
    yield person.act(item, "renew")
    yield (again := person.act(item, "reopen"))
    yield person.submit(again.json(), reject=["cat"], image={"decision": "reject", "comment": "blurred"})
    yield person.act(item, "reopen")


def draft_and_return(person, item):
    yield save_draft(person, item)
    yield person.act(item, "renew")
    yield person.act(item, "reopen")
    yield person.act(item, "release")
    yield person.api(f"projects/street/images/{item['image']['id']}/lease/")
    yield person.act(item, "skip")
    yield person.act(item, "reopen")


def send_back_and_finish(person, item):
    yield person.act(item, "rework", comment=" ")
    yield person.act(item, "rework", comment="Look again", work={"verdicts": {item["marks"][0]["id"]: "accept"}})
    yield (again := person.act(item, "reopen"))
    yield person.act(again.json(), "submit", verdicts={item["marks"][1]["id"]: "reject"})
    yield person.act(item, "reopen")


def step_back_and_reload(person, item):
    yield person.submit(item, fix={"dog": {"label": "cat"}})
    yield save_draft(person, person.act(item, "reopen").json())
    yield (reloaded := person.api("projects/street/queue/next/"))
    assert (reloaded.json()["image"]["id"], len(reloaded.json()["drafts"])) == (item["image"]["id"], 1)


def send_nonsense(person, item):
    yield person.act(item, "submit", verdicts={"999999": "accept"})
    yield person.act(item, "submit", annotation=999999)
    yield person.act(item, "submit", answer="3")
    yield person.submit(item, fix={"cat": {"box": [0, 0, 2, 2]}})
    yield person.submit(item, fix={"cat": {"mask": {"size": [1, 1], "counts": "01"}}})


@pytest.mark.parametrize("opinions", [1, 2])
@pytest.mark.parametrize(
    "script", [fix_and_step_back, draft_and_return, send_back_and_finish, step_back_and_reload, send_nonsense]
)
def test_gold_answers_every_request_as_other_work_does(project, lead, first, script, opinions):
    gold = make_gold(project, lead)
    real = make_image(project, "real.png", with_a_ghost())
    real.verdicts.create(subject="image", decision="reject", advisory=True, judge_kind="model", judge="vlm")
    queue = add_queue(project, "q", {}, Order.NAME, opinions)
    mix(project)
    transcripts = []
    for image in (gold, real):
        item = first.next(queue)
        assert item["image"]["id"] == image.pk
        replies = [(reply.status_code, reply.content and reply.json()) for reply in script(first, item)]
        transcripts.append(anonymous([item, *map(list, replies)], {}))
        first.act(item, "skip")
    assert transcripts[0] == transcripts[1]


def test_the_pages_that_stay_open_change_alike_for_gold_and_other_work(project, lead, first):
    make_gold(project, lead)
    make_image(project, "real.png", with_a_ghost())
    mix(project)

    def pages():
        paths = ["/", *(f"/projects/street/{page}" for page in ("", "queues/", "review/", "review/?part=empty"))]
        texts = "".join(first.client.get(path, follow=True).text for path in paths)
        return re.sub(r'value="\w{64}"', "", texts)

    for done in range(2):
        before = pages()
        first.review()
        expected = before.replace(f"<strong>{done}</strong> image{'s' * (done != 1)}", "TALLY")
        assert pages().replace(f"<strong>{done + 1}</strong> image{'s' * (done != 0)}", "TALLY") == expected


def test_every_other_url_of_the_project_is_closed_to_a_tested_reviewer(project, first):
    values = furnish(project, first.user)
    mix(project)
    in_project = {name for name, path in routes() if "<str:project>" in path}
    for _, name, method in CASES:
        if name in in_project - OPEN_TO_TESTED:
            assert request(first.user, name, method, values).status_code == 403, name
    assert {"gallery", "history", "export", "api-crop"} <= in_project - OPEN_TO_TESTED


def test_removing_the_last_gold_stops_the_mixing(project, lead, first):
    golds = [make_gold(project, lead, name) for name in ("a.png", "b.png")]
    mix(project)
    for gold, status in zip(golds, (403, 200), strict=True):
        remove_gold(project, project.images.filter(pk=gold.pk))
        assert first.get("images/").status_code == status


def test_a_tested_reviewer_cannot_open_an_image_that_was_not_handed_to_them(project, lead, first):
    images = make_gold(project, lead), make_image(project, "real.png", cat_and_dog())
    mix(project)
    assert [first.open(image).status_code for image in images] == [404, 404]
    assert [first.get(f"images/{image.pk}/").status_code for image in images] == [404, 404]


def test_unfinished_items_come_back_in_the_order_that_they_came(project, lead, first):
    for number in range(4):
        make_gold(project, lead, f"gold{number}.png")
        make_image(project, f"real{number}.png", cat_and_dog())
    mix(project, 0.5)

    def take_five():
        items = []
        for _ in range(5):
            items.append(first.next(holding=[item["lease"] for item in items]))
        for item in items:
            first.act(item, "release")
        return [item["image"]["name"] for item in items]

    names = take_five()
    assert {name[:4] for name in names} == {"gold", "real"}
    assert take_five() == names


def test_imported_truth_is_dressed_as_the_marks_around_it(project, first):
    truth = make_image(project, "truth/1.png")
    outline = Mark(shape="polygon", points=[(0.1, 0.1), (0.6, 0.2), (0.3, 0.7)], label="cat", extra={"iscrowd": 0})
    propose_marks(truth.pk, [outline], None, Who(Kind.IMPORT, "instances.json"))
    accept_on_import(truth)
    add_gold(project, project.images.all())
    make_image(project, "street/2.png", [box("cat", score=0.61), box("dog", score=0.83)])
    queue = add_queue(project, "q", {}, Order.LEAST_SURE, 1)
    mix(project)
    item = first.review(queue)
    [mark] = item["marks"]
    assert (item["image"]["name"], item["annotation"]["author"]) == ("street/1.png", "detr")
    assert (mark["shape"], mark["box"], mark["extra"], mark["score"]) == ("box", [0.1, 0.1, 0.6, 0.7], {}, 0.61)
    assert Attempt.objects.get().mistakes == {}


def test_a_file_about_one_image_is_named_after_the_gold(project, first):
    accept_on_import(make_image(project, "images/1.png", cat_and_dog()))
    add_gold(project, project.images.all())
    propose_marks(make_image(project, "images/Two.png").pk, cat_and_dog(), None, Who(Kind.IMPORT, "labels/Two.txt"))
    mix(project)
    assert first.next()["annotation"]["author"] == "labels/1.txt"


def test_gold_that_would_stand_out_in_a_queue_is_not_dealt(project, lead, first):
    make_gold(project, lead)
    make_image(project, "inventory.png", inventory=street_inventory())
    make_image(project, "zebra.png", [box("zebra", score=0.5)])
    mix(project)
    for name, filters in (("inventory.png", {"name": "inventory"}), ("zebra.png", {"label": "zebra"})):
        assert first.review(add_queue(project, name, filters, Order.NAME, 1))["image"]["name"] == name
    make_image(project, "another inventory.png", inventory=street_inventory())
    assert first.next()["image"]["name"] == "another inventory.png"


def test_an_attempt_changes_no_row_of_the_image_and_no_export(project, lead, first):
    make_gold(project, lead)
    make_image(project, "real.png", cat_and_dog())
    mix(project, planted=1)

    def everything():
        tables = (models.Image, models.Annotation, models.Mark, models.Review, models.Verdict, models.Label)
        files = export(project, everything=True)
        del files["manifest.json"]
        return [list(table.objects.order_by("pk").values()) for table in tables], files

    before = everything()
    first.review(fix={"ghost": {"label": "never seen"}}, added={"a": box("new").model_dump()})
    assert Attempt.objects.get().plant
    assert everything() == before


def test_a_draft_of_gold_is_never_offered_on_the_image_itself(project, lead, first):
    gold = make_gold(project, lead)
    make_image(project, "real.png", cat_and_dog())
    mix(project, planted=1)
    item = first.next()
    save_draft(first, item)
    assert "gold.png" in first.get("queues/").text
    mix(project, 0)
    assert first.open(gold).json()["drafts"] == []
    assert first.submit(item).status_code == 200
    assert gold.reviews.count() == 1


@pytest.mark.parametrize(
    ("label", "task", "is_dealt"), [("cat", "other", True), ("pet", "task_cats", True), ("hen", "other", False)]
)
def test_witnesses_take_a_label_of_the_answers_around_them_if_one_suits(project, first, label, task, is_dealt):
    gold = make_question(project, "gold.png")
    add_gold(project, project.images.all())
    propose_marks(make_question(project, "real.png", task=task).pk, [box(label, score=0.8)], None, MODEL, answer="1")
    mix(project)
    item = first.review()
    assert (item["image"]["id"] == gold.pk, {mark["label"] for mark in item["marks"]}) == (is_dealt, {label})
    assert list(Attempt.objects.values_list("mistakes", flat=True)) == [{}] * is_dealt
