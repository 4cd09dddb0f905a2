"""Confirming an address and resetting a password, through a real mail server on loopback."""

import email
import email.policy
import queue
import re

import pytest
from aiosmtpd.controller import Controller
from django.test import Client

from labeler.accounts.models import User
from tests.servers import free_port

PASSWORD = "a long and unusual phrase"


class Inbox(queue.Queue):
    async def handle_DATA(self, server, session, envelope):
        self.put((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"

    def link_for(self, address):
        recipients, message = self.get(timeout=30)
        assert recipients == [address]
        return re.search(r"https://truemark\.example\.com(/\S+)", message.get_content())[1]


@pytest.fixture
def inbox(settings):
    settings.SENDS_MAIL, settings.SITE_URL = True, "https://truemark.example.com"
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    server = Controller(Inbox(), "127.0.0.1", settings.EMAIL_PORT)
    server.start()
    yield server.handler
    server.stop()


def test_an_address_counts_once_its_owner_has_opened_the_link(first, second, inbox):
    first.client.post("/account/email/", {"email": "first@example.com"})
    link = inbox.link_for("first@example.com")
    assert "another account" in second.client.get(link, follow=True).text
    assert not User.objects.exclude(email="").exists()
    first.client.get(link)
    assert User.objects.get(email="first@example.com") == first.user


def test_a_mail_server_that_is_down_is_said_to_be(first, inbox, settings):
    settings.EMAIL_PORT = free_port()
    assert "did not take the mail" in first.client.post("/account/email/", {"email": "a@example.com"}, follow=True).text


def test_a_reset_link_sets_a_password_once_and_ends_other_sessions(first, inbox, client):
    User.objects.filter(pk=first.user.pk).update(email="first@example.com")
    asked = [
        client.post("/sign-in/forgot/", {"name": name}, follow=True) for name in ("FIRST@example.com", "first", "x")
    ]
    assert all("a link is on its way" in page.text for page in asked)
    link = inbox.link_for("first@example.com")
    Client().get(link, follow=True)  # a mail scanner
    client.post(client.get(link)["Location"], {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert User.objects.get(pk=first.user.pk).check_password(PASSWORD)
    assert (client.get("/").status_code, first.client.get("/").status_code) == (200, 302)
    assert "no longer works" in Client().get(link, follow=True).text
    assert inbox.empty(), "asking again at once sends no second mail"


@pytest.mark.parametrize("cause", ["deactivated", "passwords off", "made by the provider"])
def test_no_reset_is_sent_to_someone_who_may_have_no_password(db, inbox, client, settings, cause):
    user = User.objects.create_user("someone", "someone@example.com", is_active=cause != "deactivated")
    settings.OIDC_ISSUER, settings.TAKES_PASSWORDS = "http://127.0.0.1:1", cause != "passwords off"
    if cause == "made by the provider":
        user.identities.create(issuer=settings.OIDC_ISSUER, subject="1")
    client.post("/sign-in/forgot/", {"name": "someone"})
    assert User.objects.get().last_mailed is None
