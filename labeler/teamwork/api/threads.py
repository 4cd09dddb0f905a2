"""Questions and comments."""

from datetime import datetime
from typing import Annotated, Self

from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from pydantic import Field, model_validator
from rest_framework.request import Request

from labeler.api import Body, Page, PageQuery, Resource, RowId, each, endpoint, page_of
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review.api.leases import lease_view
from labeler.review.leases import openable_images
from labeler.review.models import Comment, Lease, Thread
from labeler.review.visible import visible_threads
from labeler.teamwork import threads

Fraction = Annotated[float, Field(ge=0, le=1)]


class CommentResource(Resource):
    author: str
    text: str
    created: datetime


class ThreadResource(Resource):
    id: int
    image: int
    name: str = Field(description="The image's.")
    mark: int | None = Field(description="Its mark as later fixes have left it, if that is still current.")
    box: tuple[float, float, float, float] | None = Field(description="Where it was pinned, in fractions.")
    is_question: bool
    awaits_answer: bool
    resolved: datetime | None
    may_resolve: bool
    comments: list[CommentResource] = Field(description="Oldest first.")


class NewComment(Body):
    text: str = Field(max_length=threads.MAX_TEXT)


class PinnedComment(NewComment):
    mark: RowId | None = None
    box: tuple[Fraction, Fraction, Fraction, Fraction] | None = Field(None, description="By default, the mark's.")

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.box and (self.box[0] > self.box[2] or self.box[1] > self.box[3]):
            raise ValueError("A box is x0, y0, x1, y1, with its top left corner first.")
        return self

    @property
    def place(self) -> threads.Place:
        return threads.Place(self.mark, self.box)


class NewThread(PinnedComment):
    image: RowId
    is_question: bool = Field(False, description="The leads are asked to answer.")


class ThreadChange(Body):
    is_resolved: bool


class ThreadQuery(PageQuery):
    image: RowId | None = None
    is_open: bool | None = None
    awaits_answer: bool | None = None


@endpoint("GET", Role.VIEWER)
def list_threads(request: Request, member: Member, query: ThreadQuery) -> Page[ThreadResource]:
    """List the threads that you may read, oldest first."""
    found = _threads(member).filter(**query.given("image", "awaits_answer"))
    if query.is_open is not None:
        found = found.filter(resolved__isnull=query.is_open)
    return page_of(request, query, found, ["pk"], each(lambda thread: _thread(member, thread)))


@endpoint("POST", Role.REVIEWER, status=201)
def start_thread(request: Request, member: Member, body: NewThread) -> ThreadResource:
    """Comment on an image or a mark, or ask about it.

    Sending the same again changes nothing.
    """
    image = get_object_or_404(openable_images(member), pk=body.image)
    thread = threads.start_thread(member, image.pk, body.text, body.place, is_question=body.is_question)
    return _fetched(member, thread.pk)


@endpoint("POST", Role.REVIEWER, guard=lease_view, status=201)
def ask_about_lease(request: Request, member: Member, lease: Lease, body: PinnedComment) -> ThreadResource:
    """Ask the leads about the item, and put it aside.

    No other reviewer gets it meanwhile, and it comes back to you first once it is answered.
    """
    return _fetched(member, threads.ask_and_move_on(member, lease, body.text, body.place).pk)


@endpoint("GET", Role.VIEWER)
def get_thread(request: Request, member: Member, thread_id: int) -> ThreadResource:
    """Fetch one thread."""
    return _fetched(member, thread_id)


@endpoint("PATCH", Role.REVIEWER)
def change_thread(request: Request, member: Member, thread_id: int, body: ThreadChange) -> ThreadResource:
    """Resolve a thread, or open it again."""
    threads.set_resolved(member, get_object_or_404(visible_threads(member), pk=thread_id), body.is_resolved)
    return _fetched(member, thread_id)


@endpoint("POST", Role.REVIEWER, status=201)
def add_comment(request: Request, member: Member, thread_id: int, body: NewComment) -> ThreadResource:
    """Reply in a thread.

    A lead's reply answers a question.
    """
    threads.reply(member, get_object_or_404(visible_threads(member), pk=thread_id), body.text)
    return _fetched(member, thread_id)


def _threads(member: Member) -> QuerySet[Thread]:
    comments = Comment.objects.select_related("user").order_by("pk")
    return visible_threads(member).prefetch_related(Prefetch("comments", comments))


def _fetched(member: Member, thread_id: int) -> ThreadResource:
    return _thread(member, get_object_or_404(_threads(member), pk=thread_id))


def _thread(member: Member, thread: Thread) -> ThreadResource:
    mark = threads.current_mark(thread)
    return ThreadResource.of(
        thread,
        image=thread.image_id,
        mark=mark and mark.pk,
        may_resolve=threads.may_resolve(member, thread),
        comments=[CommentResource.of(one, author=one.user.username) for one in thread.comments.all()],
    )
