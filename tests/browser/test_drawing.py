"""Whole jobs of drawing. The rules of each tool are tested without a browser, in `tests/js`."""

import json
from random import Random

import numpy as np
import pytest
from playwright.sync_api import expect
from pycocotools import mask as coco_mask

from judging.marks import Mark
from tests.browser.editor import Editor
from tests.build import box, cat_and_dog, export, exported_labels, exported_marks, make_image, state_of

COUNT_INPUTS = """() => {
  window.inputs = 0;
  for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => inputs++, true);
}"""
STORE = "document.querySelector('review-editor').editor.store"
KEPT = f"{STORE}.work.marks.filter((mark) => mark.verdict?.decision !== 'reject')"
# Each mark that is not drawn as rejected, to the bounds of the area that it is drawn with, in the image's pixels.
SHOWN = """() => Object.fromEntries([...document.querySelectorAll(".stage [data-key]:not(.rejected)")].map((node) => {
  const picture = document.querySelector(".stage img").getBoundingClientRect();
  const scale = picture.width / 800;
  const mask = node.querySelector(".mask");
  const isFrame = mask && !node.matches(".polygon");
  const { x, y, width, height } = (isFrame ? mask : node.querySelector(".outline")).getBBox();
  const [x0, y0, x1, y1] = [x, y, x + width, y + height].map((side) => side / (isFrame ? 1 : scale));
  return [node.dataset.key, [Math.max(0, x0), Math.max(0, y0), Math.min(800, x1), Math.min(500, y1)]];
}))"""


