"""Approving all that waits without looking at it, as a job that can be undone."""

from django.db.models import Max

from judging.errors import Refused
from labeler.datasets.change_images import change_image
from labeler.datasets.models import Image, Review, State, Who
from labeler.jobs.control import items_for, start_job
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item, Job
from labeler.projects.access import Member
from labeler.review.approvals import may_approve, to_approve
from labeler.review.leases import with_room
from labeler.teamwork.job_kinds import APPROVE


def start_approving(lead: Member) -> Job:
    images = to_approve(lead)
    if not (last := images.aggregate(last=Max("version"))["last"]):
        raise Refused("Nothing awaits your approval.")
    return start_job(lead.project, APPROVE, "Approve all that waits", items_for(images), lead.user, last_review=last)


def approve_item(item: Item) -> Store:
    def store() -> str:
        with change_image(item.image_id or 0, job=item.job_id) as change:
            image, user = change.image, item.job.user
            assert user
            if image.state != State.PENDING or not image.annotation or not may_approve(user, image):
                raise Skipped("it no longer awaits approval")
            if image.version > item.job.settings["last_review"]:
                raise Skipped("it has been changed since")
            if not with_room(Image.objects.filter(pk=image.pk), user, 1).exists():
                raise Skipped("someone has it open")
            change.add_review(
                Who.person(user), Review.Action.APPROVAL, image.annotation, [], approval=Review.Approval.GIVEN
            )
        return "approved"

    return store
