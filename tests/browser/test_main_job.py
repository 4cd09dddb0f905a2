"""The whole product as installed: a real server, worker, model and browser."""

import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.editor import Editor
from tests.build import demo_path
from tests.servers import Install

MODEL_MS = 180_000


def download(page, format):
    page.get_by_role("link", name="Overview", exact=True).click()
    page.get_by_label("Format").select_option(format)
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as started:
        page.get_by_role("link", name="Download").click()
    return zipfile.ZipFile(started.value.path())


def test_a_photo_goes_in_and_reviewed_json_and_masks_come_out(context, detector, tmp_path):
    with Install(tmp_path).migrated().up() as link:
        page = context.new_page()
        page.goto(link)
        page.get_by_label("Name of a new project").fill("Kitchen")
        page.get_by_role("button", name="Create").click()
        page.locator("[type=file]").set_input_files(demo_path("coffee"))
        page.get_by_role("link", name="Continue").click()
        page.get_by_role("button", name="Mark 1 with the model").click()
        page.get_by_role("link", name="Start reviewing").click()
        expect(page.locator("review-editor")).to_have_attribute("data-state", "open", timeout=MODEL_MS)

        editor = Editor(page)
        found = editor.rows.locator(".name").all_inner_texts()
        assert {"cup", "spoon"} <= set(found)
        for row, label in zip(editor.rows.all(), found, strict=True):
            if label != "cup":
                row.locator(".pick").click()
                editor.press("x")
        editor.rows.filter(has_text="cup").locator(".pick").click()
        for handle, place in ((0, (0.25, 0.1)), (2, (0.75, 0.8))):
            page.locator(".stage .handle").nth(handle).hover(force=True)
            page.mouse.down()
            page.mouse.move(*editor.at(*place), steps=3)
            page.mouse.up()
        editor.press("e")
        editor.label("espresso cup")
        editor.submit()

        [mark] = json.loads(download(page, "fx").read("coffee.png.annotations.json"))["annotations"]
        assert (mark["label"], mark["box"]) == ("espresso cup", pytest.approx([0.25, 0.1, 0.75, 0.8], abs=0.003))
        mask = Image.open(io.BytesIO(download(page, "edit-masks").read("coffee.png.png")))
        rows, columns = np.nonzero(np.asarray(mask.getchannel("A")) == 0)
        edges = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        assert (mask.size, edges) == ((600, 400), pytest.approx(np.multiply(mark["box"], [600, 400] * 2), abs=0.7))
        assert len(rows) == (edges[2] - edges[0]) * (edges[3] - edges[1])


def test_the_demo_learns_its_boards_and_marks_its_photos_while_you_watch(context, detector, tmp_path):
    with Install(tmp_path).migrated().up("--demo") as link:
        page = context.new_page()
        page.goto(link)
        expect(page.get_by_role("heading", name="8 of 48 images reviewed")).to_be_visible()
        expect(page.get_by_text("A model is training")).to_be_visible(timeout=MODEL_MS)
        page.goto(page.url.replace("demo-boards", "demo"))
        expect(page.locator(".tile .badge")).to_have_text(["To review"] * 6, timeout=MODEL_MS)
        assert page.locator(".tile path").count() > 10
