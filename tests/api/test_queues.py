import uuid

import pytest

from labeler.datasets.models import Mark
from tests.build import box, cat_and_dog, exported_labels, make_image, state_of


@pytest.fixture
def image(project):
    return make_image(project, marks=cat_and_dog())


@pytest.fixture
def blind(project, image, api):
    return project.queues.get(pk=api.post("queues/", name="Twice", opinions=2)["id"])


def test_a_saved_queue_hands_out_what_its_filter_holds(project, image, api):
    make_image(project, "b.png", [box("kite")])
    queue = api.post("queues/", name="Kites", filter={"label": "kite", "name_contains": "b"}, order="least-sure")
    assert (queue["left"], queue["filter"]["name_contains"], queue["order"]) == (1, "b", "least-sure")
    assert api.post("queue/next/", queue=queue["id"])["image"]["name"] == "b.png"
    assert api.post("queues/", name="Copy", filter=queue["filter"])["description"] == queue["description"]
    api.delete(f"queues/{queue['id']}/")
    assert api.all("queues/", "name") == ["Copy"]


def test_skipped_images_come_back_with_their_drafts(image, api):
    lease = f"/api/v1/leases/{api.post('queue/next/')['lease']}"
    api.put(f"{lease}/drafts/{uuid.uuid4()}/", revision=1, work={"half": "done"})
    api.post(f"{lease}/skip/")
    assert (api.post("queue/next/"), api.get("queue/")) == (None, {"left": 1, "skipped": 1})
    assert api.all("drafts/", "image") == [image.pk]
    api.delete("skips/")
    assert api.post("queue/next/")["drafts"][0]["work"] == {"half": "done"}


def test_a_sheet_covers_one_label(image, api):
    elsewhere = api.post("queues/", name="Elsewhere", filter={"name_contains": "no such image"})
    assert api.post("grid/next/", label="dog", queue=elsewhere["id"])["leases"] == []
    [held] = api.post("grid/next/", label="dog")["leases"]
    [dog] = held["marks"]
    api.post(f"/api/v1/leases/{held['lease']}/submit/", verdicts={dog["id"]: "reject"})
    assert api.all("marks/", "decision") == [None, "reject"]
    assert api.post("grid/next/", label="dog")["leases"] == []


def everything_about(api, image):
    """All that the API tells someone about an image, whatever ids they try."""
    paths = [f"images/{image.pk}/{part}" for part in ("", "history/", "annotations/")] + ["marks/", "verdicts/"]
    paths += [f"annotations/{row.pk}/" for row in image.annotations.all()]
    paths += [f"marks/{row.pk}/{part}" for row in image.marks.all() for part in ("", "crop/")]
    paths += [f"verdicts/{row.pk}/{part}" for row in image.verdicts.all() for part in ("", "mask/")]
    paths += [f"images/{image.pk}/history/r{row.pk}/" for row in image.reviews.all()]
    paths += ["images/?judge=first", "images/?author=first", "marks/?label=wolf", "marks/?decision=reject"]
    answers = {path: api.send("GET", path) for path in paths}
    return {path: answer.getvalue() for path, answer in answers.items() if answer.status_code == 200}


@pytest.mark.parametrize("role", ["viewer", "second", "lead"])
def test_an_opinion_changes_nothing_that_others_see_but_the_state(request, image, blind, first, script_of, role):
    api = script_of(request.getfixturevalue(role))
    before = everything_about(api, image)
    first.review(blind, reject=["cat"], fix={"dog": {"label": "wolf"}}, image={"decision": "accept", "comment": "fine"})
    after = everything_about(api, image)
    assert {path: text.replace(b"collecting", b"unreviewed") for path, text in after.items()} == before
    own = script_of(first)
    assert own.get(f"marks/{Mark.objects.get(label__name='wolf').pk}/")["label"] == "wolf"
    assert own.all("verdicts/", "decision", subject="mark") == ["reject", "accept"]


def test_a_lead_settles_a_dispute_mark_by_mark(project, image, blind, first, second, viewer, api, script_of):
    first.review(blind, reject=["cat"], fix={"dog": {"label": "wolf"}})
    second.review(blind)
    onlooker = script_of(viewer)
    assert (onlooker.all("disputes/", "id"), onlooker.all("verdicts/")) == ([image.pk], [])
    dispute = api.get(f"disputes/{image.pk}/")
    cat, dog = dispute["matters"]
    assert [answer["verdict"]["decision"] for answer in cat["answers"]] == ["reject", "accept"]
    assert [answer["mark"]["label"] for answer in dog["answers"]] == ["wolf", "dog"]

    seen = [opinion["review"] for opinion in dispute["opinions"]]
    settle = f"disputes/{image.pk}/settle/"
    api.refusal("POST", settle, {"seen": seen[:1], "follow": seen[0]}, status=409)
    assert "not in `seen`" in api.refusal("POST", settle, {"seen": seen, "follow": max(seen) + 1})
    api.post(settle, seen=seen, follow=seen[0], choices={cat["number"]: seen[1]})
    assert (state_of(image), exported_labels(project)) == ("reviewed", ["cat", "wolf"])
    assert set(onlooker.all("verdicts/", "judge")) == {"first", "second", "owner"}
    assert "not in dispute" in api.refusal("GET", f"disputes/{image.pk}/")


def test_a_reviewer_who_gets_gold_can_look_up_no_image(project, image, first, script_of):
    project.gold_rate = 0.1
    project.save()
    api = script_of(first)
    assert everything_about(api, image) == {}
    for path in ("progress/", "queue/", "drafts/", f"labels/{api.all('labels/', 'id')[0]}/"):
        api.refusal("GET", path, status=403)
    assert api.post("queue/next/")["image"]["id"] == image.pk
