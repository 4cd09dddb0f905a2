import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from judging.errors import Refused
from labeler.commands import TruemarkCommand
from labeler.jobs.models import Lane
from labeler.operations.heartbeats import add_alive_file
from labeler.operations.lifeline import stop_with
from labeler.operations.workers import run_celery_worker, run_embedded_worker

TRAINING_NICENESS = 15


class Command(TruemarkCommand):
    help = "Run jobs: straight from the job table, or through Celery if TRUEMARK_BROKER_URL is set."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--lane", action="append", choices=Lane.values, help="run only this lane's jobs; may be repeated"
        )
        parser.add_argument("--concurrency", type=int, metavar="N", help="how many items Celery runs at once")
        parser.add_argument("--parent", type=int, metavar="PID", help="stop when this parent process is gone")
        add_alive_file(parser)

    def handle(
        self, lane: list[str] | None, concurrency: int | None, parent: int | None, alive_file: Path | None, **_: Any
    ) -> None:
        lanes = sorted(set(lane or Lane.values))
        if concurrency is not None and (concurrency < 1 or not settings.BROKER_URL):
            raise Refused("--concurrency should be 1 or more, and needs TRUEMARK_BROKER_URL.")
        if lanes == [Lane.TRAINING]:  # it takes every core for minutes, while people wait for clicks and marks
            os.nice(TRAINING_NICENESS)
        if parent:
            stop_with(parent)
        if settings.BROKER_URL:
            run_celery_worker(lanes, concurrency, alive_file)
        else:
            run_embedded_worker(lanes, alive_file)
