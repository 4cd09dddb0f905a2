"""Search by likeness, and the health page."""

from playwright.sync_api import expect

from tests.browser.test_every_page import MARKUP, assert_sound
from tests.build import exported_labels, run_jobs
from tests.likeness.build import patches, see_colours
from tests.likeness.test_health import accept


def test_a_lead_prepares_the_search_and_relabels_what_looks_alike(transactional_db, project, visit, lead, monkeypatch):
    see_colours(monkeypatch)
    patches(project, f"a{MARKUP}", "red apple", "green pear", "green pear")
    patches(project, "b", "rose pear", "green pear", "red pear", "blue plum")
    page = visit(lead, "search/")
    page.get_by_role("button", name="Prepare the search").click()
    expect(page.get_by_text("The model is looking at what is new")).to_be_visible()
    run_jobs()
    expect(page.locator(".tile")).to_have_count(7)

    page.goto(page.url.replace("search/", "grid/?label=apple&order=oddest"))
    expect(page.locator(".crop input")).to_be_focused()
    page.keyboard.press("l")
    expect(page.get_by_role("button", name="Relabel")).to_be_disabled()
    page.locator(".tile label").nth(0).click()
    page.locator(".tile label").nth(1).click(modifiers=["Shift"])
    expect(page.get_by_text("2 selected.")).to_be_visible()
    assert_sound(page)
    page.get_by_role("button", name="Relabel").dblclick()
    expect(page.get_by_text("Relabelled 2 marks.")).to_be_visible()
    expect(page.locator(".tile .name")).to_contain_text(["apple", "apple"])
    assert exported_labels(project, "b") == ["apple", "apple"]

    page.get_by_role("link", name="Images like its image").click()
    page.get_by_label("All", exact=True).check()
    page.get_by_role("button", name="Accept undecided marks").click()
    page.wait_for_url("**/jobs/*/")
    run_jobs()
    assert exported_labels(project, "b") == ["apple", "pear", "apple", "plum"]


def test_a_figure_opens_its_images_and_an_audit_estimates_the_error(transactional_db, project, visit, lead):
    accept(patches(project, f"a{MARKUP}", "red apple", "green pear"), patches(project, "b", "green pear"))
    page = visit(lead, "health/")
    page.get_by_role("row", name="apple").get_by_role("link").click()
    expect(page.locator(".tile .name")).to_have_text([f"a{MARKUP}"])
    page.go_back()
    page.get_by_label("Marks to draw").fill("2")
    page.get_by_role("button", name="Start an audit").click()
    desk, shown = page.locator("audit-desk"), ""
    for key in "ax":
        expect(desk.locator("[data-part=close] svg")).to_be_visible()
        expect(desk).not_to_have_attribute("data-audit", shown)
        shown = desk.get_attribute("data-audit")
        page.keyboard.press(key)
    page.get_by_role("link", name="See the result").click()
    expect(page.get_by_text("A random audit of 2 of the 3 marks")).to_be_visible()
    expect(page.locator("#error .wrong a")).to_have_count(1)
    assert_sound(page)
