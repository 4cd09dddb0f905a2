"""Queues, and what one person has skipped or left as a draft."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from django.shortcuts import get_object_or_404
from pydantic import Field, StringConstraints
from rest_framework.request import Request

from labeler.api import Body, Page, PageQuery, Query, Resource, each, endpoint, page_of
from labeler.datasets.resources import ImageFilter
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review import end_rounds, queues
from labeler.review.leases import skips_of
from labeler.review.models import Order, Queue
from labeler.review.own_work import drafts_in


class QueueResource(Resource):
    id: int
    name: str
    description: str
    filter: ImageFilter
    order: Order
    opinions: int
    is_by_referral: bool = Field(description="It holds only what a plan's judge has sent to it.")


class CountedQueue(QueueResource):
    left: int = Field(description="How many images it still holds.")
    is_exact: bool = Field(description="False if `left` is an estimate, which it is only when you ask for one.")


class CountQuery(Query):
    estimate: bool = Field(False, description="In a large project, count only a sample, which is far quicker.")


class DefaultQueue(Resource):
    left: int = Field(description="How many images are still to review.")
    skipped: int = Field(description="How many you have skipped.")


class NewQueue(Body):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
    filter: ImageFilter = Field(default_factory=ImageFilter)
    order: Order = Order.NAME
    opinions: int = Field(1, ge=1, le=9, description="Reviews of each image. Above 1, they are blind.")


class DraftSummary(Resource):
    id: UUID
    image: int
    saved: datetime


@endpoint("GET", Role.VIEWER)
def get_default_queue(request: Request, member: Member) -> DefaultQueue:
    """Count what is left in the queue of all images."""
    left = queues.count_left(queues.default_queue(member.project))
    return DefaultQueue(left=left, skipped=skips_of(member.user, member.project).count())


@endpoint("GET", Role.VIEWER)
def list_queues(request: Request, member: Member, query: PageQuery) -> Page[QueueResource]:
    """List the saved queues."""
    return page_of(request, query, member.project.queues.all(), ["name"], each(_queue))


@endpoint("POST", Role.LEAD, status=201)
def add_queue(request: Request, member: Member, body: NewQueue) -> CountedQueue:
    """Save a filter as a queue."""
    return _counted(queues.add_queue(member.project, body.name, body.filter.filters(), body.order, body.opinions))


@endpoint("GET", Role.VIEWER)
def get_queue(request: Request, member: Member, queue_id: int, query: CountQuery) -> CountedQueue:
    """Count what is left in a queue."""
    return _counted(get_object_or_404(member.project.queues, pk=queue_id), estimate=query.estimate)


@endpoint("DELETE", Role.LEAD)
def delete_queue(request: Request, member: Member, queue_id: int) -> None:
    """Delete a queue.

    Its reviews are kept. Images that waited for more blind opinions go back to work.
    """
    end_rounds.delete_queue(get_object_or_404(member.project.queues, pk=queue_id))


@endpoint("DELETE", Role.REVIEWER)
def clear_skips(request: Request, member: Member) -> None:
    """Let the images that you skipped back into your queues."""
    skips_of(member.user, member.project).delete()


@endpoint("GET", Role.VIEWER)
def list_drafts(request: Request, member: Member, query: PageQuery) -> Page[DraftSummary]:
    """List your unsubmitted work.

    Leasing the image gives the drafts themselves.
    """
    drafts = drafts_in(member).filter(attempt=None).defer("work")
    return page_of(request, query, drafts, ["image_id", "pk"], each(lambda d: DraftSummary.of(d, image=d.image_id)))


def _queue(queue: Queue) -> QueueResource:
    return QueueResource.of(queue, filter=ImageFilter.of(queue.filters))


def _counted(queue: Queue, *, estimate: bool = False) -> CountedQueue:
    left, is_exact = queues.estimate_left(queue) if estimate else (queues.count_left(queue), True)
    return CountedQueue.of(_queue(queue), left=left, is_exact=is_exact)
