"""How many images were finished when, and how fast each person works."""

import itertools
import math
import statistics
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from labeler.datasets.models import Review
from labeler.datasets.models.words import FINISHED_STATES
from labeler.datasets.tallies import count_states
from labeler.projects.models import Project

MAX_DAYS = 30
MAX_TIMED = 10_000
BREAK_SECONDS = 300
WEEK = timedelta(days=7)
IN_EDITOR = (Review.Action.REVIEW, Review.Action.OPINION, Review.Action.REWORK)
LOOKED_AT = (Review.Action.REVIEW, Review.Action.GRID, Review.Action.AGREEMENT, Review.Action.SETTLEMENT)


@dataclass(frozen=True)
class ProgressPeriod:
    start: datetime
    end: datetime
    finished: int
    finished_by_end: int


@dataclass(frozen=True)
class ReviewerPace:
    name: str
    reviews: int
    seconds: float | None  # the median from one submission to their next


@dataclass(frozen=True)
class ProgressFigures:
    total: int
    finished: int
    periods: list[ProgressPeriod]
    is_hourly: bool
    days_left: int | None  # at the pace of people's reviews in the last week
    paces: list[ReviewerPace]
    is_pace_sampled: bool


def progress_in(project: Project) -> ProgressFigures:
    counts, now = count_states(project), timezone.localtime()
    finished = sum(counts[state] for state in FINISHED_STATES)
    is_hourly = now - project.created < timedelta(days=2)
    step = timedelta(hours=1) if is_hourly else timedelta(days=1)
    start = now.replace(hour=now.hour if is_hourly else 0, minute=0, second=0, microsecond=0)
    earliest = min(max(project.created, now - timedelta(days=MAX_DAYS - 1)), now - 5 * step)
    periods: list[ProgressPeriod] = []
    by_end = finished
    while start + step > earliest:
        count = finishing_reviews(project, start, start + step).count()
        periods.insert(0, ProgressPeriod(start, start + step, count, by_end))
        start, by_end = start - step, by_end - count

    lately = finishing_reviews(project, now - WEEK, now).filter(action__in=LOOKED_AT).count()
    days = min(WEEK, max(now - project.created, timedelta(days=1))) / timedelta(days=1)
    left = counts.total() - finished
    days_left = math.ceil(left * days / lately) if lately and left else None
    return ProgressFigures(counts.total(), finished, periods, is_hourly, days_left, *_paces(project))


def reviews_in(project: Project, **of_image: Any) -> QuerySet[Review]:
    """The project's reviews. With a join, SQLite would start from all its images, and not from the few reviews."""
    return Review.objects.filter(Exists(project.images.filter(pk=OuterRef("image"), **of_image)))


def finishing_reviews(project: Project, start: datetime, end: datetime) -> QuerySet[Review]:
    """The reviews of that time that were the last to decide anything on a finished image."""
    decides = ~Q(action__in=[Review.Action.OPINION, Review.Action.REVOKE])
    later = Review.objects.filter(decides, image=OuterRef("image"), pk__gt=OuterRef("pk"))
    finished = reviews_in(project, state__in=FINISHED_STATES)
    return finished.filter(decides, ~Exists(later), created__gte=start, created__lt=end)


def editor_reviews(project: Project) -> QuerySet[Review]:
    """People's recent reviews in the editor, the latest first."""
    recent = reviews_in(project).filter(created__gte=timezone.now() - timedelta(days=MAX_DAYS))
    return recent.filter(action__in=IN_EDITOR).exclude(user=None).order_by("-created")


def _paces(project: Project) -> tuple[list[ReviewerPace], bool]:
    rows = list(editor_reviews(project).values_list("judge", "created")[:MAX_TIMED])
    times = defaultdict(list)
    for name, created in rows:
        times[name].append(created)
    # Gold takes their time too, and would otherwise be charged to the image after it.
    gold = project.attempts.filter(answered__gte=rows[-1][1] if rows else timezone.now())
    answers = list(gold.order_by("-answered").values_list("user__username", "answered")[:MAX_TIMED])
    paces = []
    for name, own in sorted(times.items()):
        moments = sorted([*own, *(answered for who, answered in answers if who == name and answered)])
        gaps = [(later - earlier).total_seconds() for earlier, later in itertools.pairwise(moments)]
        working = [gap for gap in gaps if gap <= BREAK_SECONDS]
        paces.append(ReviewerPace(name, len(own), statistics.median(working) if working else None))
    return paces, len(rows) == MAX_TIMED
