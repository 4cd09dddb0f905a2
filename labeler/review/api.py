"""The queue API. The editor is one of its clients."""

import functools
from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from labeler.accounts.users import signed_in_user
from labeler.api import read_body
from labeler.projects.access import Member, View, member_of, project_view
from labeler.projects.models import Role
from labeler.review import leases
from labeler.review.drafts import DraftBody, drafts_of, save_draft
from labeler.review.items import check_submission, describe_draft, describe_item
from labeler.review.models import Lease
from labeler.review.queues import default_queue
from labeler.review.submission import Body, RowId, Submission
from labeler.review.submitting import send_back, submit_review


class NextBody(Body):
    queue: RowId | None = None
    holding: list[RowId] = Field([], max_length=5000)


class ReworkBody(Body):
    comment: str
    work: Submission = Submission()  # the verdicts and fixes made so far, which go back with it


def lease_view(view: View) -> View:
    """A lease exists only for its holder, and only while they may review in its project."""

    @functools.wraps(view)
    def checked(request: Request, lease_id: int, **arguments: Any) -> Any:
        user = signed_in_user(request)
        lease = get_object_or_404(Lease.objects.select_related("image__project", "user"), pk=lease_id, user=user)
        return view(request, member_of(user, lease.image.project, Role.REVIEWER), lease, **arguments)

    return checked


@api_view(["POST"])
@project_view(Role.REVIEWER)
def next_item(request: Request, member: Member) -> Response:
    body = read_body(request, NextBody)
    project = member.project
    queue = get_object_or_404(project.queues, pk=body.queue) if body.queue else default_queue(project)
    lease = leases.take_next(member.user, queue, body.holding)
    return Response(describe_item(project, lease)) if lease else Response(status=204)


@api_view(["POST"])
@project_view(Role.REVIEWER)
def open_item(request: Request, member: Member, image_id: int) -> Response:
    image = get_object_or_404(member.project.images, pk=image_id)
    return Response(describe_item(member.project, leases.open_image(member, image.pk)))


@api_view(["POST"])
@lease_view
def reopen(request: Request, member: Member, lease: Lease) -> Response:
    return Response(describe_item(member.project, leases.reopen_lease(member, lease)))


@api_view(["POST"])
@lease_view
def submit(request: Request, member: Member, lease: Lease) -> Response:
    review = submit_review(lease, read_body(request, Submission))
    return Response({"review": review.pk, "annotation": review.annotation_id})


@api_view(["POST"])
@lease_view
def check(request: Request, member: Member, lease: Lease) -> Response:
    return Response(check_submission(lease, read_body(request, Submission)))


@api_view(["POST"])
@lease_view
def rework(request: Request, member: Member, lease: Lease) -> Response:
    body = read_body(request, ReworkBody)
    review = send_back(lease, body.comment, body.work)
    return Response({"review": review.pk, "annotation": review.annotation_id})


@api_view(["POST"])
@lease_view
def skip(request: Request, member: Member, lease: Lease) -> Response:
    leases.skip_lease(lease)
    return Response(status=204)


@api_view(["POST"])
@lease_view
def renew(request: Request, member: Member, lease: Lease) -> Response:
    leases.renew_lease(lease)
    return Response(status=204)


@api_view(["POST"])
@lease_view
def release(request: Request, member: Member, lease: Lease) -> Response:
    leases.release_leases(Lease.objects.filter(pk=lease.pk))
    return Response(status=204)


@api_view(["PUT", "DELETE"])
@lease_view
def draft(request: Request, member: Member, lease: Lease, draft_id: UUID) -> Response:
    if request.method == "DELETE":
        drafts_of(lease).filter(pk=draft_id).delete()
        return Response(status=204)
    save_draft(lease, draft_id, read_body(request, DraftBody))
    return Response({"others": [describe_draft(other) for other in drafts_of(lease).exclude(pk=draft_id)]})
