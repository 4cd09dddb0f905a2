"""Deleting, restoring, erasing and undoing, and renaming and deleting a project."""

from playwright.sync_api import expect

from labeler.datasets.models import Image
from labeler.projects.models import Project
from tests.browser.test_every_page import MARKUP, assert_sound
from tests.build import cat_and_dog, fx_box, fx_file, import_files, make_image, picture_bytes, run_jobs, state_of


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_owner_deletes_images_restores_one_and_erases_another(visit, project, owner):
    for name, colour in ((f"{MARKUP}.png", "red"), ("b.png", "blue"), ("c.png", "green")):
        make_image(project, name, cat_and_dog(), data=picture_bytes(colour=colour))
    page = visit(owner, "images/")
    for name in (f"{MARKUP}.png", "b.png"):
        page.get_by_label(f"Select {name}").check()
    click(page, "Act on many…")
    page.get_by_label("Action").select_option("delete")
    page.get_by_role("button", name="On the ticked images").dblclick()
    expect(page.get_by_text("2 images moved to the bin")).to_be_visible()

    page.get_by_role("link", name="Open the bin").click()
    assert_sound(page)
    page.get_by_label("Select b.png").check()
    click(page, "Restore the ticked")
    expect(page.get_by_text("1 image restored")).to_be_visible()

    click(page, "Erase all 1…")
    page.wait_for_url("**/erase/?*")
    page.reload()
    expect(page.get_by_text("backups")).to_be_visible()
    assert_sound(page)
    click(page, "Erase for good")
    expect(page.get_by_role("heading", name="Erase 1 image")).to_contain_text("Waiting")
    run_jobs()
    expect(page.get_by_text("1 image erased")).to_be_visible()
    assert [image.is_erased for image in Image.with_deleted.order_by("pk")] == [True, False, False]

    page = visit(owner, f"images/{project.images.get(name='c.png').pk}/history/")
    click(page, "Delete")
    expect(page.get_by_text("c.png is in the bin")).to_be_visible()


def test_a_lead_undoes_an_import(visit, project, lead, tmp_path):
    image = make_image(project)
    import_files(project, tmp_path, {"a.png.annotations.json": fx_file(fx_box("typo")), "new.png": picture_bytes()})
    page = visit(lead, f"jobs/{project.jobs.get().pk}/")
    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "Undo")
    expect(page.get_by_role("heading", name="Undo “Import")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("1 image moved to the bin, 1 image put back as before")).to_be_visible()
    page.go_back()
    page.reload()
    expect(page.get_by_text("lead undid this job")).to_be_visible()
    assert (page.get_by_role("button", name="Undo").count(), state_of(image)) == (0, "unmarked")


def test_an_owner_renames_the_project_and_then_deletes_it(visit, project, owner):
    make_image(project)
    page = visit(owner, "settings/")
    page.get_by_label("Name", exact=True).fill("Main road")
    click(page, "Rename")
    expect(page.get_by_text("Its old addresses still work")).to_be_visible()

    page = visit(owner, "settings/")  # by the old address
    assert_sound(page)
    page.get_by_label("To confirm").fill("Main road")
    click(page, "Delete the project")
    expect(page.get_by_text("“Main road” is being deleted")).to_be_visible()
    run_jobs()
    assert not Project.objects.exists()
