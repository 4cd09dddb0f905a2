from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone

from labeler.accounts.models import User
from labeler.projects.models import Project
from labeler.projects.team import set_role
from labeler.review import take_items
from labeler.review.gold.keys import add_gold, set_rates
from labeler.review.leases import release_leases
from labeler.review.models import Lease, Order
from labeler.review.queues import add_queue
from labeler.teams.deactivate_people import set_active
from labeler.teamwork.watch_work import record_finished
from tests.build import cat_and_dog, export, make_image, state_of, write_files
from tests.certificates.build import frozen, herd, take
from tests.teamwork.calls import assign, call, inbox, refusal, take_all


def finished(project, name):
    record_finished()
    return list(project.events.filter(name=name).values_list("details", flat=True))


def test_assigned_images_reach_only_their_people_by_any_way(project, images, lead, first, second):
    queue = add_queue(project, "cats", {"label": "cat"}, Order.NAME, 1)
    assign(lead, first, images=[one.pk for one in images[1:]])
    for other in (second, lead):
        assert take_all(other) == take_all(other, queue=queue.pk) == ["a.png"]
        sheet = call(other, "grid/next/", label="cat")["leases"]
        assert [mark["image"] for lease in sheet for mark in lease["marks"]] == [images[0].pk]
        other.act(sheet[0], "release")
        assert "assigned to first" in refusal(other, f"images/{images[1].pk}/lease/", status=409)
    assert take_all(first) == ["b.png", "c.png", "d.png", "a.png"]
    assert inbox(first) == ["lead assigned you “Monday”"]


def test_audits_of_assigned_images_go_only_to_their_people(project, lead, first, second):
    herd(project, 4)
    frozen(project, audits=3)
    assign(lead, first)
    assert (take(second), len(take(first))) == ([], 1)


def test_an_old_lease_is_no_way_in_but_a_live_one_may_be_finished(images, lead, first, second):
    lapsed = second.next()
    release_leases(Lease.objects.all())
    live = second.next(holding=[lapsed["lease"]])
    assign(lead, first)
    assert [second.act(lapsed, "renew").status_code, second.submit(lapsed).status_code] == [409, 409]
    assert second.submit(live).status_code == 200


def test_divided_work_is_split_evenly_and_can_be_reassigned(images, lead, first, second):
    made = assign(lead, first, second, is_divided=True)
    path = f"assignments/{made['id']}/"
    assert [take_all(one, f"{path}next/") for one in (first, second, lead)] == [
        ["a.png", "c.png"],
        ["b.png", "d.png"],
        [],
    ]
    first.review()
    changed = call(lead, path, "PATCH", people=["second"])
    assert (changed["by_person"], changed["progress"]["finished"]) == (
        [{"person": "second", "left": 3, "reviewed": 0}],
        1,
    )
    assert (take_all(first), take_all(second)) == ([], ["b.png", "c.png", "d.png"])
    call(lead, f"{path}end/")
    assert len(take_all(first)) == 3
    assert "has ended" in refusal(lead, path, "PATCH", 409, people=["first"])


def test_what_was_passed_over_is_not_lost(images, lead, first, second, monkeypatch):
    monkeypatch.setattr(take_items, "STRIDE", 1)
    assign(lead, first, second)
    held = second.next()
    first.review()
    second.act(held, "release")
    assert sorted(take_all(first)) == ["a.png", "c.png", "d.png"]


def test_a_divided_blind_queue_gives_each_image_to_two(project, images, lead, first, second):
    queue = add_queue(project, "blind", {}, Order.NAME, 2)
    assert "at least 2 people" in refusal(lead, "assignments/", name="x", people=["first"], queue=queue.pk)
    assign(lead, first, second, lead, queue=queue.pk, is_divided=True)
    handed = [name for person in (first, second, lead) for name in take_all(person)]
    assert sorted(handed) == sorted([image.name for image in images] * 2)
    assert first.review()["is_blind"]


def test_finished_images_are_assigned_only_for_a_second_pass(project, image, lead, first, second):
    second.review()
    assert "left to review" in refusal(lead, "assignments/", name="x", people=["first"])
    assign(lead, first, with_finished=True)
    assert (second.open(image).status_code, finished(project, "assignment.finished")) == (409, [])
    first.review()
    assert (first.next(), len(finished(project, "assignment.finished"))) == (None, 1)


