"""Setting how much of whose work needs approval."""

from django.db import transaction

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.projects.models import Project
from labeler.review.models import ApprovalRule, Queue
from labeler.review.roles import can_review


@transaction.atomic
def set_rule(project: Project, queue: Queue | None, user: User | None, share: float, needs_lead: bool) -> ApprovalRule:
    """It replaces the rule for the same queue and person, and holds for work that is submitted from now on."""
    if queue and queue.opinions > 1:
        raise Refused(f"“{queue.name}” is reviewed blind, so each of its images has a second look already.")
    if user and not can_review(user, project.pk):
        raise Refused(f"{user} cannot review in this project.")
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # or a double click could add it twice
    terms = {"share": share, "needs_lead": needs_lead}
    return project.approval_rules.update_or_create(queue=queue, user=user, defaults=terms)[0]
