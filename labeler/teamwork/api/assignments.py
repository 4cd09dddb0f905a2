"""Assignments, and each person's own work."""

from datetime import date, datetime
from typing import Annotated, Literal

from django.shortcuts import get_object_or_404
from pydantic import Field, StringConstraints
from rest_framework.request import Request

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.api import Body, Page, PageQuery, Resource, RowId, each, endpoint, page_of
from labeler.datasets.filters import filter_images
from labeler.datasets.resources import ImageFilter
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review import take_items
from labeler.review.items import describe_item
from labeler.review.models import Assignment, Lease, Order
from labeler.review.queues import queue_images
from labeler.review.resources import ItemResource
from labeler.review.roles import people_with
from labeler.teamwork import assign_work
from labeler.teamwork.my_work import waiting_for
from labeler.teamwork.progress import Progress, people_of, progress_by_person, progress_of

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
Status = Literal["not started", "under way", "on track", "behind", "stalled", "overdue", "waiting", "finished", "ended"]


class AssignmentProgress(Resource):
    status: Status
    total: int
    left: int = Field(description="Still to review.")
    waiting: int = Field(description="For an approval, or for a dispute to be settled.")
    finished: int
    pace: float = Field(description="Images reviewed a day, over the last week.")
    needed: int | None = Field(description="Images a day that would meet the date.")
    expected: date | None = Field(description="When the last would be reviewed, at this pace.")


class AssignmentResource(Resource):
    id: int
    name: str
    note: str
    people: list[str]
    is_divided: bool
    due: date | None
    queue: int | None = Field(description="The one that it was made from.")
    created: datetime
    ended: datetime | None
    progress: AssignmentProgress | None = Field(description="Null for a reviewer, while gold is mixed in.")


class AssigneeProgress(Resource):
    person: str
    left: int = Field(description="Images that they may take. Others may share them.")
    reviewed: int


class AssignmentDetails(AssignmentResource):
    by_person: list[AssigneeProgress]


class NewAssignment(Body):
    """Give a `queue`, or a `filter` or `images` or both. With none, it has every image still to review."""

    name: Name
    people: list[str] = Field(min_length=1, max_length=1000, description="Their usernames.")
    is_divided: bool = Field(False, description="Each gets an equal part. Otherwise they all take from the whole.")
    due: date | None = None
    note: Note = ""
    queue: RowId | None = None
    filter: ImageFilter = Field(default_factory=ImageFilter)
    images: list[RowId] | None = Field(None, max_length=10_000)
    order: Order = Field(Order.NAME, description="A queue keeps its own.")
    with_finished: bool = Field(False, description="Also the selection's finished images, for a second pass.")


class AssignmentChange(Body):
    """What is left out stays as it is."""

    name: Name | None = None
    people: list[str] | None = Field(None, min_length=1, max_length=1000)
    is_divided: bool | None = None
    due: date | None = Field(None, description="Null removes it.")
    note: Note | None = None
    even_out: bool = Field(False, description="Divide what is left anew, even among the same people.")


class AssignmentQuery(PageQuery):
    is_open: bool | None = None


class MyWorkResource(Resource):
    assignments: list[AssignmentResource] = Field(description="With the progress of the images that you may take.")
    returned: int = Field(description="Images that were sent back to you, or on which you have an answer.")
    to_approve: int = Field(description="It stops at 1,001.")
    to_answer: int
    asked: int = Field(description="Your questions that have no answer yet.")
    unread: int


class NextOwnItem(Body):
    queue: None = Field(None, description="Always null. It is here so that any queue's request can be sent.")
    holding: list[RowId] = Field([], max_length=5000, description="Leases that you have in hand and do not want again.")


@endpoint("GET", Role.LEAD)
def list_assignments(request: Request, member: Member, query: AssignmentQuery) -> Page[AssignmentResource]:
    """List assignments, the newest first."""
    assignments = member.project.assignments.all()
    if query.is_open is not None:
        assignments = assignments.filter(ended__isnull=query.is_open)
    return page_of(request, query, assignments, ["-pk"], each(lambda one: _assignment(member, progress_of(one))))


