"""The grid's sheets."""

from datetime import datetime
from typing import Literal

from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from labeler.api import Body, Resource, RowId, endpoint
from labeler.datasets.resources import StoredMarkResource, describe_mark
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review import grid, queues
from labeler.review.grid_orders import GridOrder


class NextSheet(Body):
    label: str
    queue: RowId | None = Field(None, description="A queue's id, to keep to its images and marks.")
    order: Literal["surest", "least-sure", "oddest", "alike"] = Field(
        "surest", description="`oddest` and `alike` need a project prepared for search."
    )
    show: grid.Show = Field(grid.Show.UNDECIDED, description="`unseen` is accepted, but by nobody who looked at it.")
    since: int | None = Field(None, ge=0, lt=2**63, description="For `accepted`: the last sheet's, to go on from it.")


class SheetLease(Resource):
    lease: int
    expires: datetime
    marks: list[StoredMarkResource]


class Sheet(Resource):
    leases: list[SheetLease] = Field(description="One for each image. Empty when no mark is left for you.")
    since: int = Field(description="Marks that a person has looked at after this verdict are left out.")


@endpoint("POST", Role.REVIEWER)
def lease_sheet(request: Request, member: Member, body: NextSheet) -> Sheet:
    """Lease a sheet of marks that have one label.

    Submit each lease as any other. This gives back what you still hold of the sheet before.
    """
    project = member.project
    queue = get_object_or_404(project.queues, pk=body.queue) if body.queue else queues.default_queue(project)
    through = grid.begin_pass(member, queue, body.show, body.since)
    leases, marks = grid.take_sheet(member, body.label, GridOrder(body.order), through)
    return Sheet(
        since=through.since,
        leases=[
            SheetLease.of(
                lease, lease=lease.pk, marks=[describe_mark(m) for m in marks if m.image_id == lease.image_id]
            )
            for lease in leases
        ],
    )
