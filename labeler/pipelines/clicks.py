"""Clicks in the editor become masks. The model runs in a worker, and the request waits for it."""

import time

from pydantic import Field, StrictBool
from rest_framework.request import Request

from judging.errors import Refused
from judging.marks import Fraction, OrderedBox
from judging.rle import PixelMask
from judging.routes.config import DEFAULTS
from labeler.api import Body, Resource, endpoint
from labeler.jobs.control import start_job
from labeler.jobs.kinds import JobKind, Store
from labeler.jobs.models import UNFINISHED, Item
from labeler.pipelines.embeddings import embedding_of, find_mask, view_of
from labeler.pipelines.job_kinds import CLICK
from labeler.pipelines.routes import find_route
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review.api.leases import lease_view
from labeler.review.models import Lease

PATIENCE_SECONDS = 10
POLL_SECONDS = 0.01


class SegmentClicks(Body):
    """With neither, the image is only made ready."""

    box: OrderedBox | None = None
    clicks: list[tuple[Fraction, Fraction, StrictBool]] = Field([], max_length=100)


class SegmentedMask(Resource):
    mask: PixelMask | None


class SegmentWaiting(Resource):
    waiting: bool = True


@endpoint("POST", Role.REVIEWER, guard=lease_view, statuses={SegmentWaiting: 202})
def segment_clicks(
    request: Request, member: Member, lease: Lease, body: SegmentClicks
) -> SegmentedMask | SegmentWaiting:
    """Make a pixel mask from a box and clicks.

    A click is `[x, y, belongs]`. 202 means "ask again": the first click may have to wait for the model's download.
    """
    answer = ask_worker(member, lease, CLICK, body)
    return SegmentWaiting() if answer is None else SegmentedMask.model_validate_json(answer)


def ask_worker(member: Member, lease: Lease, kind: JobKind, question: Body) -> str | None:
    """The outcome of a job about the leased image, or None if it takes too long."""
    return wait_for_worker(member, kind, Item(name=lease.image.name, image=lease.image, payload=question.model_dump()))


def wait_for_worker(member: Member, kind: JobKind, item: Item) -> str | None:
    """The item's outcome, or None if it takes too long. Its job is not kept."""
    job = start_job(member.project, kind, "Click", [item], member.user)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while job.items.filter(state__in=UNFINISHED).exists():
            if time.monotonic() > deadline:
                return None
            time.sleep(POLL_SECONDS)
        item = job.items.select_related("job").get()
        if item.state != Item.State.DONE:
            raise Refused(item.job.error or item.outcome)
        return item.outcome
    finally:
        job.delete()


def click_item(item: Item) -> Store:
    assert item.image is not None
    route = find_route(item.job.project, DEFAULTS["segment"], "segment")
    asked = SegmentClicks.model_validate(item.payload)
    if not (asked.box or asked.clicks):
        embedding_of(route, view_of(item.image))
        return SegmentedMask(mask=None).model_dump_json
    return SegmentedMask(mask=find_mask(route, item.image, asked.box, asked.clicks)).model_dump_json
