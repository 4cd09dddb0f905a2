import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.editor import Editor
from tests.servers import CHROMIUM_FLAGS, find_chromium, missing

expect.set_options(timeout=15_000)


@pytest.fixture(scope="package")
def browser():
    chromium = find_chromium()
    if chromium is None:
        missing("browser tests need Chromium: `apt install chromium`, or set TRUEMARK_CHROMIUM to Chrome's path")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")  # Playwright keeps an event loop in this thread
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture
def context(browser):
    """Fails the test on any script error, and on anything that the Content-Security-Policy blocked."""
    problems = []
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.on("weberror", lambda error: problems.append(error.error.stack))
    context.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
    yield context
    context.close()
    assert problems == []


@pytest.fixture
def visit(live_server, transactional_db, context):
    def visit(person, path, **options):
        cookie = person.client.cookies["truemark_session"]
        context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
        page = context.new_page()
        page.goto(live_server.url + (path if path.startswith("/") else f"/projects/street/{path}"), **options)
        return page

    yield visit
    for page in context.pages:  # before the database is emptied under their requests
        page.goto("about:blank")
    context.request.get(f"{live_server.url}/healthz")


@pytest.fixture
def edit(visit, first):
    return lambda path="review/", person=first: Editor(visit(person, path))
