"""Signing in through a real OpenID Connect provider, and forms as people really send them."""

import json
from pathlib import Path

import pytest
from django.contrib.sessions.models import Session
from django.urls import reverse
from playwright.sync_api import expect

from labeler.accounts.models import User
from labeler.clips.models import CatalogueObject
from labeler.gallery.job_kinds import BULK
from labeler.jobs.control import start_job
from labeler.jobs.models import Item
from labeler.projects.models import Role
from labeler.projects.team import add_invitation
from labeler.teams.deactivate_people import set_active
from tests.build import cat_and_dog, make_image
from tests.servers import free_port, is_listening, missing, process, program, wait_for

PROVIDER = Path(__file__).parents[1] / "oidc"
PASSWORD = "a long and unusual phrase"
PEOPLE = {
    "1": {"preferred_username": "lead", "email": "lead@example.com", "email_verified": True, "groups": ["labelers"]},
    "2": {"email": "outsider@example.org", "email_verified": True},
    "3": {"email": "unverified@example.com", "email_verified": False},
    "4": {"email": "viewer@example.com", "email_verified": True},
}


@pytest.fixture
def provider(live_server, settings, tmp_path, monkeypatch):
    if not (PROVIDER / "node_modules").is_dir():
        missing("this test needs `npm install --prefix tests/oidc --no-package-lock`")
    monkeypatch.setenv("no_proxy", "*")
    port, people = free_port(), tmp_path / "people.json"
    people.write_text(json.dumps(PEOPLE))
    settings.OIDC_ISSUER, settings.OIDC_NAME = f"http://127.0.0.1:{port}", "Example ID"
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "truemark", "for-truemark"
    settings.OIDC_DOMAINS, settings.OIDC_ROLES = ["example.com"], {"labelers": {"street": "reviewer"}}
    callback = f"{live_server.url}/sign-in/sso/callback/"
    with process([program("node", "Node.js"), PROVIDER / "provider.js", str(port), callback, people]):
        wait_for(lambda: is_listening(port))
        yield


def test_single_sign_on(provider, live_server, visit, project, lead, viewer):
    def at_the_provider(button, subject):
        page.get_by_role("link", name=button).click()
        page.get_by_label("Subject").fill(subject)
        page.get_by_role("button", name="Continue").click()

    def sign_in(subject):
        page.context.clear_cookies()
        page.goto(f"{live_server.url}/projects/street/team/")
        at_the_provider("Sign in with Example ID", subject)

    page, callbacks = visit(viewer, "/account/"), []
    page.on("request", lambda request: "/sso/callback/?" in request.url and callbacks.append(request.url))
    at_the_provider("Connect Example ID", "4")
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_text("You can now sign in with Example ID")).to_be_visible()
    sign_in("4")
    expect(page.locator("a.account")).to_have_text("viewer")

    for subject, cause in (("2", "yours is outsider@example.org"), ("3", "has verified none")):
        sign_in(subject)
        expect(page.locator(".notice.error")).to_contain_text(cause)
    page.goto(callbacks[1])  # one that worked, sent again from another session
    expect(page.locator(".notice.error")).to_contain_text("was used")
    assert User.objects.count() == 2

    sign_in("1")
    expect(page.get_by_role("heading", name="Team")).to_be_visible()
    expect(page.locator("a.account")).to_have_text("lead-2")
    assert project.memberships.get(user__username="lead-2").role == "reviewer"

    set_active(User.objects.get(username="lead-2"), False)
    page.reload()
    page.get_by_role("link", name="Sign in with Example ID").click()  # the provider still knows them
    expect(page.locator(".notice.error")).to_contain_text("deactivated")


def test_forms_are_sent_once_and_keep_what_was_typed(live_server, visit, project, owner):
    make_image(project, marks=cat_and_dog())
    page, posts = visit(owner, "/"), []
    page.context.clear_cookies()
    page.goto(f"{live_server.url}/join/{add_invitation(project, Role.OWNER, owner.user)}/")
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    page.get_by_label("Username").fill("newcomer")
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Make an account and join").evaluate(
        "button => { button.click(); return new Promise(done => setTimeout(() => done(button.click()), 5)) }"
    )
    page.wait_for_url("**/projects/street/")
    assert len(posts) == 1

    page.goto(f"{live_server.url}/projects/street/guidelines/")
    page.get_by_label("Guidelines").fill("Box every cat.")
    Session.objects.all().delete()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("that form was not sent")).to_be_visible()
    page.get_by_label("Username").fill("newcomer")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_label("Guidelines")).to_have_value("Box every cat.")

    page.goto(f"{live_server.url}/projects/street/images/")
    page.locator(".tile input").check()
    page.get_by_role("button", name="Act on many").click()
    page.locator("#act select").select_option(label="Send back for rework")
    page.locator("#act .primary").click()
    expect(page.locator(".notice.error")).to_be_visible()
    expect(page.locator(".tile input")).to_be_checked()


def test_at_phone_width_a_failed_items_cause_and_the_catalogues_headers_can_be_read(live_server, visit, project, lead):
    failed = Item(name="a_long_name_from_a_camera_" * 3, state="failed", outcome="the image is damaged")
    page = visit(lead, f"jobs/{start_job(project, BULK, 'Some work', [failed], None).pk}/")
    page.set_viewport_size({"width": 375, "height": 800})
    expect(page.get_by_text("the image is damaged")).to_be_in_viewport(ratio=1)
    CatalogueObject.objects.create(project=project, source_id="1", name="hammer")
    page.goto(live_server.url + reverse("catalogue", args=[project.slug]))
    assert page.locator("th").evaluate_all("all => all.map(th => th.scrollWidth <= th.clientWidth)") == [True] * 6
    assert page.evaluate("document.documentElement.scrollWidth") == 375
