"""Each person's work, day by day."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import ExtractHour, ExtractMinute, Floor, TruncDate
from django.utils import timezone

from judging.errors import Refused
from judging.spreadsheets import as_text
from labeler.datasets.models import Decision, Image, Kind, Mark, Review, Verdict
from labeler.projects.access import Member
from labeler.review.models import Thread

MOST_DAYS, USUAL_DAYS = 366, 14
SPELL = 5  # minutes
Action = Review.Action
OWN_WORK = (Action.REVIEW, Action.OPINION, Action.GRID, Action.AUDIT)
BY_HAND = (*OWN_WORK, Action.APPROVAL, Action.REWORK, Action.SETTLEMENT)
COLUMNS = {
    "images": "Images",
    "accepted": "Marks accepted",
    "rejected": "Marks rejected",
    "drawn": "Marks drawn",
    "fixed": "Marks fixed",
    "returned": "Sent back to them",
    "approved": "Approvals given",
    "sent_back": "Sent back by them",
    "questions": "Questions",
    "minutes": "Minutes",
}


@dataclass(frozen=True)
class Line:
    person: str
    day: date | None  # None on a total
    counts: Counter[str]

    @property
    def cells(self) -> list[int]:
        return [self.counts[name] for name in COLUMNS]


def span_of(first: date | None, last: date | None) -> tuple[date, date]:
    last = last or timezone.localdate()
    if not all(2000 <= day.year <= 9000 for day in (first or last, last)):
        raise Refused("Choose days from the year 2000 on.")
    first = first or last - timedelta(days=USUAL_DAYS - 1)
    if first > last:
        raise Refused("The first day is after the last.")
    if (last - first).days >= MOST_DAYS:
        raise Refused(f"A report covers at most {MOST_DAYS} days.")
    return first, last


def work_by_day(member: Member, first: date, last: date) -> list[Line]:
    """By person, and then by day. A lead sees everyone, and others themselves."""
    counts: defaultdict[tuple[str, date], Counter[str]] = defaultdict(Counter)
    start, end = (timezone.make_aware(datetime.combine(day, time())) for day in (first, last + timedelta(days=1)))
    for rows, person, when, columns in _sources(member, start, end):
        by_day = rows.annotate(person=person, day=TruncDate(when)).order_by().values("person", "day")
        for row in by_day.annotate(**{f"n_{name}": count for name, count in columns.items()}):
            if row["person"] and (member.can_lead or row["person"] == member.user.username):
                counts[row["person"], row["day"]].update({name: row[f"n_{name}"] for name in columns})
    lines = [Line(person, day, own) for (person, day), own in sorted(counts.items())]
    for line in lines:
        line.counts["minutes"] *= SPELL
    return lines


def totals_of(lines: list[Line]) -> list[Line]:
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for line in lines:
        totals[line.person].update(line.counts)
    return [Line(person, None, counts) for person, counts in totals.items()]


def as_csv(lines: list[Line]) -> str:
    file = io.StringIO()
    csv.writer(file).writerows(
        [["person", "day", *COLUMNS], *([as_text(one.person), one.day, *one.cells] for one in lines)]
    )
    return "\ufeff" + file.getvalue()  # the mark tells a spreadsheet that it is UTF-8


def _sources(
    member: Member, start: datetime, end: datetime
) -> Iterator[tuple[QuerySet[Any], Any, str, dict[str, Count]]]:
    """Rows, whose each is, the name of its time, and what to count. Work on images that were deleted since counts."""
    in_project = Exists(Image.with_deleted.filter(pk=OuterRef("image"), project=member.project))
    reviews = Review.objects.filter(in_project, created__gte=start, created__lt=end, user__isnull=False)
    by_hand, own = reviews.filter(action__in=BY_HAND, job=None), Q(action__in=OWN_WORK)
    spell = Floor((ExtractHour("created") * 60 + ExtractMinute("created")) / SPELL)
    counted = {
        "images": Count("image", filter=own, distinct=True),
        "approved": Count("pk", filter=Q(action=Action.APPROVAL)),
        "sent_back": Count("pk", filter=Q(action=Action.REWORK)),
        "minutes": Count(spell, distinct=True),
    }
    yield by_hand, F("user__username"), "created", counted

    # A mark counts once a day for one person, however often it is submitted or fixed. A fix keeps its position.
    verdicts = Verdict.objects.filter(review__in=by_hand.filter(own), mark__isnull=False)
    place = F("image") * 2**20 + F("mark__position")
    counted = {f"{one}ed": Count(place, filter=Q(decision=one), distinct=True) for one in Decision.values}
    yield verdicts, F("review__user__username"), "review__created", counted

    theirs = by_hand.filter(annotation__user=F("user"), annotation__author_kind=Kind.PERSON)
    marks = Mark.objects.filter(
        annotation__in=theirs.values("annotation"), annotation__created__gte=start, annotation__created__lt=end
    )
    counted = {"drawn": Count("pk", filter=Q(replaces=None)), "fixed": Count("replaces")}
    yield marks, F("annotation__user__username"), "annotation__created", counted

    earlier = Review.objects.filter(image=OuterRef("image"), pk__lt=OuterRef("pk")).exclude(approval="").order_by("-pk")
    reworks = reviews.filter(action=Action.REWORK).alias(last=Subquery(earlier.values("approval")[:1]))
    author = Subquery(earlier.values("user__username")[:1])
    yield reworks.exclude(last=Review.Approval.GIVEN), author, "created", {"returned": Count("pk")}

    questions = Thread.objects.filter(in_project, is_question=True, created__gte=start, created__lt=end)
    yield questions, F("user__username"), "created", {"questions": Count("pk")}
