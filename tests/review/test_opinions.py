import pytest

from labeler.review.leases import release_leases
from labeler.review.models import Lease, Order
from labeler.review.queues import add_queue
from tests.build import (
    box,
    cat_and_dog,
    export,
    exported_labels,
    exported_marks,
    make_image,
    state_of,
    street_inventory,
)


@pytest.fixture
def image(project):
    return make_image(project, marks=cat_and_dog())


@pytest.fixture
def queue(project, image):
    return add_queue(project, "blind", {"state": "unreviewed"}, Order.NAME, 2)


def settle(lead, image, **form):
    seen = [opinion.review.pk for opinion, _ in lead.get(f"disputes/{image.pk}/").context["opinions"]]
    return lead.post(f"disputes/{image.pk}/", seen=seen, **form)


def test_two_people_get_the_image_and_a_third_does_not(queue, first, second, lead):
    assert first.next(queue)["image"] == second.next(queue)["image"]
    assert (lead.next(queue), lead.next()) == (None, None)


def test_an_opinion_shows_nowhere_until_the_round_is_over(project, image, queue, first, second):
    first.review(queue, reject=["dog"], fix={"cat": {"label": "lynx"}})
    assert (state_of(image), first.next(queue), first.next()) == ("collecting", None, None)
    item = second.next(queue)
    assert [(mark["label"], mark["verdict"]) for mark in item["marks"]] == [("cat", None), ("dog", None)]
    assert second.open(image).json()["is_blind"]
    assert "lynx" not in second.get(f"images/{image.pk}/history/", version=f"r{image.reviews.get().pk}").text
    assert second.get("images/", verdict="reject").context["count"] == 0
    assert export(project, everything=True)["verdicts.jsonl"] == b""
    assert second.act(item, "check", annotation=image.annotations.last().pk).status_code == 400


def test_opinions_that_agree_within_a_hands_precision_stand(project, image, queue, first, second):
    for reviewer, edge in ((first, 0.3), (second, 0.305)):
        bird = box("bird", (0.1, 0.1, edge, 0.2)).model_dump()
        reviewer.review(queue, reject=["dog"], fix={"cat": {"box": [0.1, 0.2, edge, 0.6]}}, added={"a": bird})
    assert (state_of(image), exported_labels(project)) == ("reviewed", ["cat", "bird"])
    assert image.reviews.last().judge == "first + second"


@pytest.mark.parametrize(
    "difference",
    [
        {"reject": ["dog"]},
        {"fix": {"dog": {"label": "wolf"}}},
        {"fix": {"dog": {"box": [0.5, 0.3, 0.6, 0.8]}}},
        {"added": {"a": box("bird").model_dump()}},
        {"image": "reject"},
    ],
    ids=["verdict", "label", "box", "added", "image"],
)
def test_any_real_difference_goes_to_a_lead(project, image, queue, first, second, difference):
    first.review(queue)
    second.review(queue, **difference)
    assert (state_of(image), exported_labels(project)) == ("disputed", None)


def test_a_lead_settles_each_difference_by_itself(project, image, queue, first, second, lead):
    first.review(queue, reject=["dog"], fix={"cat": {"label": "lynx"}})
    second.review(queue, added={"a": box("bird").model_dump()})
    settle(lead, image, matter=[0, 1, 2], **{"choice-0": 0, "choice-1": 1, "choice-2": 1})
    assert (state_of(image), exported_labels(project)) == ("reviewed", ["lynx", "dog", "bird"])


def test_a_lead_takes_one_opinion_whole(project, image, queue, first, second, lead):
    first.review(queue, added={"a": box("bird").model_dump()})
    second.review(queue, reject=["dog"], fix={"cat": {"box": [0, 0, 0.2, 0.2]}})
    settle(lead, image, only=1)
    assert [mark["box"] for mark in exported_marks(project)] == [[0, 0, 0.2, 0.2]]


def test_a_settlement_of_opinions_that_have_changed_is_refused(image, queue, first, second, lead):
    first.review(queue)
    item = second.review(queue, reject=["dog"])
    seen = list(image.reviews.values_list("pk", flat=True))
    second.submit(second.act(item, "reopen").json(), reject=["cat"])
    assert "changed while you were comparing" in lead.post(f"disputes/{image.pk}/", seen=seen, only=1).text
    assert state_of(image) == "disputed"


def test_stepping_back_shows_ones_own_opinion_and_can_end_the_dispute(image, queue, first, second):
    first.review(queue)
    again = second.act(second.review(queue, fix={"dog": {"label": "wolf"}}), "reopen").json()
    assert [mark["label"] for mark in again["marks"]] == ["cat", "wolf"]
    second.submit(again, fix={"wolf": {"label": "dog"}})
    assert state_of(image) == "reviewed"


def test_a_blind_review_has_to_be_whole(queue, first):
    assert "every mark" in first.act(first.next(queue), "submit").json()["error"]["message"]


def test_no_other_way_in_ends_an_image_with_one_review(project, image, queue, first, second):
    assert first.post("grid/next/", label="cat").context["crops"] == []
    assert second.open(image).json()["is_blind"]
    assert first.review()["is_blind"]
    assert state_of(image) == "collecting"


