"""Shutting a person out of the whole server, and letting them back. Their work and their roles stay."""

import secrets

from django.core.exceptions import PermissionDenied
from django.db import transaction

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.projects.access import projects_of
from labeler.projects.models import Invitation
from labeler.teamwork.assign_work import take_work_back


def require_operator(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only the server's operator can do this.")


@transaction.atomic
def set_active(user: User, is_active: bool) -> None:
    """Deactivates a person, or lets them back.

    Deactivating ends their sessions, sign-in links, tokens, leases, assignments and invitations, for good.
    """
    if not is_active:
        operators = User.objects.select_for_update().filter(is_superuser=True, is_active=True)
        if list(operators) == [user]:
            raise Refused(f"{user} is the only operator, so nobody could bring the account back.")
        user.session_salt = secrets.token_hex(16)
        user.tokens.all().delete()
        Invitation.objects.filter(invited_by=user).delete()
        for project_id in projects_of(user).values_list("pk", flat=True):
            take_work_back(user, project_id)
    user.is_active = is_active
    user.save(update_fields=["is_active", "session_salt"])
