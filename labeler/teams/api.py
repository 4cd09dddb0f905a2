"""Projects, their teams and their invitations."""

from datetime import datetime
from typing import Annotated

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from pydantic import Field, StringConstraints
from rest_framework.request import Request

from labeler.accounts.models import User
from labeler.accounts.users import signed_in_user
from labeler.api import Body, Page, PageQuery, Query, Resource, each, endpoint, page_of
from labeler.api.token_limits import token_of
from labeler.deleting.delete_projects import start_deleting_project
from labeler.projects import team
from labeler.projects.access import Member, member_of, members_in, projects_of
from labeler.projects.find_projects import MAX_NAME, rename_project, start_project
from labeler.projects.models import Invitation, Membership, Role
from labeler.teams.deactivate_people import require_operator, set_active

OneLine = Annotated[str, StringConstraints(pattern=r"^[^\r\n]*$")]


class TokenLimits(Resource):
    expires: datetime | None
    project: str | None = Field(description="The only project that it works in.")
    is_read_only: bool = Field(description="It can fetch, export and ask for estimates, and nothing else.")


class Me(Resource):
    id: int
    name: str
    is_operator: bool = Field(description="The operator counts as an owner of every project.")
    token: TokenLimits | None = Field(description="Null for a session.")


class Person(Resource):
    id: int
    name: str
    email: str
    is_operator: bool
    is_active: bool
    last_login: datetime | None


class PersonChange(Body):
    is_active: bool


class ProjectResource(Resource):
    slug: str = Field(description="Its name in paths.")
    name: str
    role: Role = Field(description="Yours.")
    guidelines: str
    criteria: list[str] = Field(description="What reviewers pass or fail each image on.")
    created: datetime


class NewProject(Body):
    name: str = Field(min_length=1, max_length=MAX_NAME)


class ProjectChange(Body):
    """What is left out stays as it is."""

    name: str | None = Field(None, min_length=1, max_length=MAX_NAME, description="Only an owner may change it.")
    guidelines: str | None = None
    criteria: list[OneLine] | None = None


class ProjectName(Query):
    name: str = Field(description="Its name, as a check.")


class MemberResource(Resource):
    id: int = Field(description="The user's id.")
    name: str
    role: Role
    is_active: bool = Field(description="False once the operator has deactivated them.")


class MemberChange(Body):
    role: Role


class NewInvitation(Body):
    role: Role


class InvitationResource(Resource):
    id: int
    role: Role
    invited_by: str
    expires: datetime


class SecretInvitation(InvitationResource):
    secret: str = Field(description="It admits one person, and is not shown again.")
    page: str = Field(description="The path of the page to send them to.")


class InvitationSecret(Body):
    secret: str


@endpoint("GET")
def get_me(request: Request) -> Me:
    """Say whose token this is."""
    user, token = signed_in_user(request), token_of(request)
    limits = TokenLimits.of(token, project=token.project and token.project.slug) if token else None
    return Me(id=user.pk, name=user.username, is_operator=user.is_superuser, token=limits)


@endpoint("GET")
def list_people(request: Request, query: PageQuery) -> Page[Person]:
    """List everyone who has an account.

    For the operator only.
    """
    require_operator(signed_in_user(request))
    return page_of(request, query, User.objects.all(), ["username"], each(_person))


@endpoint("PATCH")
def change_person(request: Request, user_id: int, body: PersonChange) -> Person:
    """Deactivate a person, or let them back.

    For the operator only. Deactivating ends their sessions, tokens, leases and invitations. Their work stays.
    """
    require_operator(signed_in_user(request))
    set_active(user := get_object_or_404(User, pk=user_id), body.is_active)
    return _person(user)


@endpoint("GET")
def list_projects(request: Request, query: PageQuery) -> Page[ProjectResource]:
    """List your projects."""
    user, token = signed_in_user(request), token_of(request)
    projects = projects_of(user).filter(pk=token.project_id) if token and token.project_id else projects_of(user)
    return page_of(request, query, projects, ["slug"], lambda rows: map(_project, members_in(user, rows)))


