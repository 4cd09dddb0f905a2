"""A lead splits a batch, keeps it as a version, changes things, compares, and downloads the first again."""

import json
import zipfile

from playwright.sync_api import expect

from labeler.datasets.labels import label_named, rename_label
from tests.browser.test_every_page import MARKUP, assert_sound
from tests.build import box, cat_and_dog, make_image, picture_bytes, run_jobs


def act_on_ticked(page, action):
    page.get_by_role("button", name="Act on many…").click()
    page.get_by_label("Action", exact=True).select_option(label=action)


def make_version(page, name):
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_role("button", name="Make the version").dblclick()
    expect(page.get_by_text("It is being made")).to_be_visible()
    run_jobs()
    expect(page.get_by_role("link", name="Export this version")).to_be_visible()


def test_a_batch_is_found_sorted_and_split(visit, project, lead):
    for number, marks in enumerate([[box("cat")], cat_and_dog(), [], [box(MARKUP)]]):
        make_image(project, f"{number}.png", marks, data=picture_bytes(colour=(number, 0, 0)))
    page = visit(lead, "images/")
    page.get_by_text("More filters").click()
    page.get_by_label("Marks from").fill("1")
    page.get_by_label("Order", exact=True).first.select_option(label="Most marks first")
    expect(page.locator(".tile .name")).to_have_text(["1.png", "3.png", "0.png"])
    page.reload()
    expect(page.get_by_label("Marks from")).to_have_value("1")
    page.get_by_label("Label", exact=True).focus()
    expect(page.locator("#labels option")).to_have_count(3)

    page.get_by_label("Select 0.png").check()
    act_on_ticked(page, "Put in a split")
    expect(page.get_by_label("Comment")).to_be_hidden()
    page.get_by_role("radio", name="Val").check()
    page.get_by_role("button", name="On the ticked images").click()
    expect(page.get_by_role("heading", name="Put images in val")).to_be_visible()
    run_jobs()
    page.get_by_role("link", name="Back to the images").click()
    page.get_by_role("link", name="Count by label").click()
    assert_sound(page)
    page.get_by_role("row", name="cat").get_by_role("link").first.click()
    expect(page.locator(".tile .name")).to_have_text(["0.png"])
    expect(page.locator(".tile .split")).to_have_text("val")


def test_a_version_is_made_compared_and_exported_as_it_was(visit, project, lead):
    images = [make_image(project, f"{MARKUP}{number}.png", [*cat_and_dog(), box(MARKUP)]) for number in range(3)]
    lead.submit(lead.open(images[0]).json())
    item = lead.open(images[1]).json()
    lead.act(item, "submit", verdicts={item["marks"][0]["id"]: "accept"})
    page = visit(lead, "versions/")
    make_version(page, MARKUP)
    assert_sound(page)

    lead.submit(lead.open(images[0]).json(), reject=["dog"])
    lead.submit(lead.open(images[2]).json())
    rename_label(label_named(project.pk, "cat"), "kitten")
    page.get_by_role("link", name="Versions", exact=True).click()
    make_version(page, "v2")
    page.get_by_role("link", name="Changes since").click()
    expect(page.get_by_text("cat is now kitten")).to_be_visible()
    expect(page.locator(".pairs .tile")).to_have_count(2)
    page.get_by_role("link", name="Marks rejected or removed").click()
    expect(page.locator(".pairs .caption")).to_contain_text([f"{MARKUP}0.png"])
    assert_sound(page)

    page.get_by_role("link", name="Versions", exact=True).click()
    page.get_by_role("link", name=f"Export {MARKUP}").click()
    preview = page.locator("#preview")
    expect(page.get_by_role("radio")).to_have_count(4)
    expect(page.get_by_label("Marks", exact=True)).to_have_value("finished")
    expect(preview).to_contain_text("1 image with 3 marks")
    page.get_by_label("Marks", exact=True).select_option("accepted")
    expect(preview).to_contain_text("1 image is partly reviewed")
    page.get_by_role("button", name="Export", exact=True).click()
    expect(page.get_by_role("heading", name="Export COCO JSON of version")).to_be_visible()
    run_jobs()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    coco = json.loads(zipfile.ZipFile(download.value.path()).read("annotations.json"))
    assert ([one["name"] for one in coco["categories"]], len(coco["annotations"])) == (["cat", "dog", MARKUP], 4)
    assert project.versions.count() == 2
