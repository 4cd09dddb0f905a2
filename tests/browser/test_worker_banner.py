import copy
from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from labeler.exchange.exports.write_exports import start_export
from labeler.operations.heartbeats import beat
from labeler.operations.models import Heartbeat
from tests.browser.test_every_page import assert_sound
from tests.build import cat_and_dog, demo_path, make_image


@pytest.fixture(autouse=True)
def worker_banner(settings):
    """The test settings leave it out."""
    templates = copy.deepcopy(settings.TEMPLATES)
    templates[0]["OPTIONS"]["context_processors"].append("labeler.operations.heartbeats.worker_context")
    settings.TEMPLATES = templates


def test_pages_say_when_no_worker_is_alive_or_none_for_the_work_that_waits(project, lead, client):
    assert "No worker is running, so" in lead.get("").text
    assert "No worker" not in client.get("/sign-in/").text
    beat(["files"])
    assert "No worker" not in lead.get("").text
    start_export(project, lead.user, "fx")
    assert "No worker is running in the exports lane" in lead.get("").text
    beat(["exports", "files"])
    assert "No worker" not in lead.get("").text
    Heartbeat.objects.update(seen=timezone.now() - timedelta(minutes=1))
    assert "No worker is running, so" in lead.get("").text


def test_the_banner_shows_until_a_worker_is_alive(project, lead, visit):
    make_image(project, "cat.png", cat_and_dog(), data=demo_path("chelsea").read_bytes())
    page = visit(lead, "")
    expect(page.locator("#notices")).to_contain_text("No worker is running")
    assert_sound(page)
    beat(["files"])
    page.reload()
    expect(page.locator("#notices")).not_to_contain_text("No worker")
