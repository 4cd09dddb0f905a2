import contextlib
import logging
import os
import signal
import sys
import time
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.models import Q
from filelock import Timeout

from labeler.commands import TruemarkCommand
from labeler.jobs.models import Lane
from labeler.jobs.running import lane_lock, run_next

IDLE_SECONDS = 0.25
RECONNECT_SECONDS = 2
logger = logging.getLogger(__name__)


class Command(TruemarkCommand):
    help = "Run jobs: straight from the job table, or through Celery if TRUEMARK_BROKER_URL is set."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--lane", choices=Lane.values, help="run only this lane's jobs")
        parser.add_argument("--parent", type=int, metavar="PID", help="stop when this parent process is gone")

    def handle(self, lane: str | None, parent: int | None, **options: Any) -> None:
        lanes = [lane] if lane else Lane.values
        if settings.BROKER_URL:
            _become_celery_worker(lanes)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        locks = [lane_lock(lane) for lane in lanes]
        with contextlib.suppress(KeyboardInterrupt):
            while parent in (None, os.getppid()):
                for lock in locks:
                    with contextlib.suppress(Timeout):  # another worker has it, which says the same
                        if not lock.is_locked:
                            lock.acquire()
                try:
                    if not run_next(Q(lane__in=lanes)):
                        time.sleep(IDLE_SECONDS)
                except Error as error:
                    logger.warning("Waiting for the database: %s", error)
                    connection.close()
                    time.sleep(RECONNECT_SECONDS)


def _become_celery_worker(lanes: list[str]) -> None:
    queues = ",".join(lanes)
    command = [sys.executable, "-m", "celery", "--quiet", "--app", "labeler.jobs.tasks", "worker"]
    command += ["--queues", queues, "--hostname", f"{'-'.join(lanes)}-{os.getpid()}@%h"]
    # One model already uses every core, and each process would load its own copy.
    command += ["--concurrency", "1" if Lane.MODELS in lanes else "2"]
    if Lane.FILES in lanes:
        command.append("--beat")
    os.execv(sys.executable, command)