def test_a_form_sent_twice_assigns_once(project, images, lead, first):
    for _ in range(2):
        page = lead.post("assignments/new/?filters=name%3Da.png", name="Monday", people=first.user.pk, is_divided="yes")
    assert "assigned already" in page.text
    assert project.assignments.get().is_divided
    assert [part.allotments.count() for one in project.assignments.all() for part in one.parts.all()] == [1]
    assert "Monday" in first.get("my-work/").text


def test_strangers_viewers_and_past_dates_are_refused(images, lead, viewer, stranger, first):
    for name in ("viewer", "stranger", "nobody"):
        assert "can review" in refusal(lead, "assignments/", name="x", people=[name])
    assert "passed" in refusal(lead, "assignments/", name="x", people=["first"], due="2001-01-01")


def test_pace_is_held_against_the_date(project, images, lead, first):
    today = timezone.localdate()
    path = f"assignments/{assign(lead, first, due=str(today + timedelta(days=1)))['id']}/"

    def progress(*names):
        return [call(lead, path, "GET")["progress"][name] for name in names]

    assert progress("status", "needed", "expected") == ["not started", 2, None]
    first.review()
    assert progress("status", "pace", "expected") == ["under way", 1, None]
    project.assignments.update(created=timezone.now() - timedelta(days=1, seconds=1))
    assert progress("status", "expected") == ["behind", str(today + timedelta(days=3))]
    project.assignments.update(created=timezone.now() - timedelta(hours=1))
    first.review()
    assert progress("status", "left", "needed") == ["on track", 2, 1]
    project.assignments.update(due=today - timedelta(days=1))
    assert "Overdue" in lead.get(path).text


def test_finishing_is_announced_once_and_only_after_approval(project, image, lead, first):
    queue = add_queue(project, "q", {"state": "unreviewed"}, Order.NAME, 1)
    made = assign(lead, first, queue=queue.pk)
    call(lead, "approval-rules/")
    first.review()
    assert finished(project, "queue.finished") == finished(project, "assignment.finished") == []
    lead.submit(call(lead, "approvals/next/"))
    for _ in range(2):
        assert finished(project, "queue.finished") == [{"queue": queue.pk, "name": "q"}]
        assert finished(project, "assignment.finished") == [
            {"assignment": made["id"], "name": "Monday", "assignees": ["first"]}
        ]
    assert "1 of 1 finished" in lead.get("assignments/").text


def test_someone_who_leaves_gives_up_their_leases_and_their_part(project, images, lead, first, second):
    third = User.objects.create_user("third")
    set_role(project, third, "reviewer")
    call(lead, "assignments/", name="x", people=["first", "second", "third"], is_divided=True)
    first.next()
    set_role(project, first.user, None)
    set_active(third, False)
    assert len(take_all(second)) == 4
    second.next()
    set_role(project, second.user, "viewer")
    assert (len(take_all(lead)), project.assignments.filter(ended=None).count()) == (4, 0)


def test_an_archive_keeps_who_has_what(project, images, lead, first, second, tmp_path):
    assign(lead, first, due="2999-01-01")
    call(lead, "approval-rules/")
    first.review()
    lead.act(call(lead, "approvals/next/"), "rework", comment="Again")
    first.act(first.open(images[1]).json(), "ask", text="Why?")
    call_command("import", "copy", write_files(tmp_path, export(project, "archive")))
    first.project = second.project = Project.objects.get(slug="copy")
    assert (second.next(), first.review()["rework"]["comment"]) == (None, "Again")
    work = first.get("my-work/").context["work"]
    assert (work.asked, work.assignments[0].counts.waiting, work.assignments[0].assignment.due.year) == (1, 1, 2999)


def test_gold_is_mixed_into_assigned_work_and_no_count_shows_it(project, image, lead, first):
    lead.review()
    add_gold(project, project.images.all())
    set_rates(project, 1, 0)
    real = make_image(project, "b.png", cat_and_dog())
    path = f"assignments/{assign(lead, first)['id']}/next/"
    assert call(first, "my-work/", "GET")["assignments"][0]["progress"] is None
    assert "finished" not in first.get("my-work/").text
    for _ in range(2):
        first.submit(call(first, path))
    assert (project.attempts.count(), state_of(real)) == (1, "reviewed")
