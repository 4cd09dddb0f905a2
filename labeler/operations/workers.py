"""The two kinds of worker process. Both run items with `jobs.run_items.run_next`."""

import contextlib
import logging
import os
import signal
import threading
import time
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.models import Q
from django.utils.module_loading import import_string
from filelock import Timeout

from labeler.exchange.job_kinds import IMPORT
from labeler.jobs.loops import HOSTED_THREADS, keep_running, outlasting_the_database, side_by_side
from labeler.jobs.models import Lane
from labeler.jobs.progress import record_ended_jobs
from labeler.jobs.run_items import lane_lock
from labeler.learning.keep_learning import train_where_due
from labeler.operations.heartbeats import beat, beat_seconds
from labeler.pipelines.budgets import close_interrupted_calls
from labeler.teamwork.watch_work import keep_watching

logger = logging.getLogger(__name__)

# The rest run one item at a time: one model already uses every core, and each process would load its own copy.
CONCURRENCY: dict[tuple[str, ...], int] = {(Lane.FILES,): 2, (Lane.EXPORTS,): 2, (Lane.HOSTED,): HOSTED_THREADS}


def run_embedded_worker(lanes: list[str], alive_file: Path | None) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _load_formats(lanes)
    locks = [lane_lock(lane) for lane in lanes]

    def goes_on() -> bool:
        for lock in locks:
            with contextlib.suppress(Timeout):  # another worker has it, which says the same
                if not lock.is_locked:
                    lock.acquire()
        return True

    def keep_beating() -> None:
        while True:
            _report(lanes, alive_file)
            time.sleep(beat_seconds())

    threading.Thread(target=keep_beating, daemon=True).start()
    _start_messengers(lanes)
    hosted = side_by_side(Q(lane=Lane.HOSTED)) if Lane.HOSTED in lanes else contextlib.nullcontext()
    with contextlib.suppress(KeyboardInterrupt), hosted:
        keep_running([Q(lane=lane) for lane in lanes if lane != Lane.HOSTED], goes_on, is_alert=Lane.CLICKS in lanes)


def run_celery_worker(lanes: list[str], concurrency: int | None, alive_file: Path | None) -> None:
    from celery import signals

    from labeler.jobs.broker import app
    from labeler.jobs.tasks import sweep

    def on_heartbeat(**_: Any) -> None:
        """Sweeps and reports. Celery beats only while it has its broker, so a cut-off worker counts as dead."""
        with outlasting_the_database(pause=0):
            sweep(lanes)
        _report(lanes, alive_file)

    signals.heartbeat_sent.connect(on_heartbeat, weak=False)
    signals.worker_ready.connect(lambda **_: _start_messengers(lanes), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # which keeps Celery from replacing ours
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's would import every page
    _load_formats(lanes)
    connection.close()
    options = {
        "queues": ",".join(lanes),
        "hostname": f"{'-'.join(lanes)}-{os.getpid()}@%h",
        "pool": "threads" if lanes == [Lane.HOSTED] else "prefork",
        "concurrency": concurrency or CONCURRENCY.get(tuple(lanes), 1),
        "heartbeat-interval": max(1, int(beat_seconds())),
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    app.worker_main(["--quiet", "worker", "--without-gossip", "--without-mingle", *flags])


def _start_messengers(lanes: list[str]) -> None:
    """Starts the threads for notices and webhooks, so that a dead receiver takes no place from a job."""
    if Lane.HOSTED in lanes:
        threading.Thread(target=keep_watching, daemon=True).start()
    if Lane.HOSTED in lanes and settings.WEBHOOK_HOSTS:
        from labeler.webhooks.send_deliveries import keep_delivering

        threading.Thread(target=keep_delivering, daemon=True).start()


def _load_formats(lanes: list[str]) -> None:
    """Imports the formats' modules, or the first person to import or export would wait half a second."""
    if {Lane.FILES, Lane.EXPORTS} & set(lanes):
        import_string(IMPORT.function)


def _report(lanes: list[str], alive_file: Path | None) -> None:
    with outlasting_the_database(pause=0), contextlib.closing(connection):  # no fork should inherit it
        beat(lanes)
        if alive_file:
            alive_file.touch()
        _do_chores(lanes)


def _do_chores(lanes: list[str]) -> None:
    for chore in (record_ended_jobs, close_interrupted_calls, *[train_where_due] * (Lane.TRAINING in lanes)):
        try:
            chore()
        except Error:
            raise
        except Exception:  # or the heartbeats would end with it
            logger.exception("%s failed", chore.__name__)
