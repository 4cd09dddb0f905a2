"""The report of each person's work."""

from datetime import date

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from labeler.api import Query, Resource, endpoint
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.teamwork.pages.report import csv_response
from labeler.teamwork.report import COLUMNS, span_of, work_by_day


class WorkQuery(Query):
    first: date | None = Field(None, description="By default, two weeks are covered.")
    last: date | None = Field(None, description="By default, today.")


class DayOfWork(Resource):
    person: str
    day: date
    images: int = Field(description="That they reviewed, wholly or in part.")
    accepted: int = Field(description="Marks, as are the next three.")
    rejected: int
    drawn: int
    fixed: int
    returned: int = Field(description="How often their work was sent back to them.")
    approved: int = Field(description="Approvals that they gave.")
    sent_back: int
    questions: int
    minutes: int = Field(description="Five for each five minutes of the clock in which they submitted something.")


class WorkReport(Resource):
    first: date
    last: date
    days: list[DayOfWork] = Field(description="By person, and then by day. Days without work are left out.")


@endpoint("GET", Role.REVIEWER)
def get_work_report(request: Request, member: Member, query: WorkQuery) -> WorkReport:
    """Count each person's work by day.

    A lead gets everyone's, and a reviewer their own.
    """
    first, last = span_of(query.first, query.last)
    lines = work_by_day(member, first, last)
    days = [DayOfWork.of(line, **dict(zip(COLUMNS, line.cells, strict=True))) for line in lines]
    return WorkReport(first=first, last=last, days=days)


@endpoint("GET", Role.REVIEWER, media=["text/csv"])
def get_work_csv(request: Request, member: Member, query: WorkQuery) -> HttpResponse:
    """Fetch the same report as a CSV file."""
    return csv_response(member, *span_of(query.first, query.last))
