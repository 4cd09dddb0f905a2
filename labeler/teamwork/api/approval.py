"""The rules that say whose work needs approval."""

from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from labeler.api import Body, Page, PageQuery, Resource, RowId, each, endpoint, page_of
from labeler.jobs.api import JobResource, describe_job
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review.models import ApprovalRule
from labeler.teamwork.api.assignments import people_named
from labeler.teamwork.approval_rules import set_rule
from labeler.teamwork.approve_in_bulk import start_approving


class NewApprovalRule(Body):
    person: str | None = Field(None, description="A username. With none, everyone in the reviewer role.")
    queue: RowId | None = Field(None, description="Only for the images that this queue holds.")
    share: float = Field(1, ge=0, le=1, description="Of their images. 0 frees one person from the general rule.")
    needs_lead: bool = Field(True, description="Otherwise any other reviewer may approve.")


class ApprovalRuleResource(Resource):
    id: int
    person: str | None
    queue: int | None
    share: float
    needs_lead: bool


@endpoint("GET", Role.LEAD)
def list_approval_rules(request: Request, member: Member, query: PageQuery) -> Page[ApprovalRuleResource]:
    """List the rules for approval."""
    return page_of(request, query, member.project.approval_rules.select_related("user"), ["pk"], each(_rule))


@endpoint("POST", Role.LEAD, status=201)
def set_approval_rule(request: Request, member: Member, body: NewApprovalRule) -> ApprovalRuleResource:
    """Require approval, from now on.

    It replaces the rule for the same person and queue.
    """
    queue = get_object_or_404(member.project.queues, pk=body.queue) if body.queue else None
    user = None if body.person is None else people_named(member, [body.person])[0]
    return _rule(set_rule(member.project, queue, user, body.share, body.needs_lead))


@endpoint("DELETE", Role.LEAD)
def delete_approval_rule(request: Request, member: Member, rule_id: int) -> None:
    """Remove a rule.

    Work that awaits approval still does.
    """
    get_object_or_404(member.project.approval_rules, pk=rule_id).delete()


@endpoint("POST", Role.LEAD, status=202)
def approve_all(request: Request, member: Member) -> JobResource:
    """Approve all that awaits your approval, unseen, as a job."""
    return describe_job(start_approving(member))


def _rule(rule: ApprovalRule) -> ApprovalRuleResource:
    return ApprovalRuleResource.of(rule, person=rule.user and rule.user.username, queue=rule.queue_id)
