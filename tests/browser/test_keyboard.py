import pytest
from playwright.sync_api import expect

from labeler.datasets.models import Verdict
from tests.build import box, cat_and_dog, exported_labels, exported_marks, make_image, picture_bytes, state_of


def test_a_whole_review_by_keyboard_alone(project, edit):
    marks = [*cat_and_dog(), box("cow"), box("hen", (0.5, 0.5, 0.6, 0.6))]
    images = [make_image(project, f"{name}.png", marks) for name in "abcd"]
    editor = edit()
    editor.press("a", "l", "c")
    editor.label("far too wide")
    expect(editor.focused).to_have_text("cow")
    editor.press("2", "j", "ArrowRight", "Shift+ArrowDown", "Alt+ArrowRight", "e")
    editor.label("co")
    editor.press("b", "Enter")
    editor.label("fox")
    editor.press("t")
    editor.label("dusk")
    editor.press("Enter")
    editor.shows("b.png")
    editor.press("Shift+X")
    editor.shows("c.png")
    editor.press("Shift+R")
    editor.label("Draw the fence too")
    editor.shows("d.png")
    editor.press("s")
    expect(editor.page.get_by_role("button", name="Bring back 2 skipped")).to_be_visible()

    assert exported_labels(project) == ["cat", "dog", "cow", "fox", "dusk"]
    assert exported_marks(project)[2]["box"] == pytest.approx([401 / 800, 260 / 500, 482 / 800, 310 / 500])
    assert Verdict.objects.get(reason="loose").comment == "far too wide"
    assert [state_of(image) for image in images] == ["reviewed", "rejected", "rework", "unreviewed"]


def test_a_polygon_is_made_and_shaped_by_keyboard(project, edit):
    make_image(project, marks=[])
    editor = edit()
    editor.press("g", "Enter")
    editor.label("roof")
    editor.press(".", "m", "Shift+ArrowDown")
    editor.submit()
    first, added, second, _ = exported_marks(project)[0]["points"]
    assert added == pytest.approx([(first[0] + second[0]) / 2, first[1] + 10 / 500])


def test_undo_and_redo_step_through_verdicts_and_fixes(project, edit):
    make_image(project, marks=cat_and_dog())
    editor = edit()
    editor.press("x", "ArrowLeft", "ArrowLeft", "Control+z", "Control+z")
    expect(editor.focused).to_have_text("cat")
    editor.press("Control+Shift+Z")
    editor.submit()
    assert [(mark["label"], mark["box"]) for mark in exported_marks(project)] == [("dog", [0.5, 0.3, 0.9, 0.8])]


def test_stepping_back_changes_the_last_decision_and_keeps_the_present_work(project, edit):
    for name in "ab":
        make_image(project, f"{name}.png", cat_and_dog())
    editor = edit()
    editor.press("x", "Enter")
    editor.shows("b.png")
    editor.press("a", "x", "p")
    editor.shows("a.png")
    editor.press("j", "a", "Enter")
    editor.shows("b.png")
    editor.submit()
    assert (exported_labels(project, "a.png"), exported_labels(project, "b.png")) == (["cat", "dog"], ["cat"])


def test_a_key_held_down_a_bounce_and_a_double_click_each_accept_one_image_only(project, edit):
    for name in "abcde":
        make_image(project, f"{name}.png", cat_and_dog())
    editor = edit()
    editor.page.keyboard.down("Enter")
    editor.shows("b.png")
    editor.page.keyboard.down("Enter")
    editor.page.keyboard.up("Enter")
    editor.page.wait_for_function("() => document.querySelector('review-editor').editor.flow.feed.ready.length > 1")
    # From the page itself, so that the two are as close together on a slow machine.
    editor.page.evaluate("""async () => {
        const press = () => document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
        press();
        await new Promise(requestAnimationFrame);
        press();
    }""")
    editor.shows("c.png")
    editor.page.locator("[data-action=submit]").dblclick(delay=200)
    editor.shows("d.png")
    editor.wait_until_saved()
    assert project.images.filter(state="reviewed").count() == 3


@pytest.mark.parametrize("hide", ["overlays", "label", "tag", "score"])
def test_hidden_marks_are_shown_before_they_are_accepted_and_are_kept(project, edit, hide):
    image = make_image(project, marks=[cat_and_dog()[0].changed(tag="pet"), cat_and_dog()[1]])
    editor = edit()
    if hide == "overlays":
        editor.press("h")
    elif hide == "score":
        editor.page.get_by_label("Lowest score to show").fill("0.8")
    else:
        editor.page.get_by_label(f"Show only this {hide}").select_option(index=1)
    dog = editor.page.locator(".stage text", has_text="dog")
    expect(dog).to_be_hidden()
    editor.submit()
    expect(dog).to_be_visible()
    assert state_of(image) == "unreviewed"
    editor.submit()
    assert exported_labels(project) == ["cat", "dog"]


def test_the_view_follows_a_small_mark_and_sharpens(project, edit):
    marks = [box("wall", (0, 0, 1, 1)), box("fly", (0.8, 0.1, 0.81, 0.11))]
    make_image(project, marks=marks, data=picture_bytes((3000, 2000)))
    editor = edit()
    editor.press("z", "a")
    expect(editor.page.locator(".stage img")).to_have_js_property("naturalWidth", 3000)
    stage = editor.page.locator(".stage").bounding_box()
    middle = stage["x"] + stage["width"] / 2, stage["y"] + stage["height"] / 2
    assert editor.at(0.805, 0.105) == pytest.approx(middle, abs=1)


def test_a_verdict_shows_as_a_sign_and_the_keys_are_listed(project, edit):
    make_image(project, marks=cat_and_dog())
    editor = edit()
    editor.press("a", "x", "?")
    expect(editor.page.locator(".stage text")).to_have_text(["✓ cat", "✕ dog"])
    expect(editor.page.get_by_role("dialog", name="Keys")).to_contain_text("Reject: duplicate")


def test_the_grid_by_keyboard_with_flags_that_survive_a_reload(project, visit, first):
    make_image(project, marks=[box("cat", score=score) for score in (0.9, 0.8, 0.7)])
    page = visit(first, "grid/")
    expect(page.locator("[name=flagged]").first).to_be_focused()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("x")
    page.reload()
    expect(page.get_by_role("button", name="Reject 1, accept 2")).to_be_visible()
    page.wait_for_load_state("networkidle")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No more “cat”")).to_be_visible()
    assert [mark["score"] for mark in exported_marks(project)] == [0.9, 0.7]


def test_the_grid_works_when_its_script_arrives_after_the_crops(project, visit, first, context):
    image = make_image(project, marks=[box("cat")])
    held = []
    context.route("**/js/grid*.js", lambda route: held.append(route))
    page = visit(first, "grid/", wait_until="commit")
    expect(page.locator("[name=flagged]")).to_be_attached()
    held[0].continue_()
    expect(page.locator("[name=flagged]")).to_be_focused()
    page.wait_for_load_state("networkidle")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No more “cat”")).to_be_visible()
    assert state_of(image) == "reviewed"


def test_crops_that_did_not_load_cannot_be_accepted(project, visit, first, context):
    image = make_image(project, marks=[box("cat")])
    context.route("**/crop/*", lambda route: route.abort())
    page = visit(first, "grid/")
    page.get_by_role("button", name="Accept all").click()
    expect(page.get_by_text("Some crops have not loaded")).to_be_visible()
    assert state_of(image) == "unreviewed"
