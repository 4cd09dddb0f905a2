import io
import threading

import numpy as np
import pytest
from django.db import connection
from django.db.models import Q
from PIL import Image
from playwright.sync_api import expect

from judging.rle import PixelMask
from labeler.jobs.loops import keep_running
from tests.build import box, cat_and_dog, encoded, export, exported_marks, make_image


def marked(project):
    return np.asarray(Image.open(io.BytesIO(export(project, "edit-masks")["a.png.png"])).getchannel("A")) == 0


@pytest.fixture
def worker(transactional_db, segmenter):
    stopped = threading.Event()

    def work():
        keep_running([Q()], lambda: not stopped.is_set())
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    stopped.set()
    thread.join()


@pytest.mark.parametrize("zoomed", [False, True])
def test_the_brush_and_the_eraser_change_only_the_pixels_under_them(project, edit, zoomed):
    before = np.random.default_rng(0).random((500, 800)) < 0.02
    before[200:300, 320:480] = before[-1, -1] = before[0, 0] = True
    make_image(project, marks=[box("cat", (0, 0, 1, 1), mask=PixelMask.from_array(before))])
    editor = edit()
    if zoomed:
        editor.zoom_in((0.5, 0.5))
    editor.press("u")
    editor.drag((0.45, 0.35), (0.55, 0.35))
    editor.press("y")
    editor.click((0.5, 0.5))
    editor.submit()
    after = marked(project)
    assert (after[175, 360:440].all(), after[247:253, 397:403].any()) == (True, False)
    for array in (before, after):
        array[155:195, 340:460] = array[230:270, 380:420] = False
    assert np.array_equal(after, before)


def test_painting_with_nothing_in_focus_makes_a_mark_that_fits_its_mask(project, edit):
    make_image(project, marks=[])
    editor = edit()
    editor.press("u")
    editor.drag((0.3, 0.3), (0.5, 0.6))
    editor.label("crack")
    editor.submit()
    [mark] = exported_marks(project)
    assert mark["box"] == pytest.approx(PixelMask(**mark["mask"]).bounds)


def test_a_click_that_is_answered_late_holds_up_the_submission_and_reaches_its_own_mark(project, edit, context):
    make_image(project, marks=cat_and_dog())
    region = np.zeros((500, 800), bool)
    region[150:200, 200:300] = True
    clicks = []
    context.route("**/segment/", lambda route: clicks.append(route))
    editor = edit()
    editor.press("r")
    editor.click((0.3, 0.35))
    editor.press("j")
    editor.submit()
    expect(editor.page.get_by_text("has not answered your last click")).to_be_visible()
    while len(clicks) < 2:  # the tool also asks once when it is chosen
        editor.page.wait_for_timeout(10)
    for route in clicks:
        route.fulfill(json={"waiting": False, "mask": PixelMask.from_array(region).model_dump()})
    expect(editor.page.locator(".stage .mask")).to_have_count(1)
    editor.submit()
    assert [(mark["label"], "mask" in mark) for mark in exported_marks(project)] == [("cat", True), ("dog", False)]


def test_clicks_add_and_remove_regions_with_the_real_model(project, edit, worker):
    picture = Image.new("RGB", (800, 500), "lightgray")
    picture.paste("red", (200, 150, 400, 350))
    picture.paste("blue", (400, 150, 600, 350))
    picture.paste("green", (640, 40, 720, 120))
    make_image(project, marks=[], data=encoded(picture))
    editor = edit()
    mask = editor.page.locator(".stage .focused .mask")

    def click_and_wait(place):
        before = mask.get_attribute("d")
        editor.click(place)
        expect(mask).not_to_have_attribute("d", before)

    editor.press("r")
    editor.click((0.37, 0.5))
    expect(editor.page.get_by_role("combobox", name="Label", exact=True)).to_be_visible(timeout=120_000)
    editor.label("flag")
    click_and_wait((0.63, 0.5))
    both = mask.get_attribute("d")
    editor.page.keyboard.down("Shift")
    click_and_wait((0.3, 0.5))
    editor.page.keyboard.up("Shift")
    editor.press("Shift+C", "1")
    editor.click((0.85, 0.15))
    expect(editor.rows).to_have_count(2)
    editor.submit()
    result = marked(project)
    assert exported_marks(project)[1]["box"] == pytest.approx([0.8, 0.08, 0.9, 0.24], abs=0.01)
    assert "M500 " in both
    assert (result[250, 240], result[250, 500], result[50, 50]) == (False, True, False)
    assert project.jobs.count() == 0, "a click leaves no job behind"
