"""All that waits for one person."""

from dataclasses import dataclass

from django.db.models import QuerySet

from labeler.projects.access import Member
from labeler.review.approvals import to_approve
from labeler.review.leases import skips_of
from labeler.review.models import Thread
from labeler.review.reservations import reservations
from labeler.review.visible import visible_threads
from labeler.teamwork.notices import count_unread
from labeler.teamwork.progress import Progress, assignments_of, progress_of

MOST_COUNTED = 1000


@dataclass(frozen=True)
class MyWork:
    assignments: list[Progress]
    returned: int  # sent back to them, or answered
    to_approve: int  # it stops just above MOST_COUNTED
    to_answer: int
    asked: int  # their questions that have no answer yet
    unread: int


def waiting_for(member: Member) -> MyWork:
    return MyWork(
        assignments=[progress_of(one, member.user) for one in assignments_of(member)],
        returned=count_returned(member),
        to_approve=count_to_approve(member),
        to_answer=to_answer(member).count(),
        asked=visible_threads(member).filter(awaits_answer=True, user=member.user).count(),
        unread=count_unread(member),
    )


def count_returned(member: Member) -> int:
    theirs = reservations().filter(user=member.user, image__project=member.project)
    return theirs.exclude(image__in=skips_of(member.user, member.project).values("image")).count()


def count_to_approve(member: Member) -> int:
    return to_approve(member).values("pk")[: MOST_COUNTED + 1].count() if member.can_review else 0


def to_answer(member: Member) -> QuerySet[Thread]:
    """Other people's questions that await an answer, if this member is a lead."""
    questions = visible_threads(member).filter(awaits_answer=True).exclude(user=member.user)
    return questions if member.can_lead else questions.none()
