"""What a provider's claims lead to. `tests/browser/test_single_sign_on.py` gets them from a real one."""

from dataclasses import replace

import pytest

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.accounts.openid import Claims
from labeler.projects.models import Role
from labeler.projects.team import add_invitation, set_role
from labeler.teams.admit_people import admit_person, connect_identity
from tests.servers import free_port

CLAIMS = Claims("https://id.example.com", "1", "someone", "someone@example.com", [])


def test_an_identity_is_its_issuer_and_subject_and_nothing_else(db):
    there = User.objects.create_superuser("Someone", "someone@example.com", "a password")
    made = admit_person(CLAIMS)
    assert (made.username, made.is_superuser, made.has_usable_password()) == ("someone-2", False, False)
    assert admit_person(replace(CLAIMS, name="renamed", email="new@example.com")) == made
    others = [admit_person(replace(CLAIMS, **change)) for change in ({"subject": "2"}, {"issuer": "https://other"})]
    assert len({there, made, *others}) == 4
    connect_identity(there, CLAIMS)
    assert admit_person(CLAIMS) == there


@pytest.mark.parametrize(
    "address", ["", "a@example.org", "a@sub.example.com", "a@example.com.org", "example.com@x.org"]
)
def test_only_a_verified_address_at_a_listed_domain_is_admitted(db, settings, address):
    settings.OIDC_DOMAINS = ["example.com"]
    admit_person(replace(CLAIMS, email="A@Example.COM"))
    with pytest.raises(Refused, match="admits only addresses at example"):
        admit_person(replace(CLAIMS, email=address))


@pytest.mark.parametrize(
    "steps",
    [
        [(["staff"], "reviewer"), (["staff", "leads"], "lead"), (["staff"], "reviewer"), (["unknown"], None)],
        [([], None), ("viewer", None), (["leads"], "lead"), ([], "viewer")],
        [(["staff"], "reviewer"), ("lead", None), (["staff"], "lead"), ([], "lead")],
        [(["leads"], "lead"), ("viewer", None), (["leads"], "lead"), ([], "viewer")],
    ],
)
def test_roles_follow_groups_and_what_an_owner_gave_stays(project, settings, steps):
    """A step is a sign-in with these groups and the role that it leaves, or a role that an owner sets."""
    settings.OIDC_ROLES = {"staff": {"*": "reviewer"}, "leads": {"Street": "lead", "absent": "owner"}}
    for step, expected in steps:
        if isinstance(step, str):
            set_role(project, User.objects.get(), Role(step))
        else:
            admit_person(replace(CLAIMS, groups=step))
            assert project.memberships.values_list("role", flat=True).first() == expected


def test_with_passwords_off_none_is_taken_or_set(project, first, client, settings):
    settings.OIDC_ISSUER, settings.TAKES_PASSWORDS = f"http://127.0.0.1:{free_port()}", False
    password = "a long and unusual phrase"
    User.objects.create_user("someone", password=password)
    assert "turned off" in client.post("/sign-in/", {"username": "someone", "password": password}, follow=True).text
    form = {"username": "new", "password1": password, "password2": password}
    client.post(f"/join/{add_invitation(project, Role.VIEWER, first.user)}/", form)
    first.client.post("/account/", {"new_password1": password, "new_password2": password})
    assert [user.username for user in User.objects.all() if user.has_usable_password()] == ["someone"]
    assert "does not answer" in client.get("/sign-in/sso/", follow=True).text
    assert client.get("/").status_code == 302
