"""Setting how much of whose work needs approval."""

from django.db import transaction

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.datasets.labels import lock_project
from labeler.projects.models import Project
from labeler.review.models import ApprovalRule, Queue
from labeler.review.roles import can_review


@transaction.atomic
def set_rule(project: Project, queue: Queue | None, user: User | None, share: float, needs_lead: bool) -> ApprovalRule:
    """Adds a rule, or replaces the one for the same queue and person. It holds for work submitted from now on."""
    if queue and queue.opinions > 1:
        raise Refused(f"“{queue.name}” is reviewed blind, so each of its images has a second look already.")
    if user and not can_review(user, project.pk):
        raise Refused(f"{user} cannot review in this project.")
    lock_project(project.pk)  # or a double click could add it twice
    terms = {"share": share, "needs_lead": needs_lead}
    return project.approval_rules.update_or_create(queue=queue, user=user, defaults=terms)[0]
