from playwright.sync_api import expect

from tests.browser.test_every_page import assert_sound


def test_the_docs_page_tries_a_request_and_loads_nothing_from_another_host(visit, context, live_server, project, owner):
    asked = []
    context.on("request", lambda request: asked.append(request.url))
    page = visit(owner, "/api/v1/docs/")
    labels = page.locator("#operations-tag-labels")
    labels.wait_for()
    assert_sound(page)
    labels.click()
    page.get_by_text("Add a label", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_placeholder("project").fill("street")
    page.locator(".body-param__text").fill('{"name": "kite"}')
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("aliases")
    assert project.label_set.get().name == "kite"
    assert [url for url in asked if not url.startswith(live_server.url)] == []
