"""The embedded worker's loop."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from django.db import Error, connection
from django.db.models import Q

from labeler.jobs.models import UNFINISHED, Item
from labeler.jobs.progress import record_ended_jobs
from labeler.jobs.run_items import run_next
from labeler.statements import has_rows

IDLE_SECONDS = 0.1
ALERT_SECONDS = 0.02  # between looks, for a minute after work that someone was waiting for
RECONNECT_SECONDS = 2
HOSTED_THREADS = 8
logger = logging.getLogger(__name__)


def keep_running(
    turns: Sequence[Q], goes_on: Callable[[], bool], *, is_alert: bool = False, idle: float = IDLE_SECONDS
) -> None:
    """Runs an item of each turn in rotation, such as one of each lane."""
    alert_until, has_worked = 0.0, False
    unfinished = [(among, Item.objects.filter(among, state__in=UNFINISHED)) for among in turns]
    while goes_on():
        with outlasting_the_database():
            # Looking for an item that is ready costs many times as much as seeing that there is none at all.
            busy = (among for among, items in unfinished if has_rows(items))
            if sum(map(run_next, busy)):
                alert_until, has_worked = time.monotonic() + 60 * is_alert, True
            elif has_worked:
                has_worked = False
                record_ended_jobs()
            else:
                time.sleep(ALERT_SECONDS if time.monotonic() < alert_until else idle)


@contextmanager
def outlasting_the_database(pause: float = RECONNECT_SECONDS) -> Iterator[None]:
    """Wraps one turn of a loop: if the database fails, it logs that, disconnects and pauses."""
    try:
        yield
    except Error as error:
        logger.warning("Waiting for the database: %s", error)
        connection.close()
        time.sleep(pause)


@contextmanager
def side_by_side(among: Q) -> Iterator[None]:
    """Runs the items `among` in several threads while the block lasts. A route's `concurrency` still holds."""
    stopped = threading.Event()

    def work(number: int) -> None:
        try:
            keep_running([among], lambda: not stopped.is_set(), idle=IDLE_SECONDS * (10 if number else 1))
        finally:
            connection.close()

    for number in range(HOSTED_THREADS):
        threading.Thread(target=work, args=[number], daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
