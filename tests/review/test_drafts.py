import uuid

import pytest

from labeler.review.leases import release_leases
from labeler.review.models import Draft, Lease
from tests.build import cat_and_dog, make_image

ONE, TWO = str(uuid.uuid4()), str(uuid.uuid4())


@pytest.fixture
def item(project, first):
    make_image(project, "b.png", cat_and_dog())
    return first.next()


def save(reviewer, item, draft, revision, **body):
    body |= {"revision": revision, "work": {"revision": revision}}
    return reviewer.client.put(f"/api/v1/leases/{item['lease']}/drafts/{draft}/", body, "application/json").json()


def test_an_image_with_a_draft_comes_first_even_after_the_lease_is_gone(project, item, first):
    save(first, item, ONE, 1)
    make_image(project, "a.png", [])
    release_leases(Lease.objects.all())
    assert [draft["work"] for draft in first.next()["drafts"]] == [{"revision": 1}]


def test_an_item_with_a_draft_says_which_marks_its_own_replaced(item, first):
    first.submit(item, fix={"dog": {"label": "fox"}})
    again = first.act(item, "reopen").json()
    first.submit(again, fix={"fox": {"label": "wolf"}})
    save(first, first.act(item, "reopen").json(), ONE, 1)
    replaced = [mark["replaces"] for mark in first.next()["marks"]]
    assert replaced == [[], [again["marks"][1]["id"], item["marks"][1]["id"]]]


def test_a_late_save_does_not_undo_a_newer_one(item, first):
    save(first, item, ONE, 2)
    save(first, item, ONE, 1)
    assert Draft.objects.get().revision == 2


def test_a_draft_that_is_taken_up_replaces_its_origin_only_if_that_has_not_moved_on(item, first):
    save(first, item, ONE, 2)
    assert [other["id"] for other in save(first, item, TWO, 1, continues={"id": ONE, "revision": 1})["others"]] == [ONE]
    assert save(first, item, TWO, 2, continues={"id": ONE, "revision": 2})["others"] == []


def test_submitting_ends_its_own_draft_for_good_and_no_other(item, first):
    save(first, item, ONE, 1)
    save(first, item, TWO, 1)
    first.submit(item, draft=ONE)
    save(first, item, ONE, 2)
    assert [str(draft.pk) for draft in Draft.objects.all()] == [TWO]


def test_nobody_sees_or_changes_anothers_draft(item, first, second):
    save(first, item, ONE, 1)
    release_leases(Lease.objects.all())
    theirs = second.next()
    assert (theirs["drafts"], save(second, theirs, ONE, 5)["others"], Draft.objects.get().revision) == ([], [], 1)