@endpoint("POST", Role.LEAD, status=201)
def add_assignment(request: Request, member: Member, body: NewAssignment) -> AssignmentDetails:
    """Give images to some people, and keep them from everyone else.

    It has the images that match now, less those that another assignment has.
    """
    project, filters = member.project, body.filter.filters()
    queue = get_object_or_404(project.queues, pk=body.queue) if body.queue else None
    if queue and (filters or body.images is not None):
        raise Refused("Give a queue or a selection, not both.")
    chosen = filter_images(project, filters)
    chosen = chosen if body.images is None else chosen.filter(pk__in=body.images)
    images = (
        queue_images(queue) if queue else assign_work.selected(chosen, body.order, with_finished=body.with_finished)
    )
    terms = assign_work.Terms(body.name, people_named(member, body.people), body.is_divided, body.due, body.note)
    return _details(member, assign_work.assign(member, images, terms, queue))


@endpoint("GET", Role.LEAD)
def get_assignment(request: Request, member: Member, assignment_id: int) -> AssignmentDetails:
    """Fetch an assignment's progress, in all and by person."""
    return _details(member, get_object_or_404(member.project.assignments, pk=assignment_id))


@endpoint("PATCH", Role.LEAD)
def change_assignment(
    request: Request, member: Member, assignment_id: int, body: AssignmentChange
) -> AssignmentDetails:
    """Reassign what is left, or change the date."""
    old = get_object_or_404(member.project.assignments, pk=assignment_id)
    terms = assign_work.Terms(
        name=body.name or old.name,
        people=people_named(member, body.people) if body.people else people_of(old),
        is_divided=old.is_divided if body.is_divided is None else body.is_divided,
        due=body.due if "due" in body.model_fields_set else old.due,
        note=old.note if body.note is None else body.note,
    )
    assign_work.reassign(member, old, terms, even_out=body.even_out)
    return _details(member, old)


@endpoint("POST", Role.LEAD)
def end_assignment(request: Request, member: Member, assignment_id: int) -> AssignmentDetails:
    """End an assignment early, so that what is left goes back to everyone."""
    assignment = get_object_or_404(member.project.assignments, pk=assignment_id)
    assign_work.end_assignment(assignment)
    return _details(member, assignment)


@endpoint("GET", Role.REVIEWER)
def get_my_work(request: Request, member: Member) -> MyWorkResource:
    """Count what waits for you."""
    work = waiting_for(member)
    return MyWorkResource.of(work, assignments=[_assignment(member, progress) for progress in work.assignments])


@endpoint("POST", Role.REVIEWER)
def lease_assigned(request: Request, member: Member, assignment_id: int, body: NextOwnItem) -> ItemResource | None:
    """Lease your next item of one assignment."""
    assignment = get_object_or_404(member.project.assignments, pk=assignment_id)
    return _item(member, take_items.take_assigned(member, assignment, body.holding))


@endpoint("POST", Role.REVIEWER)
def lease_returned(request: Request, member: Member, body: NextOwnItem) -> ItemResource | None:
    """Lease the next item that was sent back to you, or on which your question was answered."""
    return _item(member, take_items.take_returned(member, body.holding))


@endpoint("POST", Role.REVIEWER)
def lease_to_approve(request: Request, member: Member, body: NextOwnItem) -> ItemResource | None:
    """Lease the next item that awaits your approval.

    Submitting it, with any fixes, approves it. Sending it back returns it to its author.
    """
    return _item(member, take_items.take_to_approve(member, body.holding))


def people_named(member: Member, names: list[str]) -> list[User]:
    found = list(people_with(Role.REVIEWER, member.project.pk, with_operators=True).filter(username__in=names))
    if unknown := set(names) - {user.username for user in found}:
        raise Refused(f"Nobody named {min(unknown)!r:.80} can review in this project.")
    return found


def _item(member: Member, lease: Lease | None) -> ItemResource | None:
    return describe_item(member, lease) if lease else None


def _assignment(member: Member, progress: Progress) -> AssignmentResource:
    assignment, counts = progress.assignment, progress.counts
    figures = AssignmentProgress.of(progress, **vars(counts), finished=counts.finished)
    return AssignmentResource.of(
        assignment,
        people=[user.username for user in progress.people],
        queue=assignment.queue_id,
        progress=None if member.is_tested else figures,  # the counts would not move for gold
    )


def _details(member: Member, assignment: Assignment) -> AssignmentDetails:
    people = [] if assignment.ended else progress_by_person(assignment)
    by_person = [AssigneeProgress.of(one, person=one.user.username) for one in people]
    return AssignmentDetails.of(_assignment(member, progress_of(assignment)), by_person=by_person)
