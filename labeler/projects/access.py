"""Who may do what. Every view that touches a project gets it from here, so none can forget the check."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase

from labeler.accounts.models import User
from labeler.accounts.users import signed_in_user
from labeler.projects.find_projects import slug_of
from labeler.projects.models import Membership, Project, Role
from labeler.statements import select

View = Callable[..., HttpResponseBase]

# The only URLs of a project that a tested member may open. Whatever shows an image's state or history, or counts
# images or marks, would tell gold from other work. So it is closed for all images alike, and a new URL starts closed.
OPEN_TO_TESTED = frozenset(
    {"overview", "review", "edit-image", "queues", "unskip", "guidelines", "team"}
    | {"api-next", "api-open", "api-image-file", "api-project", "api-members", "api-labels", "api-queues", "api-skips"}
    | {"grid", "grid-next", "grid-crop", "audit", "api-take-audits", "api-answer-audit"}
    | {"audit-images", "api-take-image-audit", "api-example"}
    | {"my-work", "review-assignment", "review-returned", "approve", "inbox", "open-notice", "threads", "thread"}
    | {"api-my-work", "api-next-assigned", "api-next-returned", "api-next-approval", "api-inbox", "api-read-inbox"}
    | {"api-threads", "api-thread", "api-comments"}
)


@dataclass(frozen=True)
class Member:
    user: User
    project: Project
    role: Role

    @property
    def can_review(self) -> bool:
        return self.role.includes(Role.REVIEWER)

    @property
    def can_lead(self) -> bool:
        return self.role.includes(Role.LEAD)

    @property
    def can_own(self) -> bool:
        return self.role.includes(Role.OWNER)

    @property
    def is_tested(self) -> bool:
        """Gold is mixed into this member's queues. A lead can look it up, and so gets none."""
        return self.role == Role.REVIEWER and self.project.gold_rate > 0

    def may_open(self, url_name: str) -> bool:
        """Whether gold leaves this URL open to the member. The role that it needs is checked apart from this."""
        return not self.is_tested or url_name in OPEN_TO_TESTED

    def require(self, role: Role) -> None:
        if not self.role.includes(role):
            raise PermissionDenied(f"This needs the {role} role, and yours in this project is {self.role}.")


def projects_of(user: User) -> QuerySet[Project]:
    return Project.objects.all() if user.is_superuser else Project.objects.filter(memberships__user=user)


def members_in(user: User, projects: Sequence[Project]) -> list[Member]:
    """The user as a member of each project from `projects_of`, in one query."""
    roles = dict(user.memberships.filter(project__in=projects).values_list("project", "role"))
    return [Member(user, one, Role.OWNER if user.is_superuser else Role(roles[one.pk])) for one in projects]


def member_of(user: User, project: Project, needs: Role) -> Member:
    if user.is_superuser:
        return _checked([Member(user, project, Role.OWNER)], needs)
    memberships = select(Membership, user_id=user.pk, project_id=project.pk)
    return _checked([Member(user, project, Role(one.role)) for one in memberships], needs)


def _member_by_slug(user: User, slug: str, needs: Role) -> Member:
    if user.is_superuser:
        found = [Member(user, project, Role.OWNER) for project in select(Project, slug=slug)]
    else:
        memberships = select(Membership, "project", user_id=user.pk, project__slug=slug)
        found = [Member(user, one.project, Role(one.role)) for one in memberships]
    if not found and (renamed := Project.objects.filter(former_slugs__slug=slug).first()):
        return member_of(user, renamed, needs)
    return _checked(found, needs)


def _checked(found: list[Member], needs: Role) -> Member:
    """The member, if their role is enough. To someone outside it, a project does not exist."""
    if not found:
        raise Http404
    found[0].require(needs)
    return found[0]


def project_view(needs: Role) -> Callable[[View], View]:
    """Turns the URL's `project` into a checked `Member`, which the view gets as its second argument."""

    def decorate(view: View) -> View:
        @functools.wraps(view)
        def checked(request: Any, project: str, **arguments: Any) -> HttpResponseBase:
            request.member = _member_by_slug(signed_in_user(request), slug_of(project), needs)
            if not request.member.may_open(request.resolver_match.url_name):
                raise PermissionDenied(
                    "While this project mixes gold into its queues, reviewers see only their own work."
                )
            return view(request, request.member, **arguments)

        return checked

    return decorate


def member_context(request: HttpRequest) -> dict[str, Any]:
    member: Member | None = getattr(request, "member", None)
    return {"member": member, "project": member.project} if member else {}
