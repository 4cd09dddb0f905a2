"""Turns what a single sign-on provider says about a person into an account and its roles."""

import contextlib
import itertools
import re

from django.conf import settings
from django.db import IntegrityError, transaction

from judging.errors import Refused
from labeler.accounts.models import Identity, User
from labeler.accounts.openid import Claims
from labeler.projects.find_projects import project_named
from labeler.projects.models import RANKS, Project, Role
from labeler.projects.team import set_role

EVERY_PROJECT = "*"
MAX_NAME = 60


def known_identity(claims: Claims) -> Identity | None:
    """The identity that the claims name, if it is known. Refuses anyone who may not come in."""
    if settings.OIDC_DOMAINS and claims.email.rpartition("@")[2].lower() not in settings.OIDC_DOMAINS:
        has = f"yours is {claims.email}" if claims.email else "the provider has verified none for you"
        raise Refused(f"This server admits only addresses at {', '.join(settings.OIDC_DOMAINS)}, and {has}.")
    identity = Identity.objects.select_related("user").filter(issuer=claims.issuer, subject=claims.subject).first()
    if identity and not identity.user.is_active:
        raise Refused("Your account here has been deactivated. Whoever runs this server can bring it back.")
    return identity


def admit_person(claims: Claims) -> User:
    """Their account, which is a new one on their first visit, even if another has the same name or address."""
    if (identity := known_identity(claims)) is None:
        try:
            identity = _add_person(claims)
        except IntegrityError:  # they signed in twice at once, or someone took the name meanwhile
            identity = known_identity(claims) or _add_person(claims)
    if claims.email and not identity.user.has_usable_password():  # the provider made this account, and keeps it current
        User.objects.filter(pk=identity.user_id).update(email=claims.email[:254])
    _follow_groups(identity.pk, claims.groups)
    return identity.user


@transaction.atomic
def connect_identity(user: User, claims: Claims) -> None:
    """Lets the user sign in as this identity, which moves from any account that it had."""
    if identity := known_identity(claims):
        _follow_groups(identity.pk, [])
        identity.delete()
    identity = user.identities.create(issuer=claims.issuer, subject=claims.subject)
    _follow_groups(identity.pk, claims.groups)


@transaction.atomic
def _add_person(claims: Claims) -> Identity:
    stem = re.sub(r"[^\w.+-]+", "-", User.normalize_username(claims.name))[:MAX_NAME].strip("-") or "person"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    user = User.objects.create_user(next(n for n in names if not User.objects.filter(username__iexact=n).exists()))
    return user.identities.create(issuer=claims.issuer, subject=claims.subject)


@transaction.atomic
def _follow_groups(identity_id: int, groups: list[str]) -> None:
    """Gives the roles that the groups map to, and takes back those that they no longer do. Owners' grants stay."""
    identity = Identity.objects.select_for_update().get(pk=identity_id)
    user, earlier, identity.granted = identity.user, identity.granted, {}
    wanted, held = _roles_for(groups), dict(user.memberships.values_list("project", "role"))
    for project in Project.objects.filter(pk__in=[*wanted, *map(int, earlier)]).order_by("pk"):
        current = held.get(project.pk)
        given, before = earlier.get(str(project.pk), (None, None))
        own = before if current == given else current  # if an owner has changed it since, that is theirs
        role = _highest(own, wanted.get(project.pk))
        if role != current:
            with contextlib.suppress(Refused):  # a project's only owner stays one, until it has another
                set_role(project, user, role)
                current = role
        if current != own:
            identity.granted[str(project.pk)] = current, own
    identity.save(update_fields=["granted"])


def _roles_for(groups: list[str]) -> dict[int, Role | None]:
    roles: dict[int, Role | None] = {}
    for name, role in (pair for group in groups for pair in settings.OIDC_ROLES.get(group, {}).items()):
        for project in Project.objects.all() if name == EVERY_PROJECT else filter(None, [project_named(name)]):
            roles[project.pk] = _highest(roles.get(project.pk), role)
    return roles


def _highest(*roles: str | None) -> Role | None:
    return max((Role(role) for role in roles if role), key=RANKS.__getitem__, default=None)
