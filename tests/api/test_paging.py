import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from labeler.accounts.models import User
from labeler.datasets.labels import rename_label
from labeler.datasets.models import Image, Label
from labeler.gallery.job_kinds import BULK
from labeler.jobs.control import items_for, start_job
from labeler.pipelines.job_kinds import JUDGE
from labeler.projects.find_projects import start_project
from labeler.projects.team import add_invitation, set_role
from labeler.review.models import Order
from labeler.review.queues import add_queue
from tests.build import box, cat_and_dog, make_image, picture_bytes


def test_pages_hold_each_row_once_while_rows_are_added(project, api):
    names = ["a&b=c.png", "b/é 1.png", "b/é 2.png", "c.png", "d.png"]
    for name in reversed(names):
        make_image(project, name, cat_and_dog())
    page = api.get("images/", limit=2, label="cat")
    make_image(project, "0.png", cat_and_dog())
    make_image(project, "cz.png", [box("dog")])
    assert [image["name"] for image in page["results"]] + api.all(page["next"], "name") == names


@pytest.mark.parametrize("limit", [1, 3, 6])
def test_a_page_may_end_within_an_image(project, api, limit):
    later, earlier = (make_image(project, name, [box("a"), box("b"), box("c")]) for name in ("z.png", "a.png"))
    expected = [mark.pk for image in (earlier, later) for mark in image.marks.order_by("pk")]
    assert api.all("marks/", "id", limit=limit) == expected


def test_jobs_come_newest_first(project, api):
    jobs = [start_job(project, BULK, "", [], None).pk for _ in range(3)]
    assert api.all("jobs/", "id", limit=1) == jobs[::-1]


def test_a_cursor_is_good_only_for_its_own_list(project, api):
    make_image(project, marks=cat_and_dog())
    assert "not from this list" in api.refusal("GET", api.get("marks/", limit=1)["next"].replace("marks", "images"))


def test_a_list_takes_as_many_queries_for_many_rows_as_for_one(project, owner, first, api):
    job = start_job(project, JUDGE, "", [], None)
    for number in "123":
        image = make_image(project, f"{number}.png", [box(number, tag=number)], data=picture_bytes())
        rename_label(Label.objects.get(name=number), f"label {number}")
        first.review(fix={f"label {number}": {"tag": "fixed"}})
        earliest = project.images.earliest("pk")
        api.post(f"images/{earliest.pk}/annotations/", author=number, marks=[])
        user = User.objects.create_user(number)
        set_role(project, user, "viewer")
        add_invitation(project, "viewer", user)
        start_project(number, owner.user)
        add_queue(project, number, {"label": number}, Order.NAME, 1)
        last = start_job(project, BULK, "", items_for(project.images), user)
        job.calls.create()
        earliest.takes.create(job=job, number=1, picture=image, annotation=image.annotation)
        image.drafts.create(id=uuid.uuid4(), user=owner.user, version=0, revision=0, work={})
    Image.objects.update(state="disputed")
    one = f"images/{earliest.pk}"
    lists = ["/api/v1/projects/", f"{one}/annotations/", f"{one}/takes/", f"jobs/{job.pk}/calls/"]
    lists += [f"jobs/{last.pk}/items/", "members/", "invitations/", "labels/", "images/", "marks/", "verdicts/"]
    lists += ["queues/", "drafts/", "disputes/", "jobs/"]

    def queries(path, limit):
        with CaptureQueriesContext(connection) as made:
            assert len(api.get(path, limit=limit)["results"]) == limit, path
        return len(made)

    api.get("/api/v1/me/")  # a token's first use is recorded
    assert {path: queries(path, 3) for path in lists} == {path: queries(path, 1) for path in lists}
