"""Questions and comments on an image, or on one place in it."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from judging.errors import Refused
from judging.geometry import Box
from labeler.accounts.models import User
from labeler.datasets.change_images import change_image
from labeler.datasets.models import Image, Mark, Review, State, Verdict
from labeler.datasets.state import Standing, lock_image
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review.approvals import awaiting_approval
from labeler.review.leases import live_leases, open_to, skip_lease
from labeler.review.models import Comment, Lease, Skip, Thread
from labeler.review.queues import blind_queues, holds
from labeler.review.reservations import reserve
from labeler.review.roles import people_with
from labeler.review.visible import visible_marks
from labeler.teamwork.models import Notice
from labeler.teamwork.notices import inbox_of, mark_read, notify

MAX_TEXT = 5000
MOST_COMMENTS = 500  # in one thread
REPEATS_WITHIN = timedelta(minutes=1)  # the same reply again, that soon, is a double click or a retry


@dataclass(frozen=True)
class Place:
    """Either may be missing: a mark that is not submitted yet has only its box."""

    mark: int | None = None
    box: Box | None = None


@transaction.atomic
def start_thread(member: Member, image_id: int, text: str, place: Place, *, is_question: bool) -> Thread:
    """Starts a thread, and tells the leads of a question. A repeat of an open thread returns that one."""
    image, user, text = lock_image(image_id), member.user, _checked(text)
    mark = _mark(member, image, place)
    box = place.box or (mark.to_mark().bounds if mark else None)
    own: dict[str, Any] = {"user": user, "mark": mark, "is_question": is_question}
    for same in image.threads.filter(resolved=None, comments__text=text, comments__user=user, **own):
        if same.box == (box and list(box)):
            return same
    attempt = image.attempts.filter(user=user).first() if member.is_tested else None
    waiting = awaiting_approval(image)
    in_round = image.state in (State.COLLECTING, State.DISPUTED)
    thread = image.threads.create(
        name=attempt.name if attempt else image.name,
        box=box and list(box),
        addressee=waiting[-1].user if waiting else None,
        awaits_answer=is_question,
        is_blind=in_round or any(holds(queue, image) for queue in blind_queues(member.project)),
        **own,
    )
    thread.comments.create(user=user, text=text)
    kind = Notice.Kind.QUESTION if is_question else Notice.Kind.COMMENT
    _tell(thread, user, kind, text, [*(_leads(image) if is_question else []), *filter(None, [thread.addressee])])
    return thread


def ask_and_move_on(member: Member, lease: Lease, text: str, place: Place) -> Thread:
    """Asks the leads, and keeps the image for the asker, who gets it first once it is answered."""
    with change_image(lease.image_id) as change:
        image = change.image
        thread = start_thread(member, image.pk, text, place, is_question=True)
        if thread.awaits_answer:
            skip_lease(lease)
            # Gold and blind reviews are for several people at once, and a lapsed lease holds nothing.
            is_only_theirs = not (
                lease.hand_id or lease.is_blind or live_leases().filter(image=image, marks=None).exists()
            )
            if is_only_theirs and image.is_open and open_to(Image.objects.filter(pk=image.pk), member.user).exists():
                reserve(change, member.user)
    return thread


@transaction.atomic
def reply(member: Member, thread: Thread, text: str) -> Comment:
    """Adds a comment, and reopens the thread. A lead's answers a question, and the asker's asks again."""
    user, text = member.user, _checked(text)
    lock_image(thread.image_id)
    thread.refresh_from_db()
    last = thread.comments.latest("pk")
    if (last.user_id, last.text) == (user.pk, text) and last.created > timezone.now() - REPEATS_WITHIN:
        return last
    if thread.comments.count() >= MOST_COMMENTS:
        raise Refused(f"A thread takes at most {MOST_COMMENTS} comments. Start a new one.")
    comment = thread.comments.create(user=user, text=text)
    people = [*User.objects.filter(pk__in=thread.comments.values("user")), *filter(None, [thread.addressee])]
    kind, thread.resolved = Notice.Kind.COMMENT, None
    if thread.is_question and user == thread.user:
        kind, thread.awaits_answer = Notice.Kind.QUESTION, True
        people += _leads(thread.image)
    elif thread.awaits_answer and member.can_lead:
        kind = Notice.Kind.ANSWER
        _stop_waiting(thread)
    thread.save(update_fields=["resolved", "awaits_answer"])
    mark_read(inbox_of(member).filter(thread=thread))
    _tell(thread, user, kind, text, people)
    return comment


@transaction.atomic
def set_resolved(member: Member, thread: Thread, is_resolved: bool) -> None:
    if not may_resolve(member, thread):
        raise PermissionDenied("Only a lead, its author or the person whose work it is about can do this.")
    lock_image(thread.image_id)
    thread.refresh_from_db()
    if is_resolved and thread.awaits_answer:
        _stop_waiting(thread)
    thread.resolved = (thread.resolved or timezone.now()) if is_resolved else None
    mark_read(inbox_of(member).filter(thread=thread))
    thread.save(update_fields=["resolved", "awaits_answer"])


def may_resolve(member: Member, thread: Thread) -> bool:
    return member.can_lead or (member.can_review and member.user.pk in (thread.user_id, thread.addressee_id))


def current_mark(thread: Thread) -> Mark | None:
    """Its mark as later fixes have left it."""
    if thread.mark_id is None:
        return None
    marks = Mark.objects.filter(image=thread.image_id)
    replaced = dict(marks.values_list("pk", "replaces"))
    for pk in marks.filter(is_current=True).values_list("pk", flat=True):
        earlier: int | None = pk
        while earlier and earlier != thread.mark_id:
            earlier = replaced.get(earlier)
        if earlier:
            return marks.named().get(pk=pk)
    return None


def pin_comments(review: Review, author: User, **_: object) -> None:
    """Work was sent back. Each comment that the approver left on a mark becomes a thread, which outlasts its fix."""
    image, sender = review.image, review.user
    assert sender
    earlier = Standing(image.verdicts.filter(advisory=False, review__lt=review.pk))
    about = {"name": image.name, "user": sender, "addressee": author, "is_rework": True}
    for verdict in review.verdicts.exclude(comment="").select_related("mark").order_by("pk"):
        if verdict.subject == Verdict.Subject.ANNOTATION:
            about_notice = {"subject": image.name, "text": verdict.comment, "image": image, "review": review}
            notify([author], sender, image.project_id, Notice.Kind.REWORK, **about_notice)
        elif (mark := verdict.mark) and getattr(earlier.on_mark(mark), "comment", "") != verdict.comment:
            thread = image.threads.create(mark=mark, box=mark.to_mark().bounds, **about)
            thread.comments.create(user=sender, text=verdict.comment)


def _stop_waiting(thread: Thread) -> None:
    thread.awaits_answer = False
    Skip.objects.filter(image=thread.image_id, user=thread.user_id).delete()
    mark_read(Notice.objects.filter(thread=thread, kind=Notice.Kind.QUESTION))  # for the other leads


def _mark(member: Member, image: Image, place: Place) -> Mark | None:
    # The ids of gold's marks name no row, and a refusal would give that away.
    if place.mark is None or member.is_tested:
        return None
    if (mark := visible_marks(member).filter(image=image, pk=place.mark).first()) is None:
        raise Refused(f"{image.name} has no mark {place.mark}.")
    return mark


def _leads(image: Image) -> list[User]:
    """The project's leads, or else the operators: one that was made from the command line may have none."""
    leads = people_with(Role.LEAD, image.project_id)
    return list(leads or people_with(Role.LEAD, image.project_id, with_operators=True))


def _tell(thread: Thread, sender: User, kind: Notice.Kind, text: str, people: list[User]) -> None:
    project_id = thread.image.project_id
    members = people_with(Role.VIEWER, project_id, with_operators=True).filter(pk__in=[user.pk for user in people])
    notify(members, sender, project_id, kind, subject=thread.name, text=text, image=thread.image, thread=thread)


def _checked(text: str) -> str:
    if not (text := text.strip()):
        raise Refused("Write something first.")
    if len(text) > MAX_TEXT:
        raise Refused(f"A comment has at most {MAX_TEXT:,} characters, and this has {len(text):,}.")
    return text
