"""Starting, cancelling and retrying jobs."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from labeler.accounts.models import User
from labeler.datasets.images import in_name_order
from labeler.datasets.models import Image
from labeler.jobs.kinds import JobKind, kind_of, kinds_where
from labeler.jobs.models import COMMAND_LANE, UNFINISHED, Item, Job
from labeler.jobs.progress import forget_counts
from labeler.projects.access import Member
from labeler.projects.models import Project

BATCH = 500
OF_DELETED = {"state": Item.State.SKIPPED, "lease": None, "outcome": "it was deleted"}  # how such an item ends


def start_job(
    project: Project, kind: JobKind, title: str, items: Iterable[Item], user: User | None, **job_settings: Any
) -> Job:
    with transaction.atomic():
        job = project.jobs.create(kind=kind.name, title=title, user=user, settings=job_settings)
        add_items(job, items)
    return job


def add_items(job: Job, items: Iterable[Item]) -> None:
    remaining, lanes = iter(items), set()
    while batch := list(itertools.islice(remaining, BATCH)):
        for item in batch:
            item.job, item.lane = job, item.lane or kind_of(job).lane
            lanes.add(item.lane)
        Item.objects.bulk_create(batch)
    forget_counts(job)
    wake_workers(lanes - {COMMAND_LANE})


def items_for(images: QuerySet[Image]) -> Iterator[Item]:
    for batch in in_name_order(images.only("name", "project")):  # a related manager reads each row's project
        yield from (Item(name=image.name, image=image) for image in batch)


def listed_jobs(project: Project) -> QuerySet[Job]:
    return project.jobs.exclude(kind__in=kinds_where(lambda kind: not kind.is_listed))


def may_control(member: Member, job: Job) -> bool:
    """Whether the member may cancel and retry the job."""
    kind = kind_of(job)
    return member.role.includes(kind.controller) or (kind.is_personal and job.user_id == member.user.pk)


def controlled_job(member: Member, job_id: int) -> Job:
    job = get_object_or_404(member.project.jobs, pk=job_id)
    if not may_control(member, job):
        member.require(kind_of(job).controller)
    return job


def cancel_job(job: Job) -> None:
    """Cancels the unfinished items. One in mid-run loses its lease, so its result is not stored."""
    items = job.items.filter(state__in=UNFINISHED)
    if key := kind_of(job).past_cancelling:
        items = items.exclude(payload__has_key=key)
    items.update(state=Item.State.CANCELLED, lease=None)


@transaction.atomic
def retry_job(job: Job) -> None:
    """Puts the failed and cancelled items back to wait, but for those whose image has been deleted since."""
    stopped = job.items.filter(state__in=[Item.State.FAILED, Item.State.CANCELLED])
    if not kind_of(job).takes_deleted:
        stopped.filter(image__binned__gt=0).update(**OF_DELETED)
    wake_workers(set(stopped.values_list("lane", flat=True).distinct()))
    stopped.update(state=Item.State.PENDING, attempts=0, waits=0, not_before=None, outcome="")
    Job.objects.filter(pk=job.pk).update(error="")
    forget_counts(job)


def wake_workers(lanes: Iterable[str], delay: float = 0) -> None:
    """Sends Celery's workers a message after the commit. The embedded worker looks at the table by itself."""
    if settings.BROKER_URL:
        from labeler.jobs.broker import wake

        # If the broker is down, a worker's sweep sends the message later.
        transaction.on_commit(lambda: wake(lanes, delay), robust=True)
