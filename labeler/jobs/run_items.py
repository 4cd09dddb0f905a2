"""Claims and runs items. The embedded worker, Celery's task and the commands all call `run_next`."""

import logging
import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from filelock import FileLock

from judging.errors import Refused, RouteUnavailable
from labeler.jobs.control import wake_workers
from labeler.jobs.kinds import Later, NextStep, Skipped, StopJob, kind_of
from labeler.jobs.models import Item, Job, Lane
from labeler.jobs.progress import is_unfinished
from labeler.storage import StorageFailed

MAX_ATTEMPTS = 3
STORAGE_WAITS = 10  # from one second, doubling: 17 minutes in all
MODEL_LANES = (Lane.MODELS, Lane.HOSTED, Lane.CLICKS)
logger = logging.getLogger(__name__)
# An item that kills its process takes those in other threads with it. So their next attempts run one at a time,
# and only the guilty one is set aside.
_retrying = threading.Lock()


def run_next(among: Q) -> bool:
    """Run one item that is ready. Returns whether there was one."""
    with ExitStack() as turn:
        if _retrying.acquire(blocking=False):
            turn.callback(_retrying.release)
        else:
            among &= Q(attempts=0)
        if (item := claim(among)) is None:
            return False
        if item.attempts == 1:
            turn.close()
        run_item(item)
    return True


def lane_lock(lane: str) -> FileLock:
    """The lock that this machine's worker holds, so that a command leaves it the work and loads no second model."""
    return FileLock(settings.DATA_DIR / f"{lane}-worker.lock", blocking=False)


def next_ready(among: Q) -> int | None:
    """The id of the first item that waits for no earlier stage and no other job. Earlier jobs go first.

    It asks about one job at a time. As a single query it is quadratic while PostgreSQL's statistics lack a new job.
    """
    pending = Item.objects.filter(among, state=Item.State.PENDING).exclude(not_before__gt=timezone.now())
    while first := pending.order_by("job_id", "stage", "pk").values_list("pk", "job", "stage").first():
        pk, job, stage = first
        awaited = Job.objects.filter(pk=job).values_list("after", flat=True).first()
        is_waiting = (stage and is_unfinished(job, before=stage)) or (awaited and is_unfinished(awaited))
        if not is_waiting:
            return pk
        pending = pending.filter(job__gt=job)  # its other items are in this stage or a later one
    return None


def claim(among: Q) -> Item | None:
    """Leases the next ready item. A conditional update decides between two workers, on either database."""
    free_abandoned_items()
    while pk := next_ready(among):
        lease = uuid.uuid4()
        Item.objects.filter(pk=pk, state=Item.State.PENDING).update(
            state=Item.State.RUNNING,
            attempts=F("attempts") + 1,
            lease=lease,
            lease_expires=timezone.now() + settings.JOB_LEASE,
        )
        if item := Item.objects.select_related("job__project", "image").filter(pk=pk, lease=lease).first():
            return item
    return None


def free_abandoned_items() -> None:
    abandoned = Item.objects.filter(state=Item.State.RUNNING, lease_expires__lt=timezone.now())
    if abandoned.exists():  # an idle worker only reads
        abandoned.filter(attempts__lt=MAX_ATTEMPTS).update(state=Item.State.PENDING, lease=None)
        outcome = f"set aside: its worker died {MAX_ATTEMPTS} times while running it"
        abandoned.update(state=Item.State.FAILED, lease=None, outcome=outcome)


def run_item(item: Item) -> None:
    held, started = Item.objects.filter(pk=item.pk, lease=item.lease), time.monotonic()
    try:
        with _keeping_lease(item):
            run = import_string(kind_of(item.job).function)
            with _time_limit(item, held):
                store = run(item)
            with transaction.atomic():
                if held.update(state=Item.State.DONE, lease=None):
                    _note_outcome(item, store())
    except Skipped as reason:
        held.update(state=Item.State.SKIPPED, lease=None, outcome=str(reason))
    except Refused as cause:
        held.update(state=Item.State.FAILED, lease=None, outcome=str(cause))
    except Later as later:
        _put_off(item, held, later)
    except StorageFailed as cause:  # every other item would fail too, so a short outage must not use up its attempts
        logger.warning("%s", cause, extra=_fields(item))
        if item.waits < STORAGE_WAITS:
            _put_off(item, held, Later(str(cause), 2**item.waits))
        else:
            _stop_job(item, f"{cause}. Put that right, then retry.")
    except (RouteUnavailable, StopJob) as cause:
        _stop_job(item, str(cause))
    except Exception as error:
        logger.exception("Item %s of job %s failed", item.pk, item.job_id, extra=_fields(item))
        _count_failure(item, held, f"{type(error).__name__}: {error}")
    except BaseException:  # the worker was told to stop, which is not the item's fault
        held.update(state=Item.State.PENDING, lease=None, attempts=F("attempts") - 1)
        raise
    seconds = round(time.monotonic() - started, 3)
    logger.info("Ran item %s of job %s", item.pk, item.job_id, extra=_fields(item) | {"seconds": seconds})


