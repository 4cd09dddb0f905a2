"""What a Celery worker does: run the ready items of the lane that a message names."""

import time
from collections.abc import Iterable

from django.db.models import Q

from labeler.jobs.broker import TASK, app, send, wake
from labeler.jobs.loops import outlasting_the_database
from labeler.jobs.progress import record_ended_jobs
from labeler.jobs.run_items import free_abandoned_items, next_ready, run_next

TURN_SECONDS = 1  # for how long one message runs items, before the worker looks at its other lanes


@app.task(name=TASK)
def run_lane(lane: str) -> None:
    until = time.monotonic() + TURN_SECONDS
    with outlasting_the_database(pause=0):
        while run_next(Q(lane=lane)):
            if time.monotonic() > until:
                send(lane)
                return
        record_ended_jobs()


def sweep(lanes: Iterable[str]) -> None:
    """Picks up the items of dead workers, and those whose message the broker lost. Each worker sweeps its lanes."""
    free_abandoned_items()
    wake(lane for lane in lanes if next_ready(Q(lane=lane)))
