"""Walks every URL as every role. A new URL fails here until it has a rule."""

import importlib
import json
import re
import uuid
from pathlib import Path

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from labeler.accounts.links import sign_in_path
from labeler.accounts.models import User
from labeler.accounts.tokens import issue_token
from labeler.datasets.models import Label
from labeler.exchange.exports.write_exports import start_export
from labeler.pipelines import clicks
from labeler.projects.find_projects import get_or_add_project
from labeler.projects.models import Role
from labeler.projects.team import add_invitation, set_role
from labeler.review.leases import grant
from labeler.review.models import Order
from labeler.review.queues import add_queue
from tests.build import cat_and_dog, make_image, run_jobs

LEVELS = ["anyone", "signed in", *Role.values, "operator"]
# The least that each URL needs, by name. "GET" after a name marks what is fetched; the rest is posted.
RULES = {
    "anyone": "sign-in GET, sign-in-link GET, join GET, join, api-schema GET, api-docs GET, "
    "forgot-password GET, forgot-password, reset-password GET, sso-start GET, sso-callback GET",
    "signed in": "projects GET, projects, account GET, account, add-token, revoke-token, sign-out, "
    "change-email, confirm-email GET, sso-connect GET, sso-connect",
    "viewer": "overview GET, progress GET, gallery GET, edit-image GET, history GET, queues GET, jobs GET, job GET, "
    "download GET, labels GET, guidelines GET, team GET, api-image-file GET, api-crop GET, export, "
    "masks GET, calls GET, takes GET, api-repair-mask GET, grid-crop GET",
    "reviewer": "review GET, grid GET, grid-next, unskip, api-next, api-open, api-submit, api-check, api-skip, "
    "walk GET, api-rework, api-renew, api-release, api-reopen, api-draft DELETE, api-segment",
    "lead": "annotate, bulk, restore, save-queue, delete-queue, dispute GET, dispute, cancel-job, retry-job, "
    "change-labels, guidelines, api-upload, models GET, models, test-route, raise-budget, keep-take",
    "owner": "invite, withdraw-invitation, change-member, let-back-in",
    "operator": "people GET, change-person, api-people GET, api-person PATCH",
}
# An app may keep its own `RULES` in `tests/<app>/access.py`, with a `furnish(project, user, values)` that adds values.
# Its `BODIES` has a valid body for each endpoint that would refuse an empty one before it looks up its row.
APPS = [
    importlib.import_module(f"tests.{path.parent.name}.access")
    for path in sorted(Path(__file__).parents[1].glob("*/access.py"))
]
BODIES = {name: body for app in APPS for name, body in getattr(app, "BODIES", {}).items()}
CASES = [
    (level, *[*case.split(), "POST"][:2])
    for rules in (RULES, *(app.RULES for app in APPS))
    for level, cases in rules.items()
    for case in cases.split(", ")
]


def routes(patterns=None, prefix="/"):
    for entry in patterns or get_resolver().url_patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield entry.name, prefix + str(entry.pattern)


PATHS = dict(routes())


def furnish(project, user):
    """One of everything that a URL can name."""
    author = User.objects.create_user(f"author of {project.slug}")
    set_role(project, author, Role.LEAD)
    image = make_image(project, marks=cat_and_dog())
    job = start_export(project, author, "fx", marks="all")
    run_jobs()
    issue_token(user, "own")
    values = {
        "project": project.slug,
        "secret": add_invitation(project, Role.VIEWER, author),
        "invitation_id": project.invitations.get().pk,
        "image_id": image.pk,
        "mark_id": image.marks.first().pk,
        "route": "rules",
        "verdict_id": image.verdicts.create(subject="image", decision="reject", judge_kind="model", advisory=True).pk,
        "take_id": image.takes.create(job=job, number=1, picture=image).pk,
        "variant": "preview",
        "job_id": job.pk,
        "queue_id": add_queue(project, "q", {}, Order.NAME, 1).pk,
        "lease_id": grant(user, image, 1).pk,
        "draft_id": uuid.uuid4(),
        "user_id": author.pk,
        "token": sign_in_path(author).split("/")[-2],
        "uidb64": "MA",
        "token_id": user.tokens.first().pk,
    }
    for app in APPS:
        values |= app.furnish(project, user, values)
    return values


@transaction.atomic
def request(user, name, method, values):
    """Whatever it changes is undone."""
    client = Client()
    if user:
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    url = re.sub(r"<\w+:(\w+)>", lambda match: str(values[match[1]]), PATHS[name])
    response = client.generic(method, url, json.dumps(BODIES[name]) if name in BODIES else "", "application/json")
    transaction.set_rollback(True)
    return response


def is_turned_away(response):
    return response.status_code in (401, 403, 404) or response.headers.get("Location", "").startswith("/sign-in/?next")


def test_every_url_has_a_rule():
    assert {name for name, _ in routes()} == {name for _, name, _ in CASES}


@pytest.mark.parametrize("level", LEVELS)
def test_a_url_admits_its_role_and_those_above_and_nobody_else(project, level, monkeypatch):
    monkeypatch.setattr(clicks, "PATIENCE_SECONDS", 0)  # no worker runs here
    user = User.objects.create_user("visitor", is_superuser=level == "operator")
    values = furnish(project, user)
    if level in Role.values:
        set_role(project, user, Role(level))
    for needs, name, method in CASES:
        response = request(None if level == "anyone" else user, name, method, values)
        assert is_turned_away(response) == (LEVELS.index(level) < LEVELS.index(needs)), (name, method, response)
        assert response.status_code != 405, (name, method)
        if level == "signed in" and needs in Role.values:
            assert response.status_code == 404, f"a stranger must not learn from {name} that it exists"


def test_owning_one_project_opens_nothing_in_another(project, owner):
    ours, theirs = furnish(project, owner.user), furnish(get_or_add_project("other")[0], owner.user)
    for needs, name, method in CASES:
        if needs in Role.values:
            values = theirs | ({"project": ours["project"]} if "_id>" in PATHS[name] else {})
            assert request(owner.user, name, method, values).status_code == 404, (name, method)


def test_ids_in_forms_cannot_reach_into_another_project(project, owner, first):
    other, _ = get_or_add_project("other")
    theirs = furnish(other, first.user)
    label = Label.objects.filter(project=other).first()
    assert owner.post("labels/change/", action="rename", label=label.pk, name="x").status_code == 404
    assert owner.api("projects/street/queue/next/", queue=theirs["queue_id"]).status_code == 404
    assert "Select some images" in owner.post("images/bulk/", action="reject-images", image=theirs["image_id"]).text


def test_a_lease_is_only_its_holders(project, first, owner):
    make_image(project, marks=cat_and_dog())
    assert owner.submit(first.next()).status_code == 404
