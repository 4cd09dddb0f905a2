"""Inspections, the suspects that they find, and the answers to those."""

from datetime import datetime
from typing import Literal

from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from labeler.api import Body, Page, PageQuery, Resource, RowId, endpoint, page_of
from labeler.datasets.models import Split
from labeler.datasets.resources import Words
from labeler.inspection import settle_pairs
from labeler.inspection.answer_suspects import dismiss_suspect, fix_suspect
from labeler.inspection.inspect_projects import last_inspection, start_inspection
from labeler.inspection.models import Suspect
from labeler.inspection.open_suspects import (
    LIKELIEST_FIRST,
    RELATED,
    count_open,
    hit_rate,
    open_suspects,
    suspects_of,
    without_drawn,
)
from labeler.jobs.api import JobResource, describe_job
from labeler.projects.access import Member
from labeler.projects.models import Role

Corners = tuple[float, float, float, float]
SuspectKind = Suspect.Kind


class SuspectResource(Resource):
    id: int
    kind: SuspectKind
    score: float = Field(description="The estimated chance that it is a real mistake.")
    reason: str
    image: int
    image_name: str
    other: int | None = Field(description="The second image of a near-duplicate or a leak.")
    other_name: str | None
    mark: int | None
    box: Corners | None
    label: str | None = Field(description="The mark's, or the missing object's.")
    better_label: str | None
    better_box: Corners | None
    outcome: Literal["fixed", "right", "edited"] | None = Field(description="`edited` is fixed in another way.")
    review: int | None = Field(description="The one that fixed it.")
    answered_by: str | None
    answered: datetime | None


class InspectionResource(Resource):
    job: JobResource | None = Field(description="The latest inspection.")
    open: dict[str, int] = Field(description="How many suspects of each kind wait for an answer.")
    recent: list[bool] = Field(description="Whether each of the last twenty that were answered was real.")


class SuspectQuery(PageQuery):
    kind: SuspectKind | None = None
    label: Words | None = None
    answered: bool = Field(False, description="List those that have an answer, and not the open ones.")


class SuspectFix(Body):
    label: Words | None = Field(None, description="For a wrong label or a missing object, if not the suggested one.")
    keep: RowId | None = Field(None, description="For a pair: the image to keep. The other goes to the bin.")
    split: Split | None = Field(None, description="For a leak: the split for both images and their other copies.")


class CopiesToDrop(Body):
    only_leaks: bool = False


class LeaksToMove(Body):
    split: Split | None = Field(None, description="By default, the first of train, val and test that a group has.")


class LeakMoves(Resource):
    jobs: list[JobResource] = Field(description="One for each split that images go to.")


def describe_suspect(row: Suspect) -> SuspectResource:
    return SuspectResource.of(
        row,
        image=row.image_id,
        image_name=row.image.name,
        other=row.other_id,
        other_name=row.other.name if row.other else None,
        mark=row.mark_id,
        label=row.label.current.name if row.label else None,
        better_label=row.better_label.current.name if row.better_label else None,
        outcome=row.outcome or None,
        review=row.review_id,
        answered_by=row.user.username if row.outcome and row.user else None,
        answered=row.when if row.outcome else None,
    )


def find_suspect(member: Member, suspect_id: int) -> Suspect:
    return get_object_or_404(member.project.suspects.select_related(*RELATED), pk=suspect_id)


def apply_fix(member: Member, suspect: Suspect, fix: SuspectFix) -> None:
    if fix.keep:
        settle_pairs.keep_one(member, suspect, fix.keep)
    elif fix.split:
        settle_pairs.move_pair(member, suspect, fix.split)
    else:
        fix_suspect(member, suspect, fix.label or "")


@endpoint("POST", Role.LEAD, status=202)
def inspect_labels(request: Request, member: Member) -> JobResource:
    """Look for mistakes in the labels. If an inspection is under way, the answer is that one's job."""
    return describe_job(start_inspection(member.project, member.user))


@endpoint("GET", Role.VIEWER)
def get_inspection(request: Request, member: Member) -> InspectionResource:
    """See how many suspects are open, and how many of the recent ones were real."""
    item, counts = last_inspection(member.project), count_open(member.project)
    return InspectionResource(
        job=describe_job(item.job) if item else None,
        open={kind.value: count for kind, count in counts.items()},
        recent=hit_rate(member.project).answers,
    )


@endpoint("GET", Role.VIEWER)
def list_suspects(request: Request, member: Member, query: SuspectQuery) -> Page[SuspectResource]:
    """List the suspects, the likeliest first."""
    chosen = member.project, query.kind or "", query.label or ""
    rows = suspects_of(*chosen).exclude(outcome="") if query.answered else open_suspects(*chosen)
    rows = rows.select_related(*RELATED)
    return page_of(request, query, rows, LIKELIEST_FIRST, lambda page: map(describe_suspect, without_drawn(page)))


@endpoint("POST", Role.REVIEWER)
def fix_a_suspect(request: Request, member: Member, suspect_id: int, body: SuspectFix) -> SuspectResource:
    """Apply the suggested fix, as a review. A pair needs a lead, and `keep` or `split`."""
    apply_fix(member, suspect := find_suspect(member, suspect_id), body)
    return describe_suspect(suspect)


@endpoint("POST", Role.REVIEWER)
def dismiss_a_suspect(request: Request, member: Member, suspect_id: int) -> SuspectResource:
    """Say that the labels were right. No inspection raises it again."""
    dismiss_suspect(member, suspect := find_suspect(member, suspect_id))
    return describe_suspect(suspect)


@endpoint("POST", Role.REVIEWER)
def reopen_a_suspect(request: Request, member: Member, suspect_id: int) -> SuspectResource:
    """Take back your answer, and undo its fix. A lead can take back anyone's."""
    settle_pairs.take_back(member, suspect := find_suspect(member, suspect_id))
    return describe_suspect(suspect)


@endpoint("POST", Role.LEAD, status=202)
def drop_copies(request: Request, member: Member, body: CopiesToDrop) -> JobResource:
    """Keep one image of each group of near-duplicates, and move the rest to the bin."""
    return describe_job(settle_pairs.keep_one_of_each(member, Suspect.Kind.LEAK if body.only_leaks else ""))


@endpoint("POST", Role.LEAD, status=202)
def move_leaks(request: Request, member: Member, body: LeaksToMove) -> LeakMoves:
    """Move each group of near-duplicates that leaks into one split."""
    return LeakMoves(jobs=list(map(describe_job, settle_pairs.move_all_leaks(member, body.split))))
