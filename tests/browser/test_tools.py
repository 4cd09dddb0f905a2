"""Each tool with real pointer events, on the whole image and zoomed in."""

import numpy as np
import pytest
from playwright.sync_api import expect

from judging.marks import Mark
from tests.build import box, exported_marks, make_image

TRIANGLE = [(0.4, 0.4), (0.6, 0.4), (0.5, 0.6)]
SQUARE = (0.4, 0.4, 0.6, 0.6)


@pytest.fixture(params=["fitted", "zoomed"])
def start(request, project, edit):
    def start(*marks):
        make_image(project, marks=list(marks))
        editor = edit()
        if request.param == "zoomed":
            editor.zoom_in((0.45, 0.55))
        return editor

    return start


def near(expected):
    return pytest.approx(np.array(expected), abs=0.003)


def stored(editor, project):
    editor.submit()
    return exported_marks(project)


def test_a_box_is_drawn_from_any_corner(project, start):
    editor = start()
    editor.press("b")
    editor.drag((0.6, 0.55), (0.4, 0.45))
    editor.label("cat")
    [mark] = stored(editor, project)
    assert (mark["label"], mark["box"]) == ("cat", near([0.4, 0.45, 0.6, 0.55]))


@pytest.mark.parametrize(
    ("grab", "drop", "expected"),
    [
        ((0.5, 0.5), (0.55, 0.48), (0.45, 0.38, 0.65, 0.58)),
        ((0.6, 0.6), (0.65, 0.7), (0.4, 0.4, 0.65, 0.7)),
        ((0.4, 0.45), (0.35, 0.5), (0.35, 0.4, 0.6, 0.6)),
        ((0.4, 0.4), (0.65, 0.45), (0.6, 0.45, 0.65, 0.6)),
    ],
    ids=["move", "corner", "side", "across"],
)
def test_a_box_is_moved_and_resized(project, start, grab, drop, expected):
    editor = start(box("cat", SQUARE))
    editor.drag(grab, drop)
    assert stored(editor, project)[0]["box"] == near(expected)


def test_a_point_is_placed_and_moved(project, start):
    editor = start()
    editor.press("o")
    editor.click((0.45, 0.5))
    editor.label("eye")
    editor.drag((0.45, 0.5), (0.55, 0.6))
    assert stored(editor, project)[0]["at"] == near([0.55, 0.6])


@pytest.mark.parametrize(("key", "last", "closed"), [("i", TRIANGLE[-1], None), ("g", TRIANGLE[0], True)])
def test_a_line_and_a_polygon_are_drawn(project, start, key, last, closed):
    editor = start()
    editor.press(key)
    editor.click(*TRIANGLE[:2], (0.62, 0.62))
    editor.press("Backspace")
    editor.click(TRIANGLE[2], last)
    editor.label("edge")
    [mark] = stored(editor, project)
    assert (mark["points"], mark.get("closed")) == (near(TRIANGLE), closed)


def test_vertices_are_added_moved_and_deleted(project, start):
    editor = start(Mark(shape="polygon", points=TRIANGLE))
    editor.drag((0.5, 0.4), (0.5, 0.35))
    editor.drag((0.5, 0.6), (0.52, 0.65))
    editor.click((0.4, 0.4))
    editor.press("Delete")
    editor.click((0.6, 0.4))
    editor.press("Delete")
    expect(editor.page.get_by_text("needs at least 3 points")).to_be_visible()
    assert stored(editor, project)[0]["points"] == near([(0.5, 0.35), (0.6, 0.4), (0.52, 0.65)])


def test_a_small_mark_inside_a_large_one_can_be_picked(start):
    editor = start(box("table", (0.1, 0.1, 0.9, 0.9)), box("cup", SQUARE))
    editor.click((0.5, 0.5))
    expect(editor.focused).to_have_text("cup")


def test_panning_and_a_cancelled_drag_change_no_mark(project, start):
    editor = start(box("cat", SQUARE))
    before = editor.picture
    editor.page.keyboard.down("Space")
    editor.drag((0.5, 0.5), (0.45, 0.5))
    editor.page.keyboard.up("Space")
    assert editor.picture["x"] == pytest.approx(before["x"] - 0.05 * before["width"], abs=1)
    editor.page.mouse.down()
    editor.page.mouse.move(*editor.at(0.6, 0.6), steps=3)
    editor.press("Escape")
    editor.page.mouse.up()
    assert stored(editor, project)[0]["box"] == list(SQUARE)


def test_a_box_stops_at_the_images_edge_and_keeps_its_size(project, edit):
    make_image(project, marks=[box("cat", SQUARE)])
    editor = edit()
    editor.drag((0.5, 0.5), (1.2, 0.5))
    assert stored(editor, project)[0]["box"] == near([0.8, 0.4, 1, 0.6])
