import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from labeler.accounts.models import User
from labeler.datasets.labels import rename_label
from labeler.datasets.models import Image, Label, Review, Verdict
from labeler.datasets.state import refresh_state
from labeler.datasets.tallies import tally
from labeler.jobs.control import cancel_job
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review import queues
from labeler.review.leases import release_leases
from labeler.review.models import Lease, Order
from labeler.review.queues import add_queue, default_queue
from labeler.review.submission import Submission
from labeler.review.submit_reviews import submit_review
from labeler.review.take_items import take_next
from tests.build import box, make_image, start


@pytest.fixture
def images(project):
    marks = {"a.png": box("cat", score=0.9), "b.png": box("dog", score=0.5), "c.png": box("cat", score=0.7)}
    return [make_image(project, name, [mark]) for name, mark in marks.items()]


def drain(reviewer, queue=None):
    names = []
    while item := reviewer.next(queue):
        assert reviewer.submit(item).status_code == 200
        names.append(item["image"]["name"][0])
    return "".join(names)


@pytest.mark.parametrize(
    ("filters", "order", "expected"),
    [
        ({}, Order.NAME, "abc"),
        ({}, Order.LEAST_SURE, "bca"),
        ({}, Order.JUDGE_REJECTED, "cba"),
        ({"label": "cat"}, Order.LEAST_SURE, "ca"),
        ({"label": "cat", "max_score": 0.6}, Order.NAME, ""),
    ],
)
def test_a_queue_filters_and_orders(project, images, first, filters, order, expected):
    advice = {"judge_kind": "model", "judge": "vlm", "advisory": True, "decision": "reject"}
    Verdict.objects.create(image=images[2], subject="mark", mark=images[2].marks.get(), **advice)
    refresh_state(images[2])
    assert drain(first, add_queue(project, "q", filters, order, 1)) == expected


def test_an_item_has_each_judges_advice_on_its_marks_and_on_the_whole(images, first):
    image, advice = images[0], {"judge_kind": "model", "advisory": True, "decision": "reject"}
    for judge in ("vlm", "other"):
        Verdict.objects.create(image=image, subject="mark", mark=image.marks.get(), judge=judge, **advice)
    Verdict.objects.create(image=image, subject="image", judge="vlm", **advice)
    Verdict.objects.create(image=image, subject="annotation", annotation=image.annotation, judge="vlm", **advice)
    item = first.next()
    assert [one["judge"] for one in item["marks"][0]["advice"]] == ["vlm", "other"]
    assert [one["subject"] for one in item["image"]["advice"]] == ["image", "annotation"]
    assert (item["marks"][0]["verdict"], item["image"]["verdict"], item["rework"]) == (None, None, None)


def test_a_random_queue_gives_each_image_once_out_of_name_order(project, first):
    for letter in "abcdefgh":
        make_image(project, f"{letter}.png", [])
    order = drain(first, add_queue(project, "q", {}, Order.RANDOM, 1))
    assert "".join(sorted(order)) == "abcdefgh" != order


def test_a_second_pass_over_reviewed_images_ends(project, images, first, second):
    drain(first)
    assert drain(second, add_queue(project, "q", {"state": "reviewed"}, Order.NAME, 1)) == "abc"


def test_a_lease_holds_across_queues_until_it_expires(project, images, first, second):
    only_dogs = add_queue(project, "q", {"label": "dog"}, Order.NAME, 1)
    held = first.next(only_dogs)
    assert "first has b.png open" in second.open(images[1]).json()["error"]["message"]
    assert drain(second) == "ac"
    release_leases(Lease.objects.all())
    assert second.next()["image"]["name"] == "b.png"
    assert first.act(held, "renew").status_code == 409


def test_asking_again_gives_the_same_item_unless_it_is_said_to_be_in_hand(images, first):
    item = first.next()
    assert first.next()["lease"] == item["lease"]
    assert first.next(holding=[item["lease"]])["image"]["name"] == "b.png"


def test_a_skipped_image_goes_to_others_and_can_be_brought_back(images, first, second):
    first.act(first.next(), "skip")
    assert drain(first) == "bc"
    second.act(second.next(), "release")
    first.post("queues/unskip/")
    assert drain(first) == "a"


def test_an_image_waits_for_the_model_but_not_for_a_cancelled_one(project, first):
    make_image(project)
    job = start(project, annotate={})
    assert first.next() is None
    cancel_job(job)
    assert first.next()["marks"] == []


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("order", "opinions"), [(None, 1), (Order.LEAST_SURE, 1), (Order.RANDOM, 2)])
def test_people_asking_at_once_never_share_an_item_beyond_the_opinions_wanted(project, order, opinions):
    for number in range(24):
        make_image(project, f"{number}.png", [box("cat", score=0.5)])
    queue = add_queue(project, "q", {"label": "cat"}, order, opinions) if order else default_queue(project)
    users = [User.objects.create_user(f"user{number}") for number in range(8)]
    start = threading.Barrier(len(users))

    def work(user):
        start.wait()
        try:
            taken = []
            while lease := take_next(Member(user, project, Role.REVIEWER), queue):
                taken.append(lease.image_id)
                submit_review(lease, Submission(verdicts={str(lease.image.marks.get().pk): "accept"}))
            return taken
        finally:
            connection.close()

    with ThreadPoolExecutor(len(users)) as pool:
        taken = list(pool.map(work, users))
    assert all(len(set(own)) == len(own) for own in taken)
    assert sorted(pk for own in taken for pk in own) == sorted(
        [*project.images.values_list("pk", flat=True)] * opinions
    )
    assert Review.objects.exclude(action="opinion").count() == project.images.filter(state="reviewed").count() == 24


def test_a_large_queues_count_is_estimated_from_a_sample_and_a_small_ones_is_exact(project, lead, monkeypatch):
    monkeypatch.setattr(queues, "MOST_COUNTED", 500)
    names = [f"{'day' if number % 4 else 'night'}/{number}.png" for number in range(4000)]
    rows = (
        Image(project=project, name=name, width=8, height=5, shuffle=zlib.crc32(name.encode()) >> 1) for name in names
    )
    tally(project.pk, "", "unmarked", len(Image.objects.bulk_create(rows)))
    night, one = (add_queue(project, name, {"name": name}, Order.NAME, 1) for name in ("night", "/17.png"))
    assert queues.estimate_left(night) == (pytest.approx(1000, rel=0.2), False)
    assert (queues.estimate_left(one), queues.count_left(night)) == ((1, True), 1000)
    assert lead.get("queues/").text.count("about <strong>") == 1


def test_a_kept_search_follows_a_merge_of_labels(project, first):
    make_image(project, "a.png", [box("cat")])
    make_image(project, "b.png", [box("kitten")])
    queue = add_queue(project, "cats", {"label": "cat"}, Order.NAME, 1)
    first.review(queue)
    assert first.next(queue) is None
    rename_label(Label.objects.get(name="kitten"), "cat")
    assert first.next(queue)["image"]["name"] == "b.png"
