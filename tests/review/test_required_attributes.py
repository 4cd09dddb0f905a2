"""Only the editor shows attributes, so nothing else accepts a mark that lacks a required one."""

import pytest

from tests.build import box, make_image, run_jobs, state_of
from tests.labels.build import define
from tests.teamwork.calls import call

NEEDS_FUR = {"attributes": [{"name": "fur", "type": "text", "required": True}]}


@pytest.fixture
def image(project):
    return make_image(project, marks=[box("cat", extra={"fur": "long"}), box("cat")])


def decisions(image):
    return [mark.decision for mark in image.marks.named()]


def test_the_grid_leaves_such_a_mark_for_the_editor(project, image, first):
    assert "in the editor" not in first.get("grid/").text
    define(project, cat=NEEDS_FUR)
    assert "in the editor" in first.get("grid/").text
    [lease] = call(first, "grid/next/", label="cat")["leases"]
    first.submit(lease)
    assert (decisions(image), state_of(image)) == (["accept", ""], "partial")


def test_a_sheet_from_before_the_attribute_was_required_is_refused(project, image, first):
    [lease] = call(first, "grid/next/", label="cat")["leases"]
    define(project, cat=NEEDS_FUR)
    assert "needs its “fur”" in first.post("grid/next/", label="cat", lease=lease["lease"]).text
    assert decisions(image) == ["", ""]


def test_marks_that_are_accepted_already_can_still_be_checked_in_the_grid(project, image, first):
    first.review()
    define(project, cat=NEEDS_FUR)
    [lease] = call(first, "grid/next/", label="cat", show="accepted")["leases"]
    assert (len(lease["marks"]), first.submit(lease).status_code) == (2, 200)


def test_a_bulk_accept_says_what_it_left(project, image, lead):
    define(project, cat=NEEDS_FUR)
    lead.post("images/bulk/", action="accept-marks", scope="all")
    run_jobs()
    assert decisions(image) == ["accept", ""]
    assert project.jobs.get().items.get().outcome.startswith("1 accepted; 1 left for the editor")
