from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from labeler.datasets.change_images import change_image
from labeler.datasets.models import Who
from labeler.review.leases import release_leases
from labeler.review.models import Draft, Lease
from labeler.review.record_reviews import accept_undecided
from tests.browser.editor import Editor
from tests.build import box, cat_and_dog, exported_labels, exported_marks, make_image, state_of


@pytest.fixture
def images(transactional_db, project):
    return [make_image(project, f"{name}.png", cat_and_dog()) for name in "ab"]


@pytest.mark.parametrize("online", [True, False])
def test_an_edit_survives_closing_the_tab_at_once(project, images, edit, context, online):
    editor = edit()
    context.set_offline(not online)
    editor.press("x")
    editor.page.close()
    context.set_offline(False)
    editor = edit()
    expect(editor.rows.first).to_have_class("rejected")
    editor.submit()
    assert (exported_labels(project), Draft.objects.count()) == (["dog"], 0)


def test_a_saved_draft_is_there_in_another_browser(images, edit):
    editor = edit()
    editor.press("x")
    editor.wait_until_saved()
    editor.page.evaluate("localStorage.clear()")
    editor.page.close()
    expect(edit().rows.first).to_have_class("rejected")


def test_a_failed_submission_is_shown_and_retried_from_another_page(project, images, edit, context):
    context.route("**/submit/", lambda route: route.fulfill(status=503))
    editor = edit()
    editor.press("x", "Enter")
    editor.shows("b.png")
    expect(editor.saved).to_contain_text("kept in this browser")
    editor.page.reload()
    editor.shows("b.png")
    editor.page.get_by_role("link", name="Queues").click()
    notice = editor.page.get_by_text("1 change will be kept in this browser")
    expect(notice).to_be_visible()
    context.unroute("**/submit/")
    expect(notice).to_be_hidden()
    assert exported_labels(project) == ["dog"]


def test_a_submission_whose_reply_was_lost_is_stored_once(images, edit, context):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    context.route("**/submit/", lose_the_reply, times=1)
    edit().submit()
    assert images[0].reviews.count() == 1


def test_two_tabs_on_one_version_conflict_clearly_and_neither_edit_is_lost(project, images, edit, context):
    context.route("**/renew/", lambda route: route.fulfill(status=204))  # or the second tab might catch up by itself
    one, two = edit(), edit()
    one.press("x")
    one.wait_until_saved()
    two.press("a", "x")
    expect(two.page.get_by_text("also edited this image in another tab")).to_be_visible()
    one.submit()
    two.press("Enter")
    expect(two.page.get_by_text("Your work on a.png was not applied")).to_be_visible()
    assert exported_labels(project) == ["dog"]

    two.page.get_by_role("link", name="Open it").click()
    two.page.get_by_role("button", name="Use all mine").click()
    two.press("Enter")
    two.page.wait_for_url("**/images/")
    assert (exported_labels(project), images[0].reviews.count(), Draft.objects.count()) == (["cat"], 2, 0)
    expect(two.page.get_by_text("was not applied")).to_be_hidden()


@pytest.mark.parametrize("returns_by", ["reload", "key"])
def test_two_peoples_changes_to_one_image_are_both_kept(transactional_db, project, edit, second, context, returns_by):
    places = {"chair": (0.1, 0.1, 0.2, 0.3), "cup": (0.3, 0.1, 0.4, 0.3), "vase": (0.5, 0.1, 0.6, 0.3)}
    image = make_image(project, marks=[box(*entry) for entry in places.items()])
    context.route("**/renew/", lambda route: route.fulfill(status=204))  # or the editor might take its lease back
    editor = edit()
    editor.press("x", "j", "ArrowRight", "b")
    editor.drag((0.7, 0.6), (0.9, 0.9))
    editor.label("lamp")
    editor.wait_until_saved()
    release_leases(Lease.objects.all())
    item = second.open(image).json()
    _, cup, vase = (mark["id"] for mark in item["marks"])
    assert second.act(item, "submit", verdicts={cup: "reject"}, fixes={vase: {"label": "jug"}}).status_code == 200

    context.unroute("**/renew/")
    editor.page.reload() if returns_by == "reload" else editor.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(editor.page.get_by_text("second changed the vase that you changed")).to_be_visible()
    editor.settle()
    editor.press("Enter")
    expect(editor.page.get_by_text("1 change of yours clashed")).to_be_visible()
    editor.page.get_by_role("button", name="Keep theirs" if returns_by == "reload" else "Use mine").click()
    editor.submit()
    assert exported_labels(project) == ["jug" if returns_by == "reload" else "vase", "lamp"]


def test_unfinished_work_comes_back_after_a_reload(project, images, edit):
    editor = edit()
    editor.press("Enter")
    editor.shows("b.png")
    editor.press("p")
    editor.shows("a.png")
    editor.press("j", "x", "g")
    editor.click((0.6, 0.1), (0.9, 0.1), (0.9, 0.3))
    editor.page.reload()
    editor = Editor(editor.page)
    editor.shows("a.png")
    editor.click((0.6, 0.3))
    editor.press("Enter")
    editor.label("roof")
    editor.submit()
    assert [(mark["label"], len(mark.get("points", []))) for mark in exported_marks(project)] == [
        ("dog", 0),
        ("roof", 4),
    ]


def test_an_image_opened_by_itself_waits_for_the_server(project, images, edit, context):
    editor = edit(f"images/{images[0].pk}/")
    context.set_offline(True)
    editor.press("x", "Enter")
    expect(editor.page.get_by_role("heading", name="Waiting for the server")).to_be_visible()
    context.set_offline(False)
    editor.page.wait_for_url("**/images/")
    assert exported_labels(project) == ["dog"]


def test_a_polygon_that_is_not_finished_holds_up_the_submit_button(images, edit):
    editor = edit()
    editor.press("g")
    editor.click((0.6, 0.1), (0.9, 0.1), (0.9, 0.3))
    editor.submit()
    expect(editor.page.get_by_text("This polygon is not finished")).to_be_visible()
    assert state_of(images[0]) == "unreviewed"


def test_the_first_key_after_a_break_shows_that_someone_else_has_reviewed_the_image(images, edit, second, context):
    context.clock.install()
    context.route("**/renew/", lambda route: route.fulfill(status=204))  # or the editor might take its lease back
    editor = edit()
    context.clock.pause_at(datetime.now(UTC) + timedelta(hours=1))
    release_leases(Lease.objects.all())
    second.review()
    context.unroute("**/renew/")
    editor.press("j")
    expect(editor.page.get_by_text("second reviewed a.png while you had it open")).to_be_visible()


def test_marks_on_a_picture_that_did_not_load_cannot_be_accepted(images, edit, context):
    context.route("**/files/preview/*", lambda route: route.abort())
    editor = edit()
    editor.submit()
    expect(editor.page.get_by_text("The picture could not be loaded")).to_be_visible()
    assert state_of(images[0]) == "unreviewed"


def test_a_reload_shows_the_same_untouched_image_unless_it_was_reviewed_meanwhile(project, images, edit, second):
    editor = edit()
    editor.shows("a.png")
    project.images.filter(name="b.png").update(name="0.png")  # which puts it first in the queue
    editor.page.reload()
    editor.shows("a.png")
    with change_image(images[0].pk) as change:
        accept_undecided(change, Who.person(second.user))
    editor.page.reload()
    editor.shows("0.png")
