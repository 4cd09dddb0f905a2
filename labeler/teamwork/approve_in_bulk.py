"""Approving all that waits without looking at it, as a job that can be undone."""

from django.db.models import Max

from judging.errors import Refused
from labeler.datasets.change_images import Change
from labeler.datasets.models import Review, State, Who
from labeler.jobs.control import items_for, start_job
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item, Job
from labeler.projects.access import Member
from labeler.review.approvals import may_approve, resolve_rework_threads, to_approve
from labeler.review.decide_in_bulk import bulk_decision
from labeler.teamwork.job_kinds import APPROVE


def start_approving(lead: Member) -> Job:
    images = to_approve(lead)
    if not (last := images.aggregate(last=Max("version"))["last"]):
        raise Refused("Nothing awaits your approval.")
    return start_job(lead.project, APPROVE, "Approve all that waits", items_for(images), lead.user, last_review=last)


def approve_item(item: Item) -> Store:
    return bulk_decision(item, _approve)


def _approve(change: Change, judge: Who, job: Job) -> str:
    image = change.image
    if not (image.state == State.PENDING and image.annotation and job.user and may_approve(job.user, image)):
        raise Skipped("it no longer awaits approval")
    if image.version > job.settings["last_review"]:
        raise Skipped("it has been changed since")
    change.add_review(judge, Review.Action.APPROVAL, image.annotation, [], approval=Review.Approval.GIVEN)
    resolve_rework_threads(image)
    return "approved"
