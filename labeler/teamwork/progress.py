"""How far an assignment has come, and whether its pace meets its date."""

import math
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from labeler.accounts.models import User
from labeler.datasets.models import Image, Review
from labeler.datasets.models.words import WAITING_STATES
from labeler.projects.access import Member
from labeler.review.models import Assignment, Part
from labeler.review.queues import TO_DO

WEEK = timedelta(days=7)  # that the pace is taken over
MOST_DAYS = 3650
IS_WAITING = Q(state__in=WAITING_STATES)
OWN_WORK = (Review.Action.REVIEW, Review.Action.GRID, Review.Action.OPINION)


@dataclass(frozen=True)
class Counts:
    total: int
    left: int
    waiting: int  # for an approval, or for a dispute to be settled

    @property
    def finished(self) -> int:
        return self.total - self.left - self.waiting


@dataclass(frozen=True)
class Progress:
    assignment: Assignment
    people: list[User]
    counts: Counts
    pace: float = 0  # images reviewed a day

    @property
    def days_left(self) -> int | None:
        """With today and the due date both counted."""
        due = self.assignment.due
        return max(0, (due - timezone.localdate()).days + 1) if due and not self.assignment.ended else None

    @property
    def needed(self) -> int | None:
        """Images a day, to meet the date."""
        return math.ceil(self.counts.left / self.days_left) if self.days_left else None

    @property
    def expected(self) -> date | None:
        """When the last image would be reviewed. A first day's work is not all in yet, so it forecasts no delay."""
        if not (self.pace and self.counts.left):
            return None
        day = timezone.localdate() + timedelta(days=min(MOST_DAYS, math.ceil(self.counts.left / self.pace) - 1))
        is_new = timezone.now() - self.assignment.created < timedelta(days=1)
        return None if is_new and day > (self.assignment.due or date.max) else day

    @property
    def status(self) -> str:
        counts, due = self.counts, self.assignment.due
        if counts.finished == counts.total:
            return "finished"
        if self.assignment.ended:
            return "ended"
        if self.days_left == 0:
            return "overdue"
        if not counts.left:
            return "waiting"
        if not self.pace:
            return "not started" if counts.left == counts.total else "stalled"
        if due is None or self.expected is None:
            return "under way"
        return "on track" if self.expected <= due else "behind"


@dataclass(frozen=True)
class PersonProgress:
    user: User
    left: int  # that they may take, which others may share
    reviewed: int  # of the assignment's images, since it was made


def images_of(assignment: Assignment) -> QuerySet[Image]:
    return Image.objects.filter(allotment__part__assignment=assignment)


def people_of(assignment: Assignment) -> list[User]:
    theirs = Part.people.through.objects.filter(part__assignment=assignment)
    return list(User.objects.filter(pk__in=theirs.values("user")).order_by("username"))


def count_images(images: QuerySet[Image]) -> Counts:
    counted = {"total": Count("pk"), "left": Count("pk", filter=TO_DO), "waiting": Count("pk", filter=IS_WAITING)}
    return Counts(**images.aggregate(**counted))


def is_finished(assignment: Assignment) -> bool:
    return not images_of(assignment).filter(TO_DO | IS_WAITING).exists()


def progress_of(assignment: Assignment, user: User | None = None) -> Progress:
    """Its counts and pace. With a `user`, those of the images that they may take."""
    if assignment.final_counts is not None:
        return Progress(assignment, people_of(assignment), Counts(**assignment.final_counts))
    images = images_of(assignment)
    if user:
        images = images.filter(allotment__part__in=assignment.parts.filter(people=user))
    now = timezone.now()
    since = max(assignment.created, now - WEEK)
    # An image's version is its last review, and reviews' ids rise with time.
    first = Review.objects.filter(created__gte=since).order_by("created").values_list("pk", flat=True).first()
    lately = images.filter(is_open=False, version__gte=first).count() if first else 0
    pace = lately / max(1, (now - since) / timedelta(days=1))
    return Progress(assignment, people_of(assignment), count_images(images), pace)


def progress_by_person(assignment: Assignment) -> list[PersonProgress]:
    images = images_of(assignment)
    left = dict(images.filter(TO_DO).order_by().values_list("allotment__part__people").annotate(Count("pk")))
    reviews = Review.objects.filter(image__in=images, action__in=OWN_WORK, created__gte=assignment.created)
    reviewed = dict(reviews.order_by().values_list("user").annotate(Count("image", distinct=True)))
    return [PersonProgress(user, left.get(user.pk, 0), reviewed.get(user.pk, 0)) for user in people_of(assignment)]


def assignments_of(member: Member) -> list[Assignment]:
    """Those that have not ended, the earliest due first."""
    theirs = member.project.assignments.filter(ended=None, parts__people=member.user).distinct()
    return sorted(theirs, key=lambda assignment: (assignment.due or date.max, assignment.pk))
