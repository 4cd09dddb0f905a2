import contextlib
import os
import signal
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db.models import Q
from filelock import Timeout

from labeler.commands import TruemarkCommand
from labeler.jobs.loops import HOSTED_THREADS, keep_running, side_by_side
from labeler.jobs.models import Lane
from labeler.jobs.running import lane_lock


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

        def goes_on() -> bool:
            for lock in locks:
                with contextlib.suppress(Timeout):  # another worker has it, which says the same
                    if not lock.is_locked:
                        lock.acquire()
            return parent in (None, os.getppid())

        hosted = side_by_side(Q(lane=Lane.HOSTED)) if Lane.HOSTED in lanes else contextlib.nullcontext()
        with contextlib.suppress(KeyboardInterrupt), hosted:
            keep_running(Q(lane__in=set(lanes) - {Lane.HOSTED}), goes_on, is_alert=Lane.CLICKS in lanes)


def _become_celery_worker(lanes: list[str]) -> None:
    queues = ",".join(lanes)
    command = [sys.executable, "-m", "celery", "--quiet", "--app", "labeler.jobs.tasks", "worker"]
    command += ["--queues", queues, "--hostname", f"{'-'.join(lanes)}-{os.getpid()}@%h"]
    # One model already uses every core, and each process would load its own copy.
    command += [
        "--concurrency",
        str({Lane.FILES: 2, Lane.HOSTED: HOSTED_THREADS}.get(Lane(lanes[0]), 1) if len(lanes) == 1 else 1),
    ]
    if lanes == [Lane.HOSTED]:
        command += ["--pool", "threads"]
    if Lane.FILES in lanes:
        command.append("--beat")
    os.execv(sys.executable, command)
