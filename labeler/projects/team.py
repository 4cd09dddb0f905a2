"""Joining and leaving a project."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.accounts.tokens import digest
from labeler.projects.models import Invitation, Project, Role

INVITATION_LIFE = timedelta(days=7)


@transaction.atomic
def set_role(project: Project, user: User, role: Role | None) -> None:
    """Gives a member a role, or removes them for `None`. Their verdicts and fixes stay."""
    owners = project.memberships.select_for_update().filter(role=Role.OWNER)
    if role != Role.OWNER:
        if [owner.user_id for owner in owners] == [user.pk]:
            raise Refused(f"{user} is the only owner. Make someone else an owner first.")
        project.invitations.filter(invited_by=user).delete()  # or their own link would let them back in
    if role is None:
        project.memberships.filter(user=user).delete()
    else:
        project.memberships.update_or_create(user=user, defaults={"role": role})


def add_invitation(project: Project, role: Role, invited_by: User) -> str:
    secret = secrets.token_urlsafe(24)
    expires = timezone.now() + INVITATION_LIFE
    project.invitations.create(role=role, digest=digest(secret), invited_by=invited_by, expires=expires)
    return secret


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires__gt=timezone.now())


def find_invitation(secret: str) -> Invitation | None:
    return open_invitations().select_related("project", "invited_by").filter(digest=digest(secret)).first()


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    """Spends the invitation, and gives the user its role unless they have as much already."""
    if not open_invitations().filter(pk=invitation.pk).delete()[0]:
        raise Refused("Someone else has just used this invitation. Ask for a new one.")
    membership = invitation.project.memberships.filter(user=user).first()
    if not (user.is_superuser or (membership and Role(membership.role).includes(Role(invitation.role)))):
        set_role(invitation.project, user, Role(invitation.role))
