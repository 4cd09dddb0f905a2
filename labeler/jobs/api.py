"""Jobs and their items."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from django.shortcuts import get_object_or_404
from django.urls import reverse
from pydantic import Field
from rest_framework.request import Request

from labeler.api import Page, PageQuery, Resource, each, endpoint, page_of
from labeler.jobs import control
from labeler.jobs.control import listed_jobs
from labeler.jobs.models import Job
from labeler.jobs.progress import progress_of
from labeler.projects.access import Member
from labeler.projects.models import Role

JobState = Literal["pending", "running", "done", "skipped", "failed", "cancelled"]


class ItemCounts(Resource):
    pending: int = 0
    running: int = 0
    done: int = 0
    skipped: int = 0
    failed: int = 0
    cancelled: int = 0


class JobResource(Resource):
    id: int
    url: str = Field(description="The path to ask again until `has_ended` is true.")
    page: str = Field(description="The path of its page.")
    kind: str = Field(description="Such as `import`, `export`, `bulk`, `annotate` or `judge`.")
    title: str
    user: str | None = Field(description="Who started it. Null for the command line.")
    state: JobState = Field(description="`failed` or `cancelled` once it has ended with any such item.")
    has_ended: bool
    counts: ItemCounts
    error: str = Field(description="A cause that stopped every item, or empty.")
    after: int | None = Field(description="The job that it waits for.")
    created: datetime


class JobItem(Resource):
    id: int
    name: str
    image: int | None
    state: JobState
    attempts: int
    outcome: str = Field(description="What came of it, or why it failed or was skipped.")


class JobQuery(PageQuery):
    kind: str | None = None


class JobItemQuery(PageQuery):
    state: JobState | None = None


def describe_jobs(jobs: Iterable[Job]) -> list[JobResource]:
    return [
        JobResource.of(
            (job := progress.job),
            url=reverse("api-job", args=[job.project.slug, job.pk]),
            page=reverse("job", args=[job.project.slug, job.pk]),
            user=job.user and job.user.username,
            state=progress.state.value,
            has_ended=not progress.left,
            counts=ItemCounts(**progress.counts),
            after=job.after_id,
        )
        for progress in progress_of(jobs)
    ]


def describe_job(job: Job) -> JobResource:
    return describe_jobs([job])[0]


@endpoint("GET", Role.VIEWER)
def list_jobs(request: Request, member: Member, query: JobQuery) -> Page[JobResource]:
    """List the jobs, newest first."""
    jobs = listed_jobs(member.project).select_related("user")
    return page_of(request, query, jobs.filter(**query.given("kind")), ["-pk"], describe_jobs)


@endpoint("GET", Role.VIEWER)
def get_job(request: Request, member: Member, job_id: int) -> JobResource:
    """Say how far a job has got."""
    return describe_job(get_object_or_404(member.project.jobs, pk=job_id))


@endpoint("GET", Role.VIEWER)
def list_job_items(request: Request, member: Member, job_id: int, query: JobItemQuery) -> Page[JobItem]:
    """List a job's items, with what came of each."""
    items = get_object_or_404(member.project.jobs, pk=job_id).items.filter(**query.given("state"))
    return page_of(request, query, items, ["pk"], each(lambda item: JobItem.of(item, image=item.image_id)))


@endpoint("POST", Role.VIEWER)
def cancel_job(request: Request, member: Member, job_id: int) -> JobResource:
    """Cancel a job.

    What is done stays. It takes a lead, or an owner for erasing. Anyone may cancel their own export.
    """
    control.cancel_job(job := control.controlled_job(member, job_id))
    return describe_job(job)


@endpoint("POST", Role.VIEWER, status=202)
def retry_job(request: Request, member: Member, job_id: int) -> JobResource:
    """Run a job's failed and cancelled items again.

    It takes a lead, or an owner for erasing. Anyone may retry their own export.
    """
    control.retry_job(job := control.controlled_job(member, job_id))
    job.refresh_from_db()
    return describe_job(job)