@contextmanager
def _keeping_lease(item: Item) -> Iterator[None]:
    """Renews the lease of an item and of any that it takes along. If they fail, each then runs alone."""
    batch = Item.objects.filter(job=item.job_id, state=Item.State.RUNNING, lease=item.lease)
    try:
        with _renewing(batch):
            yield
    except BaseException as error:
        had_others = batch.exclude(pk=item.pk).update(state=Item.State.PENDING, lease=None)
        if had_others and isinstance(error, Refused | Skipped):
            raise Later("to be run alone", 0, is_setback=False) from error
        raise


@contextmanager
def holding(items: QuerySet[Item]) -> Iterator[None]:
    """Keeps items from the workers for as long as this process lives, as if it were running them."""
    lease = uuid.uuid4()
    expires = timezone.now() + settings.JOB_LEASE
    items.update(state=Item.State.RUNNING, lease=lease, lease_expires=expires, not_before=None)
    with _renewing(items.filter(lease=lease)):
        yield


def _fields(item: Item) -> dict[str, object]:
    return {"job": item.job_id, "item": item.pk, "kind": item.job.kind, "lane": item.lane, "attempt": item.attempts}


def _put_off(item: Item, held: QuerySet[Item], later: Later) -> None:
    held.update(
        state=Item.State.PENDING,
        lease=None,
        attempts=F("attempts") - 1,
        waits=F("waits") + int(later.is_setback),
        not_before=timezone.now() + timedelta(seconds=later.seconds),
        outcome=str(later),
    )
    wake_workers([item.lane], later.seconds)


def _count_failure(item: Item, held: QuerySet[Item], outcome: str) -> None:
    state = Item.State.PENDING if item.attempts < MAX_ATTEMPTS else Item.State.FAILED
    held.update(state=state, lease=None, outcome=outcome)


def _note_outcome(item: Item, result: str | NextStep) -> None:
    row = Item.objects.filter(pk=item.pk)
    if isinstance(result, NextStep):
        row.update(state=Item.State.PENDING, attempts=0, waits=0, **asdict(result))
        wake_workers({result.lane} - {item.lane})
    else:
        row.update(outcome=result)


@transaction.atomic
def _stop_job(item: Item, cause: str) -> None:
    """Fails this item and the waiting ones. Those in mid-run may finish, since their calls are paid for."""
    job = item.job
    if job.items.filter(Q(state=Item.State.PENDING) | Q(pk=item.pk, lease=item.lease)).update(
        state=Item.State.FAILED, lease=None, outcome="not run"
    ):
        Job.objects.filter(pk=job.pk).update(error=cause)


@contextmanager
def _time_limit(item: Item, held: QuerySet[Item]) -> Iterator[None]:
    """Ends the process if a model's item takes too long, since a call that hangs cannot be interrupted."""
    if item.lane not in MODEL_LANES:  # an import or an export takes as long as its size needs
        yield
        return
    seconds = settings.MODEL_TIME_LIMIT.total_seconds()

    def give_up() -> None:
        try:
            logger.error("Stopping, since %s has taken over %.0f s", item.name, seconds, extra=_fields(item))
            _count_failure(item, held, f"the model did not finish in {seconds:,.0f} s")
        finally:
            os._exit(1)

    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def _renewing(held: QuerySet[Item]) -> Iterator[None]:
    """Keeps the lease while this process lives, so a lease can be short though an item takes long."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(settings.JOB_LEASE.total_seconds() / 3):
            try:
                held.update(lease_expires=timezone.now() + settings.JOB_LEASE)
            except Error:
                logger.warning("Could not renew an item's lease", exc_info=True)
            finally:
                connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()
