"""Celery over the job table. A message only names a lane, so a lost or repeated one does no harm."""

import time
from collections.abc import Iterable

from celery import Celery
from django.conf import settings
from django.db.models import Q

from labeler.jobs.loops import outlasting_the_database
from labeler.jobs.running import free_abandoned_items, next_ready, run_next

FAN_OUT = 16  # how many workers one new job can wake
TURN_SECONDS = 1  # for how long one message runs items, before the worker looks at its other lanes
MESSAGE_SECONDS = 30

app = Celery("truemark", broker=settings.BROKER_URL)
app.conf.update(
    task_ignore_result=True,
    task_default_queue="files",
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    worker_enable_prefetch_count_reduction=False,
    worker_enable_remote_control=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # Whoever sends a message gives up at once, since a web request must not wait for a broker that is down.
    broker_transport_options={"max_retries": 0, "socket_connect_timeout": 2, "socket_keepalive": True},
)


def wake(lanes: Iterable[str], delay: float = 0) -> None:
    """Waits are kept in the job table. A message is delayed only for one too short for the sweep to notice."""
    for lane in lanes:
        if not delay:
            for _ in range(1 if lane == "clicks" else FAN_OUT):
                _send(lane)
        elif delay < MESSAGE_SECONDS / 3:
            _send(lane, delay)


def _send(lane: str, delay: float = 0) -> None:
    # The sweep replaces a message that expires, so they do not pile up behind a busy or absent worker.
    run_lane.apply_async((lane,), queue=lane, countdown=delay, expires=MESSAGE_SECONDS)


@app.task(name="truemark.run_lane")
def run_lane(lane: str) -> None:
    until = time.monotonic() + TURN_SECONDS
    with outlasting_the_database(pause=0):
        while run_next(Q(lane=lane)):
            if time.monotonic() > until:
                _send(lane)
                break


def sweep(lanes: Iterable[str]) -> None:
    """Picks up the items of dead workers, and those whose message the broker lost. Each worker sweeps its lanes."""
    free_abandoned_items()
    wake(lane for lane in lanes if next_ready(Q(lane=lane)))
