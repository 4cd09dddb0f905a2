"""A person's role, where there is no request to take a `Member` from."""

from django.db.models import Q, QuerySet

from labeler.accounts.models import User
from labeler.projects.models import Membership, Role
from labeler.statements import select


def is_lead(user: User, project_id: int) -> bool:
    return _has_role(user, project_id, Role.LEAD)


def can_review(user: User, project_id: int) -> bool:
    return user.is_active and _has_role(user, project_id, Role.REVIEWER)


def people_with(role: Role, project_id: int, *, with_operators: bool = False) -> QuerySet[User]:
    """Those with at least that role, by name. An operator has every role, but is seldom one of the team."""
    members = Membership.objects.filter(project=project_id, role__in=[one for one in Role if one.includes(role)])
    chosen = Q(pk__in=members.values("user")) | (Q(is_superuser=True) if with_operators else Q())
    return User.objects.filter(chosen, is_active=True).order_by("username")


def _has_role(user: User, project_id: int, role: Role) -> bool:
    if user.is_superuser:
        return True
    return any(Role(one.role).includes(role) for one in select(Membership, user_id=user.pk, project_id=project_id))
