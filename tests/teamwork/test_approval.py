import pytest

from labeler.datasets.state import refresh_state
from labeler.learning.choose_examples import teachable
from labeler.review.models import Order
from labeler.review.queues import add_queue
from tests.build import box, exported_labels, make_image, run_jobs, state_of
from tests.deleting.build import undo
from tests.teamwork.calls import call, inbox, refusal, take_all


@pytest.fixture
def rule(lead):
    return call(lead, "approval-rules/")


def test_work_counts_only_once_it_is_approved(project, image, rule, lead, first, second):
    first.review(reject=["dog"])
    assert (state_of(image), exported_labels(project), list(teachable(project))) == ("pending", None, [])
    assert (second.next(), lead.next(), call(second, "approvals/next/")) == (None, None, None)
    assert second.open(image).status_code == 409
    item = call(lead, "approvals/next/")
    assert item["approves"] == ["first"]
    lead.act(item, "submit")
    assert (state_of(image), exported_labels(project), list(teachable(project))) == ("reviewed", ["cat"], [image])
    refresh_state(image)
    assert state_of(image) == "reviewed"


def test_nobody_approves_their_own_work(project, image, lead, first, second):
    call(lead, "approval-rules/", needs_lead=False)
    item = first.review()
    assert call(first, "approvals/next/") is None
    first.submit(first.act(item, "reopen").json())
    assert state_of(image) == "pending"
    second.submit(call(second, "approvals/next/"), fix={"dog": {"label": "wolf"}})
    assert exported_labels(project) == ["cat", "wolf"]


@pytest.mark.parametrize("in_bulk", [False, True])
def test_sent_back_it_returns_to_its_author_alone(project, image, rule, lead, first, second, in_bulk):
    first.review()
    if in_bulk:
        lead.post("images/bulk/", action="rework", scope="all", comment="Look again")
        run_jobs()
    else:
        lead.act(call(lead, "approvals/next/"), "rework", comment="Look again")
    assert (second.next(), second.open(image).status_code) == (None, 409)
    assert lead.next() is None
    assert [step.button for step in lead.get("").context["steps"]] == ["See the work"], "nothing was skipped"
    assert (inbox(first), call(first, "my-work/", "GET")["returned"]) == (["lead sent back a.png"], 1)
    make_image(project, "0.png", [box("bird")])
    assert first.review()["rework"]["comment"] == "Look again"
    assert (state_of(image), exported_labels(project)) == ("pending", None)


@pytest.mark.parametrize("in_bulk", [False, True])
def test_comments_on_marks_are_pinned_through_the_fix_until_approval(image, rule, lead, first, in_bulk):
    first.review()
    item = call(lead, "approvals/next/")
    said = {item["marks"][1]["id"]: {"decision": "reject", "comment": "A wolf"}}
    lead.act(item, "rework", comment="One label", work={"verdicts": said})
    assert first.review(fix={"dog": {"label": "wolf"}})["open_threads"] == 1
    item = call(lead, "approvals/next/")
    [thread] = call(first, "threads/", "GET")["results"]
    assert (thread["mark"], thread["comments"][0]["text"]) == (item["marks"][1]["id"], "A wolf")
    if in_bulk:
        call(lead, "approvals/all/")
        run_jobs()
    else:
        lead.submit(item)
    assert call(first, "threads/", "GET", is_open=True)["results"] == []


def test_grid_work_does_not_slip_out_as_a_partly_reviewed_image(project, image, rule, lead, first):
    queue = add_queue(project, "q", {"state": "unreviewed"}, Order.NAME, 1)
    [lease] = call(first, "grid/next/", label="cat")["leases"]
    first.submit(lease)
    assert (state_of(image), exported_labels(project)) == ("unapproved", None)
    assert "Part awaits approval</span>" in lead.get("images/").text
    lead.review(queue)
    assert exported_labels(project) == ["cat", "dog"]


def test_a_rejection_waits_too_and_sending_it_back_lifts_it(image, rule, lead, first):
    first.review(image="reject")
    assert state_of(image) == "pending"
    lead.act(call(lead, "approvals/next/"), "rework", comment="It is usable")
    assert state_of(image) == "rework"
    first.review(image="reject")
    lead.act(call(lead, "approvals/next/"), "submit")
    assert state_of(image) == "rejected"


def test_a_share_is_drawn_by_image(project, lead, first):
    call(lead, "approval-rules/", share=0.5)
    images = [make_image(project, f"{number}.png", [box("cat")]) for number in range(30)]  # all alike: 1 in 500 million
    for _ in images:
        first.review()
    assert {state_of(image) for image in images} == {"pending", "reviewed"}


def test_a_rule_can_be_for_one_queue_or_one_person(project, images, lead, first, second):
    queue = add_queue(project, "q", {"name": "b.png"}, Order.NAME, 1)
    call(lead, "approval-rules/", queue=queue.pk)
    first.review(), first.review()  # not through that queue
    call(lead, "approval-rules/")
    call(lead, "approval-rules/", person="second", share=0)
    second.review(), lead.review()
    assert [state_of(image) for image in images] == ["reviewed", "pending", "reviewed", "reviewed"]
    assert "already has its own list" in refusal(lead, "queues/", name="x", filter={"state": "pending"})


def test_removing_the_rule_approves_nothing(image, rule, lead, first):
    item = first.review()
    lead.post(f"approval/{rule['id']}/delete/")
    first.submit(first.act(item, "reopen").json())
    assert (state_of(image), take_all(lead, "approvals/next/")) == ("pending", ["a.png"])
    assert "1 image awaits approval" in lead.get("approval/").text


def test_approving_all_spares_what_was_changed_since_it_was_asked_for(project, images, rule, lead, first):
    first.review()
    item = first.review()
    call(lead, "approvals/all/")
    first.submit(first.act(item, "reopen").json(), reject=["cat"])
    run_jobs()
    assert [state_of(image) for image in images[:2]] == ["reviewed", "pending"]


def test_undoing_a_bulk_send_back_takes_its_notice_back(project, image, rule, lead, first):
    first.review()
    lead.post("images/bulk/", action="rework", scope="all", comment="Look again")
    run_jobs()
    undo(project.jobs.get())
    work = call(first, "my-work/", "GET")
    assert (state_of(image), inbox(first), work["unread"], work["returned"]) == ("pending", [], 0, 0)