def test_a_lapsed_lease_does_not_override_a_round_that_began_since(project, image, first, second):
    old = first.next()
    release_leases(Lease.objects.all())
    second.review(add_queue(project, "blind", {}, Order.NAME, 2))
    assert "Blind reviews of a.png began" in first.submit(old).json()["error"]["message"]


def test_stepping_back_cannot_undo_a_settlement(image, queue, first, second):
    first.review(queue)
    assert "are settled" in second.act(second.review(queue), "reopen").json()["error"]["message"]


def test_a_rejected_image_stays_out_of_exports_during_a_second_pass(project, image, first, second):
    first.review(image="reject")
    second.review(add_queue(project, "again", {"state": "rejected"}, Order.NAME, 2))
    assert exported_labels(project, everything=True) is None


@pytest.fixture
def inventory(project):
    image = make_image(project, inventory=street_inventory())
    add_queue(project, "blind", {}, Order.NAME, 2)
    return image


def with_details(reviewer, **details):
    item = reviewer.next()
    person = item["marks"][0]
    assert reviewer.submit(item, fix={"person": {"strap": person["strap"] | details}}).status_code == 200


@pytest.mark.parametrize(
    ("details", "shown"),
    [
        ({"visibility": "occluded"}, ["Visibility: <strong>mostly_visible", "Visibility: <strong>occluded"]),
        ({"salience": 0.1}, ["Salience: <strong>0.1<"]),
        ({"brief_description": "a courier"}, ["Brief description: <strong>a courier"]),
        ({"count": 3}, ["Count: <strong>1<", "Count: <strong>3<"]),
    ],
)
def test_a_detail_that_a_person_set_is_disputed_and_named(inventory, first, second, lead, details, shown):
    first.review()
    with_details(second, **details)
    assert state_of(inventory) == "disputed"
    page = lead.get(f"disputes/{inventory.pk}/").text
    assert [text for text in shown if text not in page] == []


def test_details_that_only_follow_two_hands_boxes_agree(inventory, first, second):
    for reviewer, left in ((first, 0.004), (second, 0.006)):  # on either side of "cut by the frame"
        reviewer.review(added={"a": box("bird", (left, 0.1, 0.3, 0.4)).model_dump()})
    assert state_of(inventory) == "reviewed"


def test_a_tag_a_colour_and_an_interaction_are_named(inventory, first, second, lead):
    first.review()
    item = second.next()
    item["scene"]["interactions"][0]["kind"] = "pushing"
    second.submit(item, fix={"bicycle": {"tag": "old", "color": "red"}}, scene=item["scene"])
    dispute = lead.client.get(f"/api/v1/projects/street/disputes/{inventory.pk}/").json()
    [matter] = [one for one in dispute["matters"] if not one["is_agreed"]]
    assert [[(one["field"], one["value"]) for one in answer["differences"]] for answer in matter["answers"]] == [
        [("Tag", "none"), ("Colour", "none")],
        [("Tag", "old"), ("Colour", "red")],
    ]
    riding, pushing = (opinion["differences"][0]["value"] for opinion in dispute["opinions"])
    assert ("riding" in riding, "pushing" in pushing, "beside" in riding + pushing) == (True, True, False)
    assert "kind pushing" in lead.get(f"disputes/{inventory.pk}/").text


def test_a_lead_who_decides_in_the_editor_starts_from_what_was_agreed(project, image, queue, first, second, lead):
    agreed = {"fix": {"cat": {"label": "lynx"}}, "added": {"a": box("bird").model_dump()}}
    first.review(queue, **agreed)
    second.review(queue, reject=["dog"], **agreed)
    item = lead.open(image).json()
    assert lead.open(image).json()["lease"] == item["lease"]
    shown = {mark["label"]: mark["verdict"] and mark["verdict"]["decision"] for mark in item["marks"]}
    assert (shown, state_of(image)) == ({"lynx": "accept", "dog": None, "bird": "accept"}, "disputed")
    assert lead.act(item, "submit", verdicts={item["marks"][1]["id"]: "reject"}).status_code == 200
    assert (state_of(image), exported_labels(project)) == ("reviewed", ["lynx", "bird"])


def test_rejecting_the_image_is_one_difference(project, image, queue, first, second, lead):
    first.act(first.next(queue), "submit", image="reject")
    second.review(queue, reject=["dog"])
    page = lead.get(f"disputes/{image.pk}/").context
    assert (page["image_differs"], page["differences"]) == (True, [])
    settle(lead, image, whole=1)
    assert exported_labels(project) == ["cat"]


@pytest.mark.parametrize("is_by_the_page", [True, False], ids=["deleted now", "left by an earlier version"])
def test_an_image_goes_back_to_work_when_its_blind_queue_is_gone(project, image, queue, first, lead, is_by_the_page):
    first.review(queue, reject=["dog"])
    if is_by_the_page:
        lead.post(f"queues/{queue.pk}/delete/")
        assert state_of(image) == "unreviewed"
    else:
        queue.delete()
    assert not first.review()["is_blind"]
    assert exported_labels(project) == ["cat", "dog"]
    assert "Gave a blind opinion" in lead.get(f"images/{image.pk}/history/").text


def test_a_leads_blind_item_stays_blind_when_it_is_opened_again(image, queue, lead):
    item = lead.next(queue)
    lead.act(item, "skip")
    lead.submit(lead.act(item, "reopen").json())
    assert state_of(image) == "collecting"