def test_twenty_boxes_of_two_labels_take_at_most_24_inputs(project, edit):
    make_image(project, "a.png", [])
    make_image(project, "b.png", cat_and_dog())
    editor = edit()
    editor.page.evaluate(COUNT_INPUTS)
    # Each box starts on its neighbour's corner or side.
    boxes = [(0.1 + x * 0.16, 0.1 + y * 0.2, 0.26 + x * 0.16, 0.3 + y * 0.2) for y in range(4) for x in range(5)]
    editor.press("b")
    for number, corners in enumerate(boxes):
        if number % 10 == 0:
            editor.press(str(number // 10 + 1))
        editor.drag(corners[:2], corners[2:], steps=1)
    editor.press("Enter")
    editor.shows("b.png")
    assert editor.page.evaluate("inputs") <= 24
    editor.wait_until_saved()
    assert exported_labels(project) == ["cat"] * 10 + ["dog"] * 10
    assert [mark["box"] for mark in exported_marks(project)] == pytest.approx(np.array(boxes), abs=0.003)

    editor.drag((0.1, 0.7), (0.2, 0.9))
    editor.submit()
    assert exported_labels(project, "b.png") == ["cat", "dog", "dog"]


def test_any_label_can_be_typed_and_a_mark_with_none_is_pointed_out(project, edit):
    image = make_image(project, marks=[box("carton")])
    editor = edit()
    editor.press("b")
    editor.drag((0.6, 0.1), (0.7, 0.2))
    editor.press("Escape", "Enter")
    expect(editor.page.locator(".tip")).to_contain_text("1 mark with no label")
    assert state_of(image) == "unreviewed"
    editor.press("e")
    editor.label("3d printer")
    editor.drag((0.6, 0.3), (0.7, 0.4))
    editor.label("1 euro coin")
    editor.press("0")
    editor.page.keyboard.type("car")
    editor.press("Shift+Enter")
    editor.drag((0.6, 0.5), (0.7, 0.6))
    editor.submit()
    assert exported_labels(project) == ["carton", "3d printer", "1 euro coin", "car"]


def test_a_selection_is_copied_to_the_next_image_and_the_view_changes_no_mark(project, edit):
    make_image(project, "a.png", [*cat_and_dog(), box("cat", (0.05, 0.7, 0.2, 0.9))])
    make_image(project, "b.png", [])
    editor = edit()
    page, picture = editor.page, editor.page.locator(".stage img")
    page.get_by_role("button", name="cat 2 · 2 undecided").click()
    editor.press("Control+c", "Shift+I", "ArrowRight", "Escape", "z", "j", "Enter")
    editor.shows("b.png")
    expect(picture).not_to_have_css("filter", "none")
    editor.press("Control+v", "Shift+ArrowRight", *"+++++")
    expect(picture).to_have_css("image-rendering", "pixelated")
    editor.submit()
    moved = np.add([(0.1, 0.2, 0.4, 0.6), (0.05, 0.7, 0.2, 0.9)], [10 / 800, 0] * 2)
    assert [mark["box"] for mark in exported_marks(project, "b.png")] == pytest.approx(moved)


def test_an_image_that_was_only_seen_close_up_is_shown_whole_before_it_is_submitted(project, edit, context):
    image = make_image(project, marks=[box("fly", (0.8, 0.1, 0.82, 0.13)), box("fly", (0.1, 0.8, 0.12, 0.83))])
    context.add_init_script("try { localStorage.setItem('truemark:follows', true) } catch {}")
    editor = edit()
    editor.press("a", "Enter")
    expect(editor.page.locator(".tip")).to_contain_text("Here is the whole image")
    expect(editor.page.locator(".spotlight")).to_have_css("opacity", "0")
    assert editor.picture["width"] < editor.page.locator(".stage").bounding_box()["width"]
    assert state_of(image) == "unreviewed"
    editor.submit()
    assert state_of(image) == "reviewed"


def test_proposals_are_kept_or_dropped_and_predictions_are_only_shown(project, edit, lead, context):
    image = make_image(project, marks=[box("cell", (0.1, 0.1, 0.2, 0.2))])
    lead.review()
    guess = {"author": "newer", "marks": [box("cell", score=0.7).model_dump(mode="json")]}
    assert lead.api(f"projects/street/images/{image.pk}/annotations/", **guess).status_code == 201
    proposals = [{"box": [x / 10, 0.5, x / 10 + 0.08, 0.6], "score": 1 - x / 10} for x in range(1, 6)]
    context.route("**/alike/", lambda route: route.fulfill(json={"proposals": proposals}))
    editor = edit(f"images/{image.pk}/")
    editor.press("Shift+P")
    expect(editor.page.locator(".stage .predicted")).to_have_text("cell 0.70")
    editor.press("j", "Shift+M")
    expect(editor.rows).to_have_count(6)
    editor.press("Control+z")
    expect(editor.rows).to_have_count(1)
    editor.press("Control+y", "a", "x", "j", "Shift+D", "Enter")
    editor.page.wait_for_url("**/images/")
    assert [mark["box"][0] for mark in exported_marks(project, everything=True)] == [0.1, 0.1, 0.3]
    assert not image.marks.filter(decision="reject").exists()


def test_thousands_of_marks_are_painted_and_can_be_picked(project, edit):
    cells = [(x / 40, y / 20, (x + 0.8) / 40, (y + 0.8) / 20) for y in range(20) for x in range(40)]
    make_image(project, marks=[box("cell", corners) for corners in cells])
    editor = edit()
    inside = """([x, y]) => {
      const canvas = document.querySelector("[data-part=crowd]");
      const { left, top } = canvas.getBoundingClientRect();
      return canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data[3];
    }"""
    last = (39.4 / 40, 19.4 / 20)
    assert editor.page.evaluate(inside, editor.at(*last)) == 0
    editor.click(last)
    expect(editor.page.locator(".mark-list [aria-current]")).to_be_in_viewport()
    assert editor.rows.count() < 100
    editor.press("a")
    assert editor.page.evaluate(inside, editor.at(*last)) > 0, "an accepted mark is tinted"


def shuffled_steps(editor, random):
    def place():
        return random.uniform(0.05, 0.95), random.uniform(0.05, 0.95)

    def on_focused():
        box = editor.page.evaluate(f"{STORE}.focused?.value.box ?? {STORE}.focused?.value.points[0]")
        return box[:2] if box else place()

    def draw(key, *gestures):
        editor.press(key, random.choice("12"))
        for gesture in gestures:
            gesture()

    def corners(count):
        x, y = random.uniform(0.2, 0.8), random.uniform(0.2, 0.8)
        around = [(-0.12, -0.05), (0.05, -0.15), (0.15, 0.1), (-0.05, 0.15)][:count]
        return lambda: editor.click(*[(x + dx, y + dy) for dx, dy in around])

    def stroke():
        x, y = on_focused()
        editor.drag((x, y), (x + 0.04, y + 0.06), steps=1)

    def reload():
        before = editor.page.evaluate(f"{KEPT}.map((mark) => mark.value)")
        editor.wait_until_saved()
        editor.page.evaluate("localStorage.clear()")  # so that it comes from the server
        editor.page.reload()
        assert Editor(editor.page).page.evaluate(f"{KEPT}.map((mark) => mark.value)") == before

    steps = {
        "box": lambda: draw("b", lambda: editor.drag(place(), place(), steps=1)),
        "extreme": lambda: draw("Shift+B", corners(4)),
        "rotated": lambda: draw("Shift+O", corners(3)),
        "polygon": lambda: draw("g", corners(4), lambda: editor.press("Enter")),
        "brush": lambda: draw("u", stroke),
        "brush on the next": lambda: (editor.press("j"), draw("u", stroke)),
        "erase": lambda: (editor.press("y"), stroke()),
        "reshape": lambda: (editor.press("v", "j"), stroke()),
        "move all": lambda: editor.press("v", "Control+a", "Shift+ArrowDown", "Escape"),
        "copy": lambda: editor.press("j", "Control+c", "Control+v"),
        "delete": lambda: editor.press("j", "Delete"),
        "undo": lambda: editor.press("Control+z", "Control+z", "Control+y"),
        "reload": reload,
    }
    return [steps[name] for name in random.sample(sorted(steps), len(steps))]


@pytest.mark.parametrize("seed", range(2))
def test_what_the_editor_shows_is_what_is_stored_and_exported(project, edit, seed):
    roof = Mark(shape="polygon", label="cat", points=[(0.6, 0.1), (0.9, 0.1), (0.75, 0.25)])
    image = make_image(project, marks=[roof, *cat_and_dog()])
    editor, random = edit(), Random(seed)
    for step in [*shuffled_steps(editor, random), *shuffled_steps(editor, random)]:
        step()
    kept, shown = editor.page.evaluate(KEPT), editor.page.evaluate(SHOWN)
    editor.submit()

    values = [Mark(**mark["value"]) for mark in kept]
    image.refresh_from_db()
    assert [row.to_mark() for row in image.annotation.mark_rows() if row.decision == "accept"] == values
    assert shown.keys() == {mark["key"] for mark in kept}
    [document] = (json.loads(data) for data in export(project, "coco").values() if b'"categories"' in data)
    names = {category["id"]: category["name"] for category in document["categories"]}
    for mark, entry in zip(kept, document["annotations"], strict=True):
        area = entry["segmentation"]
        if isinstance(area, dict) and isinstance(area["counts"], list):
            area = coco_mask.frPyObjects(area, 500, 800)
        elif area and isinstance(area, list):
            area = coco_mask.merge(coco_mask.frPyObjects(area, 500, 800))
        x, y, width, height = coco_mask.toBbox(area) if area else entry["bbox"]
        assert names[entry["category_id"]] == mark["value"]["label"]
        assert [x, y, x + width, y + height] == pytest.approx(shown[mark["key"]], abs=3)
