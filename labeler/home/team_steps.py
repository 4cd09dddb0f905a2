"""The steps that come from working in a team: questions, rework, approvals and assignments."""

from collections.abc import Iterator

from django.template.defaultfilters import date
from django.utils import timezone

from labeler.datasets.models import State
from labeler.home.standing import Standing
from labeler.home.step import Step, some, url_of
from labeler.projects.access import Member
from labeler.teamwork.my_work import MOST_COUNTED, count_returned, count_to_approve, to_answer
from labeler.teamwork.progress import assignments_of, progress_of


def answer_questions(member: Member, standing: Standing) -> Iterator[Step]:
    if member.can_lead and standing.has_team and (count := to_answer(member).count()):
        url = url_of(member, "threads", show="unanswered")
        yield Step(f"{some(count, 'question')} from your team", "Each image waits for its answer.", "Answer", url)


def do_own_work(member: Member, standing: Standing) -> Iterator[Step]:
    if not member.can_review:
        return
    if standing.has_team and standing.open and (count := count_returned(member)):
        detail, url = "With an answer, or with comments on what to fix.", url_of(member, "review-returned")
        yield Step(f"{some(count, 'image')} came back to you", detail, "Open", url)
    if standing.counts[State.PENDING] and (count := count_to_approve(member)):
        title, url = f"{some(count, 'image', MOST_COUNTED)} to approve", url_of(member, "approve")
        yield Step(title, "Other people's work, which counts once you approve it.", "Approve", url)
    for assignment in assignments_of(member) if standing.has_team else ():
        if left := progress_of(assignment, member.user).counts.left:
            detail = f"It is due on {date(assignment.due, 'j F')}." if assignment.due else "It has no due date."
            url = url_of(member, "review-assignment", assignment.pk)
            yield Step(f"{some(left, 'image')} left in “{assignment.name}”", detail, "Start reviewing", url)


def chase_assignments(member: Member, standing: Standing) -> Iterator[Step]:
    overdue = member.project.assignments.filter(ended=None, due__lt=timezone.localdate())
    if member.can_lead and standing.has_team and (count := overdue.count()):
        title, url = f"{some(count, 'assignment')} overdue", url_of(member, "assignments")
        yield Step(title, "Move the date, or give the rest to other people.", "See them", url, can_wait=True)


def invite(member: Member, standing: Standing) -> Iterator[Step]:
    if member.can_own and standing.finished < standing.total and not standing.has_team:
        url = url_of(member, "team")
        yield Step("You are working alone", "Share the review by sending a link.", "Invite", url, can_wait=True)