@endpoint("POST", status=201)
def add_project(request: Request, body: NewProject) -> ProjectResource:
    """Start a project, with you as its owner."""
    user = signed_in_user(request)
    return _project(Member(user, start_project(body.name, user), Role.OWNER))


@endpoint("GET", Role.VIEWER)
def get_project(request: Request, member: Member) -> ProjectResource:
    """Fetch a project, with its guidelines."""
    return _project(member)


@endpoint("PATCH", Role.LEAD)
def change_project(request: Request, member: Member, body: ProjectChange) -> ProjectResource:
    """Change a project's name, guidelines or criteria.

    After a rename, paths with its earlier names still work.
    """
    project = member.project
    if body.name is not None:
        member.require(Role.OWNER)
        rename_project(project, body.name)
    if body.guidelines is not None:
        project.guidelines = body.guidelines
    if body.criteria is not None:
        project.criteria = "\n".join(body.criteria)
    project.save(update_fields=list(body.model_dump(exclude_none=True)))
    return _project(member)


@endpoint("DELETE", Role.OWNER)
def delete_project(request: Request, member: Member, query: ProjectName) -> None:
    """Delete a project, and erase all that it holds.

    It cannot be undone. The project is closed at once, and a worker removes its files.
    """
    start_deleting_project(member.project, member.user, query.name)


@endpoint("GET", Role.VIEWER)
def list_members(request: Request, member: Member, query: PageQuery) -> Page[MemberResource]:
    """List the team."""
    memberships = member.project.memberships.select_related("user")
    return page_of(request, query, memberships, ["user__username"], each(_member))


@endpoint("PATCH", Role.OWNER)
def change_member(request: Request, member: Member, user_id: int, body: MemberChange) -> MemberResource:
    """Give a member another role."""
    user = get_object_or_404(member.project.memberships, user_id=user_id).user
    team.set_role(member.project, user, body.role)
    return MemberResource(id=user.pk, name=user.username, role=body.role, is_active=user.is_active)


@endpoint("DELETE", Role.OWNER)
def delete_member(request: Request, member: Member, user_id: int) -> None:
    """Remove a member.

    Their verdicts and fixes stay.
    """
    team.set_role(member.project, get_object_or_404(member.project.memberships, user_id=user_id).user, None)


@endpoint("GET", Role.OWNER)
def list_invitations(request: Request, member: Member, query: PageQuery) -> Page[InvitationResource]:
    """List the invitations that are still open."""
    invitations = team.open_invitations().filter(project=member.project).select_related("invited_by")
    return page_of(request, query, invitations, ["pk"], each(_invitation))


@endpoint("POST", Role.OWNER, status=201)
def add_invitation(request: Request, member: Member, body: NewInvitation) -> SecretInvitation:
    """Invite one person, for seven days."""
    secret = team.add_invitation(member.project, body.role, member.user)
    invitation = team.find_invitation(secret)
    assert invitation is not None
    return SecretInvitation.of(_invitation(invitation), secret=secret, page=reverse("join", args=[secret]))


@endpoint("DELETE", Role.OWNER)
def withdraw_invitation(request: Request, member: Member, invitation_id: int) -> None:
    """Withdraw an invitation."""
    get_object_or_404(member.project.invitations, pk=invitation_id).delete()


@endpoint("POST")
def accept_invitation(request: Request, body: InvitationSecret) -> ProjectResource:
    """Join a project by an invitation's secret."""
    user, invitation = signed_in_user(request), team.find_invitation(body.secret)
    if invitation is None:
        raise Http404
    team.accept_invitation(invitation, user)
    return _project(member_of(user, invitation.project, Role.VIEWER))


def _person(user: User) -> Person:
    return Person.of(user, name=user.username, is_operator=user.is_superuser)


def _project(member: Member) -> ProjectResource:
    return ProjectResource.of(member.project, role=member.role, criteria=member.project.criteria_list)


def _member(membership: Membership) -> MemberResource:
    return MemberResource.of(membership.user, name=membership.user.username, role=membership.role)


def _invitation(invitation: Invitation) -> InvitationResource:
    return InvitationResource.of(invitation, invited_by=invitation.invited_by.username)
