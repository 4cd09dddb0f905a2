"""Seeing a job through from the command line."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from django.conf import settings
from django.core.management import CommandError
from django.db import Error
from django.db.models import Q
from filelock import Timeout
from rich import progress as bars
from rich.console import Console

from labeler.jobs.kinds import kind_of
from labeler.jobs.loops import outlasting_the_database, side_by_side
from labeler.jobs.models import COMMAND_LANE, UNFINISHED, Item, Job, Lane
from labeler.jobs.progress import Progress, progress_of, record_ended_jobs
from labeler.jobs.run_items import lane_lock, run_next
from labeler.storage import StorageFailed, require_room

POLL_SECONDS = 0.3
DISK_FULL = "53100"  # PostgreSQL's code


def progress_bar() -> bars.Progress:
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.MofNCompleteColumn()
    return bars.Progress(
        *columns,
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    )


def finish_job(job: Job) -> Progress:
    """Wait for the job, and run its items in this process unless that is better left to a worker."""
    with progress_bar() as bar, _hosted_calls(job):
        task = bar.add_task(job.title)
        try:
            while True:
                with outlasting_the_database(), _stopping_if_full():
                    asked = time.monotonic()
                    if not (progress := progress_of([job])[0]).left:
                        record_ended_jobs()
                        return progress
                    bar.update(task, total=progress.total, completed=progress.reached)
                    _help_for(job, max(POLL_SECONDS, 9 * (time.monotonic() - asked)))  # a large job is slow to count
        except KeyboardInterrupt:
            raise CommandError(f"Interrupted. What is done is kept, and a worker will finish job {job.pk}.") from None


@contextmanager
def _stopping_if_full() -> Iterator[None]:
    """Fails the command on a full disk. A worker would wait for room, but here a person is waiting."""
    require_room(settings.DATA_DIR)
    try:
        yield
    except Error as error:
        if getattr(error.__cause__, "sqlstate", None) == DISK_FULL:
            raise StorageFailed(f"PostgreSQL's disk is full: {error}") from error
        raise


def _help_for(job: Job, seconds: float) -> None:
    lanes = [COMMAND_LANE, Lane.FILES, Lane.EXPORTS, *filter(_runs_here, [Lane.MODELS, Lane.TRAINING])]
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        if not run_next(Q(job=job, lane__in=lanes)):
            if not job.items.filter(state__in=UNFINISHED).exists():
                return
            time.sleep(POLL_SECONDS)


def _hosted_calls(job: Job) -> AbstractContextManager[None]:
    wanted = kind_of(job).runs_models and _runs_here(Lane.HOSTED)
    return side_by_side(Q(job=job, lane=Lane.HOSTED)) if wanted else nullcontext()


def _runs_here(lane: Lane) -> bool:
    if settings.BROKER_URL:  # the models and the keys belong on the workers' machines
        return False
    try:
        with lane_lock(lane):
            return True
    except Timeout:
        return False


def report_job(progress: Progress) -> None:
    """Name every item that was skipped or failed, and exit non-zero if the job fell short."""
    job = progress.job
    job.refresh_from_db()
    if job.error:
        raise CommandError(job.error)
    for item in job.items.filter(state__in=[Item.State.SKIPPED, Item.State.FAILED]).order_by("pk").iterator():
        stream = sys.stderr if item.state == Item.State.FAILED else sys.stdout
        print(f"{item.name}: {item.state}: {item.outcome}", file=stream)
    if progress.state != Item.State.DONE:
        raise CommandError(f"{job.title}: {progress.summary}.")
    print(f"{job.title}: {progress.summary}.")
