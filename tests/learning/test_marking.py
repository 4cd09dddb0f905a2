"""The order in which a new model marks the images, and what stops it."""

import pytest

from labeler.learning.keep_learning import set_learning
from labeler.learning.mark_again import marking_now
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.teamwork.assign_work import Terms, assign
from tests.build import make_image
from tests.learning.build import add_model


@pytest.fixture
def marking(project):
    for teaching, name in enumerate("abcd"):
        project.images.filter(pk=make_image(project, f"{name}.png").pk).update(teaching=teaching)
    add_model(project)
    set_learning(project, True)


def order(project):
    return "".join(item.name[0] for item in marking_now(project).get().items.order_by("pk"))


def test_assigned_images_are_marked_in_the_order_that_their_people_get_them(project, lead, first, marking):
    assert order(project) == "dcba"
    some = project.images.order_by("name").filter(name__lt="c")
    assign(Member(lead.user, project, Role.LEAD), some, Terms("Some", [first.user]))
    assert order(project) == "abdc"


def test_turning_the_loop_off_says_that_it_stops_the_marking(project, lead, marking):
    assert "It has 4 images left to mark. Turning it off stops that too." in lead.get("learning/").text
    page = lead.post("learning/loop/", keeps_learning="off").text
    assert "Marking has stopped too, with 4 images to go." in page
    assert "left to mark" not in page
