"""One image, from a lead's assignment to its approval."""

import pytest
from playwright.sync_api import expect

from tests.browser.editor import Editor
from tests.browser.test_every_page import assert_sound
from tests.build import exported_labels, exported_marks, make_image, state_of


@pytest.fixture
def go(visit, context):
    def go(person, path):
        for page in context.pages:  # they would go on as the next person
            page.goto("about:blank")
        return visit(person, path)

    return go


def follow(page, name):
    assert_sound(page)
    page.locator("main").get_by_role("link", name=name).click()


def test_assign_draw_ask_answer_send_back_fix_and_approve(project, go, lead, first, second):
    image = make_image(project, "a.png", [])

    def stands_as(state):
        assert (state_of(image), exported_labels(project), second.next()) == (state, None, None)

    page = go(lead, "approval/")
    page.get_by_role("button", name="Set the rule").click()
    expect(page.get_by_text("All of every reviewer's work")).to_be_visible()
    page = go(lead, "assignments/new/")
    page.get_by_label("Name").fill("Monday")
    page.get_by_label("first").check()
    page.get_by_label("Due").fill("2999-01-01")
    assert_sound(page)
    page.get_by_role("button", name="Assign").click()
    expect(page.get_by_text("0 of 1 finished")).to_be_visible()
    assert_sound(page)
    stands_as("unreviewed")

    page = go(first, "my-work/")
    follow(page, "Review Monday")
    editor = Editor(page)
    editor.press("b")
    editor.drag((0.1, 0.2), (0.4, 0.6))
    editor.label("cat")
    editor.press("Shift+Q")
    editor.label("Does a kitten count?")
    expect(page.get_by_text("Nothing left for you in “Monday”")).to_be_visible()
    stands_as("unreviewed")

    page = go(lead, "inbox/")
    follow(page, "first asked about a.png")
    page.get_by_label("Your answer").fill("Yes, as a cat")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_text("Answered")).to_be_visible()
    assert_sound(page)
    stands_as("unreviewed")

    page = go(first, "my-work/")
    follow(page, "Go through them")
    editor = Editor(page)
    expect(page.locator(".threads")).to_contain_text("lead: Yes, as a cat")
    expect(editor.rows).to_have_count(1)
    page.get_by_role("button", name="Resolve").click()
    expect(page.locator(".threads")).to_be_hidden()
    editor.submit()
    stands_as("pending")

    page = go(lead, "my-work/")
    follow(page, "Approve")
    editor = Editor(page)
    expect(page.get_by_text("Work by first awaits your approval")).to_be_visible()
    editor.rows.locator(".pick").click()
    editor.press("Shift+Q")
    editor.label("Its tail is cut off")
    expect(page.locator(".pins circle")).to_be_visible()
    editor.press("Shift+R")
    editor.label("One box is short")
    expect(page.get_by_text("Nothing left for you to approve")).to_be_visible()
    stands_as("rework")

    page = go(first, "inbox/")
    follow(page, "lead sent back a.png")
    editor = Editor(page)
    expect(page.get_by_text("One box is short")).to_be_visible()
    expect(page.locator(".threads")).to_contain_text("Its tail is cut off")
    assert_sound(page)
    page.get_by_role("button", name="Go to the mark of 1").click()
    editor.drag((0.4, 0.6), (0.6, 0.6))
    pin = page.locator(".pins circle").bounding_box()
    assert (pin["x"] + pin["width"] / 2, pin["y"] + pin["height"] / 2) == pytest.approx(editor.at(0.6, 0.2), abs=2)
    editor.press("Enter")
    expect(page.get_by_role("heading", name="Inbox")).to_be_visible()
    stands_as("pending")

    editor = Editor(page := go(lead, "my-work/approve/"))
    expect(page.locator("[data-action=submit]")).to_contain_text("Approve")
    editor.submit()
    [mark] = exported_marks(project)
    assert (mark["label"], mark["box"]) == ("cat", pytest.approx([0.1, 0.2, 0.6, 0.6], abs=0.005))
    expect((page := go(lead, "assignments/")).get_by_text("1 of 1 finished")).to_be_visible()
    assert_sound(page)
