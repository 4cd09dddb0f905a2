"""Every page, in a project whose every name is markup."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from judging.label_schema import Definition
from judging.marks import Mark
from labeler.datasets.define_labels import define_label
from labeler.exchange.exports.write_exports import start_export
from labeler.review.models import Order
from labeler.review.queues import add_queue
from labeler.webhooks.change_webhooks import send_test
from tests.browser.editor import Editor
from tests.build import box, cat_and_dog, make_image, picture_bytes, run_jobs, run_plan, street_inventory

MARKUP = '"><i class=injected onmouseover=alert(1)>'


@pytest.fixture
def paths(transactional_db, project, first, second):
    project.name = project.guidelines = project.criteria = MARKUP
    project.save()
    marks = [box(MARKUP, tag=MARKUP, color=MARKUP, extra={MARKUP: MARKUP}, score=0.5), Mark(label=MARKUP)]
    disputed = make_image(project, f"{MARKUP}1.png", [*marks, *cat_and_dog()])
    queue = add_queue(project, MARKUP, {"label": MARKUP, "name": "1.png"}, Order.NAME, 2)
    first.review(queue, reject=[MARKUP], image={"decision": "reject", "comment": MARKUP})
    second.review(queue)
    make_image(project, f"{MARKUP}2.png", [*marks, *cat_and_dog()])
    inventory = street_inventory()
    inventory["objects"][0]["intrinsic_parts"] = [MARKUP]
    inventory["interactions"][0]["kind"] = MARKUP
    make_image(project, "z.png", inventory=inventory)
    job = start_export(project, first.user, "fx", marks="all", tags=[MARKUP])
    run_jobs()
    run_plan(project, judge={"route": "glare"}, on_reject={"action": "repair"})
    call = job.calls.create(subject=MARKUP, route=MARKUP, outcome="invalid", error=MARKUP, reply=MARKUP)
    disputed.takes.create(job=job, number=1, picture=disputed, verdict=disputed.verdicts.last())
    webhook = project.webhooks.create(url=MARKUP, events=["job.ended"], secret="whsec_AAAA", since=0)
    attributes = [{"name": "paint", "type": "choice", "options": [MARKUP]}]
    label = define_label(project, MARKUP, Definition(description=MARKUP, parent=f"{MARKUP}s", attributes=attributes))
    models = ["models/?pipeline", "models/routes/", "models/takes/"]
    models += [f"jobs/{call.job_id}/calls/", f"images/{disputed.pk}/takes/"]
    in_project = [
        *models,
        "",
        "images/",
        "grid/",
        "queues/",
        "labels/",
        f"labels/{label.pk}/",
        "labels/order/",
        "export/?label=cat",
        "guidelines/",
        "team/",
        "buckets/",
        "webhooks/",
        f"webhooks/{webhook.pk}/?delivery={send_test(webhook, first.user).pk}",
        "jobs/",
        f"jobs/{job.pk}/",
    ]
    return [
        "/",
        "/account/",
        "/sign-in/forgot/",
        "/absent/",
        *in_project,
        f"images/{disputed.pk}/history/",
        f"disputes/{disputed.pk}/",
    ]


def assert_sound_in_both_themes(page):
    assert_sound(page)
    page.emulate_media(color_scheme="dark")
    assert Axe().run(page, options={"runOnly": ["color-contrast"]}).response["violations"] == [], page.url
    page.emulate_media(color_scheme="light")


def assert_sound(page):
    """Markup stayed text, nothing overflows 1280x720, and axe-core finds nothing serious."""
    assert page.locator(".injected").count() == 0, page.url
    assert page.evaluate("document.documentElement.scrollWidth") <= 1280, page.url
    violations = Axe().run(page).response["violations"]
    serious = [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")]
    assert serious == [], page.url


def test_every_page_is_sound(paths, visit, owner, context):
    for path in paths:
        page = visit(owner, path)
        if path == "grid/":
            page.locator(".crop").first.wait_for()
        assert_sound_in_both_themes(page)
        page.close()
    page = visit(owner, "/")
    page.get_by_role("button", name="Sign out").click()
    assert_sound_in_both_themes(page)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_part_of_the_editor_is_sound(paths, visit, owner, theme):
    editor = Editor(visit(owner, "review/"))
    editor.page.emulate_media(color_scheme=theme)
    editor.shows(f"{MARKUP}2.png")
    editor.press("w", "a", "k", "k")
    for key in ("e", "?", "t"):
        editor.press(key)
        assert_sound(editor.page)
        editor.press("Escape")
    assert_sound(editor.page)
    editor.submit()
    editor.shows("z.png")
    for name in ("Object", "Scene", "Image", "Guide"):
        editor.tab(name)
        assert_sound(editor.page)
    editor.submit()
    expect(editor.page.get_by_text("Nothing left to review")).to_be_visible()
    assert_sound(editor.page)


def test_the_theme_switch_is_remembered(visit, viewer):
    page = visit(viewer, "")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_gallery_filters_while_you_type(paths, visit, viewer):
    page = visit(viewer, "images/")
    page.get_by_label("Name contains").press_sequentially("z.p")
    expect(page.locator(".tile .name")).to_have_text(["z.png"])
    assert "name=z.p" in page.url


def test_a_folder_dropped_on_the_page_is_imported_with_its_paths(project, visit, lead, tmp_path):
    for name in ("a/1.png", "b/1.png"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(picture_bytes())
    page = visit(lead, "")
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": data})
    page.wait_for_url("**/jobs/*/")
    run_jobs()
    assert sorted(project.images.values_list("name", flat=True)) == ["a/1.png", "b/1.png"]
