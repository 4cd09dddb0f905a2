"""The queue API. The editor is one of its clients."""

import functools
from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.http import Http404
from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from labeler.accounts.users import signed_in_user
from labeler.api import Body, Resource, RowId, endpoint
from labeler.projects.access import Member, View, member_of
from labeler.projects.models import Project, Role
from labeler.review import choose_work, leases
from labeler.review.drafts import NewDraft, drafts_of, save_draft
from labeler.review.items import check_submission, describe_item
from labeler.review.models import Lease, Queue
from labeler.review.queues import default_queue
from labeler.review.resources import (
    CheckedSubmission,
    DraftResource,
    ItemResource,
    StoredReview,
    describe_review,
)
from labeler.review.submission import Submission
from labeler.review.submit_reviews import send_back, submit_review
from labeler.review.take_items import take_next
from labeler.statements import select


class NextItem(Body):
    queue: RowId | None = Field(None, description="A queue's id. With none, any image that is still to review.")
    holding: list[RowId] = Field([], max_length=5000, description="Leases that you have in hand and do not want again.")


class Rework(Body):
    comment: str = Field(description="What needs doing.")
    work: Submission = Field(default_factory=Submission, description="The verdicts and fixes made so far.")


class SavedDraft(Resource):
    others: list[DraftResource] = Field(description="Your other drafts of this image.")


def lease_view(needs: Role) -> Callable[[View], View]:
    """Turns the URL's `lease_id` into a member and a lease, for its holder only and while they have the role."""

    def decorate(view: View) -> View:
        @functools.wraps(view)
        def checked(request: Request, lease_id: int, **arguments: Any) -> Any:
            user = signed_in_user(request)
            if not (
                found := select(Lease, "image__project", "annotation", id=min(lease_id, 2**63 - 1), user_id=user.pk)
            ):
                raise Http404
            [lease] = found
            lease.user = user
            member = member_of(user, lease.image.project, needs)
            if member.is_tested and lease.marks is not None:  # a crop's whole image would show whether it is gold
                raise Http404
            return view(request, member, lease, **arguments)

        return checked

    return decorate


@endpoint("POST", Role.REVIEWER)
def lease_next(request: Request, member: Member, body: NextItem) -> ItemResource | None:
    """Lease the next item to review.

    Answers 204 when nothing is left for you. You get your own unsubmitted item again, unless it is in `holding`.
    """
    lease = take_next(member, _queue(member.project, body.queue), body.holding)
    return describe_item(member, lease) if lease else None


@endpoint("POST", Role.REVIEWER)
def lease_image(request: Request, member: Member, image_id: int) -> ItemResource:
    """Lease one chosen image."""
    image = get_object_or_404(leases.openable_images(member), pk=image_id)
    return describe_item(member, choose_work.open_item(member, image.pk))


@endpoint("POST", Role.REVIEWER, guard=lease_view)
def submit_lease(request: Request, member: Member, lease: Lease, body: Submission) -> StoredReview:
    """Store a review.

    Repeating it changes nothing. An expired lease still submits if nobody has reviewed since.
    """
    return describe_review(submit_review(lease, body))


@endpoint("POST", Role.REVIEWER, guard=lease_view)
def check_lease(request: Request, member: Member, lease: Lease, body: Submission) -> CheckedSubmission:
    """Give the rule findings that a submission would leave, and store nothing."""
    return check_submission(lease, body)


@endpoint("POST", Role.REVIEWER, guard=lease_view)
def send_lease_back(request: Request, member: Member, lease: Lease, body: Rework) -> StoredReview:
    """Send the item back for rework."""
    return describe_review(send_back(lease, body.comment, body.work))


@endpoint("POST", Role.REVIEWER, guard=lease_view)
def reopen_lease(request: Request, member: Member, lease: Lease) -> ItemResource:
    """Lease a submitted item again."""
    return describe_item(member, choose_work.reopen_lease(member, lease))


@endpoint("POST", Role.REVIEWER, guard=lease_view)
def skip_lease(request: Request, member: Member, lease: Lease) -> None:
    """Pass on the item, which keeps it out of your queues."""
    leases.skip_lease(lease)


@endpoint("POST", Role.REVIEWER, guard=lease_view)
def renew_lease(request: Request, member: Member, lease: Lease) -> None:
    """Keep the item for ten more minutes."""
    choose_work.renew_lease(lease)


@endpoint("POST", Role.REVIEWER, guard=lease_view)
def release_lease(request: Request, member: Member, lease: Lease) -> None:
    """Give the item back."""
    leases.release_leases(Lease.objects.filter(pk=lease.pk))


@endpoint("PUT", Role.REVIEWER, guard=lease_view)
def put_draft(request: Request, member: Member, lease: Lease, draft_id: UUID, body: NewDraft) -> SavedDraft:
    """Save unsubmitted work, under an id that you choose."""
    save_draft(lease, draft_id, body)
    return SavedDraft(others=[DraftResource.of(other) for other in drafts_of(lease).exclude(pk=draft_id)])


@endpoint("DELETE", Role.REVIEWER, guard=lease_view)
def delete_draft(request: Request, member: Member, lease: Lease, draft_id: UUID) -> None:
    """Discard a draft."""
    drafts_of(lease).filter(pk=draft_id).delete()


def _queue(project: Project, queue_id: int | None) -> Queue:
    found = select(Queue, id=queue_id, project_id=project.pk) if queue_id else [default_queue(project)]
    if not found:
        raise Http404
    found[0].project = project
    return found[0]
