import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db import connection
from django.test import Client
from django.utils import timezone

from labeler.accounts.links import sign_in_path
from labeler.accounts.models import ApiToken, User
from labeler.accounts.users import operator

PASSWORD = "a long and unusual phrase"
NEWCOMER = {"username": "newcomer", "password1": PASSWORD, "password2": PASSWORD}


def is_signed_in(client):
    return client.get("/").status_code == 200


@pytest.fixture
def invitation(owner):
    return re.search(r"/join/[\w-]+/", owner.post("team/invite/", role="reviewer").text)[0]


def test_the_operator_has_no_password_and_is_never_someone_who_took_the_name(db):
    taken = User.objects.create_user("admin")
    assert operator() != taken
    assert not operator().has_usable_password()


def test_a_sign_in_link_works_once_and_leads_nowhere_else(db):
    link, clients = sign_in_path(operator()), [Client(), Client()]
    assert clients[0].get(link, {"next": "//example.org/"})["Location"] == "/"
    clients[1].get(link)
    assert [is_signed_in(client) for client in clients] == [True, False]


def test_a_link_lets_someone_replace_a_forgotten_password(db, client):
    page = client.get(sign_in_path(User.objects.create_user("someone", password="forgotten")), follow=True)
    assert ("Set a password" in page.text, page.request["PATH_INFO"]) == (True, "/account/")
    client.post("/account/", {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert User.objects.get().check_password(PASSWORD)
    assert "old_password" in client.get("/account/").text


def test_signing_in_is_paused_after_five_wrong_passwords(db, client):
    User.objects.create_user("someone", password=PASSWORD)
    for _ in range(5):
        client.post("/sign-in/", {"username": "someone", "password": "guess"})
    began = AccessAttempt.objects.get().attempt_time
    assert client.post("/sign-in/", {"username": "someone", "password": PASSWORD}).status_code == 429
    assert not is_signed_in(client)
    assert AccessAttempt.objects.get().attempt_time == began, "trying again does not start the pause over"


def test_an_invitation_admits_one_person_with_its_role(project, invitation, client):
    client.post(invitation, NEWCOMER)
    assert (is_signed_in(client), project.memberships.get(user__username="newcomer").role) == (True, "reviewer")
    assert Client().post(invitation, NEWCOMER | {"username": "another"}).status_code == 404


def test_an_expired_invitation_admits_nobody(project, invitation, client):
    project.invitations.update(expires=timezone.now() - timedelta(seconds=1))
    assert client.post(invitation, NEWCOMER).status_code == 404


def test_an_invitation_never_lowers_a_role(project, invitation, lead):
    lead.client.post(invitation)
    assert (project.memberships.get(user=lead.user).role, project.invitations.count()) == ("lead", 0)


def test_the_last_owner_cannot_leave(project, owner):
    assert "only owner" in owner.post(f"team/{owner.user.pk}/", remove="").text
    assert project.memberships.get().role == "owner"


def test_a_token_is_stored_hashed_and_stops_working_when_revoked(first):
    secret = first.client.post("/account/tokens/", {"name": "script"}, follow=True).context["secret"]
    script = Client(headers={"Authorization": f"Token {secret}"})
    assert secret not in str(ApiToken.objects.values().get())
    assert script.generic("POST", "/api/v1/projects/street/queue/next/").status_code == 204
    first.client.post(f"/account/tokens/{ApiToken.objects.get().pk}/revoke/")
    assert script.generic("POST", "/api/v1/projects/street/queue/next/").status_code == 401


def test_a_session_needs_its_csrf_token_in_the_api(first):
    first.client.handler.enforce_csrf_checks = True
    assert first.api("projects/street/queue/next/").status_code == 403


def test_pages_allow_no_inline_script_and_no_other_host(db, client):
    policy = client.get("/sign-in/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_only_the_operator_makes_a_sign_in_link_for_a_member(owner, first, client):
    page = f"team/{first.user.pk}/sign-in-link/"
    assert "/sign-in/" not in owner.post(page).text
    User.objects.filter(pk=owner.user.pk).update(is_superuser=True)
    client.get(owner.post(page).context["link"])
    assert client.get("/").context["user"] == first.user


def test_owners_are_told_whom_to_ask_about_a_forgotten_password(owner):
    assert f"whoever runs this server: {operator()}." in owner.get("team/").text


def test_joining_twice_at_once_makes_one_account_and_both_answers_lead_in(transactional_db, project, invitation):
    def join(_):
        answer = (client := Client()).post(invitation, NEWCOMER)
        result = answer.headers.get("Location"), is_signed_in(client)
        connection.close()
        return result

    with ThreadPoolExecutor(2) as pool:
        answers = [*pool.map(join, range(2)), *pool.map(join, [2])]
    assert answers == [("/projects/street/", True)] * 3
    assert Client().post(invitation, NEWCOMER | {"password1": "a guess"}).status_code == 404


def test_a_new_secret_is_shown_once_and_a_reload_makes_no_other(project, owner):
    page = owner.post("team/invite/", role="viewer")
    assert (page.request["PATH_INFO"], page.request["REQUEST_METHOD"]) == ("/projects/street/team/", "GET")
    assert ("/join/" in page.text, "/join/" in owner.get("team/").text) == (True, False)
    assert project.invitations.count() == 1
    assert "not a page" in owner.get("team/invite/").text


@pytest.mark.parametrize(
    ("referer", "back"),
    [("http://testserver/projects/street/team/?a=1", "/projects/street/team/%3Fa%3D1"), ("http://example.org/x", "/")],
)
def test_a_form_sent_after_the_session_ended_leads_back_to_its_own_page(project, client, referer, back):
    page = client.post("/projects/street/team/invite/", headers={"Referer": referer}, follow=True)
    assert page.redirect_chain == [(f"/sign-in/?next={back}", 302)]
    assert "that form was not sent" in page.text
