"""Tokens with limits, and people who are deactivated."""

import json
import re
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from django.test import Client
from django.utils import timezone

from labeler.accounts.links import sign_in_path
from labeler.accounts.models import ApiToken
from labeler.accounts.tokens import issue_token
from labeler.accounts.users import operator
from labeler.projects.find_projects import start_project
from labeler.projects.models import Role
from labeler.projects.team import add_invitation
from tests.access.test_every_url import BODIES, CASES, PATHS, furnish
from tests.build import cat_and_dog, make_image


def script(secret):
    return Client(headers={"Authorization": f"Token {secret}"})


def admitted(secret, values):
    """Every operation of the API that lets this token past its limits."""
    names = set()
    for needs, name, method in CASES:
        if name.startswith("api-") and needs != "anyone":
            url = re.sub(r"<\w+:(\w+)>", lambda match: str(values[match[1]]), PATHS[name])
            with transaction.atomic():
                answer = script(secret).generic(method, url, json.dumps(BODIES.get(name, {})), "application/json")
                transaction.set_rollback(True)
            if answer.status_code != 403 or "This token" not in answer.json()["error"]["message"]:
                names.add((name, method))
    return names


def test_a_tokens_limits_hold_at_every_endpoint(project, owner):
    owner.user.is_superuser = True
    owner.user.save()
    values, other = furnish(project, owner.user), start_project("Other", owner.user)
    reading = admitted(issue_token(owner.user, "reads", is_read_only=True), values)
    assert {name for name, method in reading if method != "GET"} == {"api-export", "api-estimate"}
    assert ("api-marks", "GET") in reading
    elsewhere = issue_token(owner.user, "elsewhere", project_id=other.pk)
    assert admitted(elsewhere, values) == {("api-me", "GET"), ("api-projects", "GET")}
    assert [one["slug"] for one in script(elsewhere).get("/api/v1/projects/").json()["results"]] == ["other"]
    assert script(elsewhere).post("/api/v1/projects/other/queue/next/", {}, "application/json").status_code == 204


@pytest.mark.parametrize("way", ["page", "command"])
def test_a_token_is_made_with_its_limits_and_expires(project, first, way, capsys):
    if way == "page":
        form = {"name": "script", "days": 7, "project": project.pk, "is_read_only": "1"}
        secret = first.client.post("/account/tokens/", form, follow=True).context["secret"]
    else:
        flags = "--project street --token --token-days 7 --token-project-only --token-read-only"
        call_command("user", "add", "first", *flags.split())
        secret = capsys.readouterr().out.split()[-1]
    limits = script(secret).get("/api/v1/me/").json()["token"]
    assert (limits["project"], limits["is_read_only"]) == ("street", True)
    assert timedelta(days=6.9) < ApiToken.objects.get().expires - timezone.now() <= timedelta(days=7)
    ApiToken.objects.update(expires=timezone.now())
    answer = script(secret).get("/api/v1/me/")
    assert (answer.status_code, "expired" in answer.json()["error"]["message"]) == (401, True)


@pytest.mark.parametrize("way", ["page", "api", "command"])
def test_deactivating_ends_everything_and_none_of_it_comes_back(project, first, second, client, way):
    client.force_login(operator(), "django.contrib.auth.backends.ModelBackend")

    def do(action):
        if way == "page":
            client.post(f"/people/{first.user.pk}/", {"action": action})
        elif way == "api":
            client.patch(f"/api/v1/people/{first.user.pk}/", {"is_active": action == "activate"}, "application/json")
        else:
            call_command("user", action, "first")
        first.user.refresh_from_db()
        return first.user.is_active

    make_image(project, marks=cat_and_dog())
    first.user.refresh_from_db()
    token, link = script(issue_token(first.user, "script")), sign_in_path(first.user)
    add_invitation(project, Role.VIEWER, first.user)
    assert (bool(first.next()), second.next()) == (True, None)
    assert not do("deactivate")
    assert second.next(), "the image is free at once"
    assert do("activate")
    assert (first.client.get("/").status_code, token.get("/api/v1/me/").status_code) == (302, 401)
    assert (Client().get(link)["Location"], project.invitations.count()) == ("/sign-in/", 0)
    assert project.memberships.get(user=first.user).role == "reviewer"


def test_the_only_operator_cannot_be_deactivated(db):
    with pytest.raises(CommandError, match="only operator"):
        call_command("user", "deactivate", operator().username)
