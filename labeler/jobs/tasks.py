"""Celery over the job table. A message only names a lane, so a lost or repeated one does no harm."""

import os
from collections.abc import Iterable

from celery import Celery
from django.conf import settings
from django.db.models import Q

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "labeler.settings")

FAN_OUT = 16  # how many workers one new job can wake
SWEEP_SECONDS = 10

app = Celery("truemark", broker=settings.BROKER_URL)
app.conf.update(
    task_ignore_result=True,
    task_default_queue="files",
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    broker_connection_retry_on_startup=True,
    beat_schedule={
        "sweep": {"task": "truemark.sweep", "schedule": SWEEP_SECONDS, "options": {"expires": SWEEP_SECONDS}}
    },
    beat_schedule_filename=str(settings.DATA_DIR / "celery-beat"),
)


def wake(lanes: Iterable[str], delay: float = 0) -> None:
    """Waits are kept in the job table. A message is delayed only for one too short for the sweep to notice."""
    for lane in lanes:
        if not delay:
            for _ in range(1 if lane == "clicks" else FAN_OUT):
                _send(lane)
        elif delay < SWEEP_SECONDS:
            _send(lane, delay)


def _send(lane: str, delay: float = 0) -> None:
    # The sweep replaces a message that expires, so they do not pile up behind a busy or absent worker.
    run_lane.apply_async((lane,), queue=lane, countdown=delay, expires=SWEEP_SECONDS * 3)


@app.task(name="truemark.run_lane")
def run_lane(lane: str) -> None:
    from labeler.jobs.running import run_next  # Celery imports this module before Django is set up

    if run_next(Q(lane=lane)):
        _send(lane)


@app.task(name="truemark.sweep")
def sweep() -> None:
    """Picks up the items of dead workers, and those whose message the broker lost."""
    from labeler.jobs.running import free_abandoned_items, ready_items

    free_abandoned_items()
    wake(ready_items().values_list("lane", flat=True).distinct())
