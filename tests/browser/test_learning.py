"""The whole loop, with the real model: say what to find, draw a few, let it learn, and correct the rest."""

import threading
import time

import pytest
from django.db import connection
from playwright.sync_api import expect

from judging.geometry import iou
from labeler.learning.keep_learning import train_where_due
from tests.browser.editor import Editor
from tests.build import run_jobs
from tests.learning.build import DEFECTS, add_boards, board, make_brief
from tests.learning.conftest import backbone  # noqa: F401

MODEL_MS = 240_000


@pytest.fixture
def worker(transactional_db, backbone):  # noqa: F811
    stopped = threading.Event()

    def work():
        while not stopped.is_set():
            train_where_due()
            run_jobs()
            time.sleep(0.2)
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    stopped.set()
    thread.join()


def truth_of(name):
    return board(int(name.removesuffix(".png")))[1]


def test_a_team_draws_five_images_and_the_model_marks_the_rest(project, lead, visit, worker, monkeypatch):
    make_brief(monkeypatch)
    add_boards(project, range(12))
    page = visit(lead, "")
    page.get_by_label("What you are looking for").fill(", ".join(DEFECTS))
    page.get_by_role("button", name="Begin").click()
    expect(page.get_by_role("heading", name="Draw 5 images")).to_be_visible()
    page.get_by_role("link", name="Start reviewing").click()
    editor, name = Editor(page), page.locator("[data-part=name]")
    for turn in range(5):
        editor.settle()
        shown = name.inner_text()
        editor.press(*["b"] * (turn == 0))
        for number, mark in enumerate(truth_of(shown)):
            editor.press(str(DEFECTS.index(mark.label) + 1))
            editor.drag(mark.box[:2], mark.box[2:], steps=1)
            if (turn, number) == (0, 0):
                editor.press("Shift+M")
                expect(page.get_by_text("likest first")).to_be_visible(timeout=MODEL_MS)
                editor.press("Control+z")
        editor.submit()
        expect(name).not_to_have_text(shown)
        drawn = project.images.get(name=shown).marks.filter(decision="accept")
        assert sorted(mark.label.name for mark in drawn) == sorted(mark.label for mark in truth_of(shown))
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_text("model 1 is in use")).to_be_visible(timeout=MODEL_MS)
    expect(page.locator("li.job", has_text="Mark with model 1")).to_contain_text("Done", timeout=MODEL_MS)

    marked = project.images.filter(annotation__author="learned-1")
    truths = [(image, true) for image in marked for true in truth_of(image.name)]
    found = [any(iou(true.box, mark.geometry) >= 0.5 for mark in image.marks.all()) for image, true in truths]
    assert sum(found) > len(found) / 3, "after a fraction of a training"
    page.get_by_role("link", name="Start reviewing").click()
    Editor(page).submit()
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("heading", name="6 of 12 images reviewed")).to_be_visible()
    expect(page.get_by_role("group", name="Corrections an image")).to_be_visible()
