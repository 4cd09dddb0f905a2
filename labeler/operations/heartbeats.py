"""Whether anyone is there to run jobs."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from labeler.jobs.models import UNFINISHED, Item, Lane
from labeler.operations.models import Heartbeat
from labeler.statements import select

WORK = {
    Lane.FILES: "imports, bulk actions and certificates",
    Lane.EXPORTS: "exports",
    Lane.MODELS: "local models",
    Lane.HOSTED: "hosted models",
    Lane.CLICKS: "masks from clicks",
    Lane.TRAINING: "training and inspection",
}


def beat_seconds() -> float:
    return settings.JOB_LEASE.total_seconds() / 3


def beat(lanes: Iterable[str]) -> None:
    rows = [Heartbeat(lane, timezone.now()) for lane in sorted(lanes)]
    Heartbeat.objects.bulk_create(rows, update_conflicts=True, update_fields=["seen"], unique_fields=["lane"])


def add_alive_file(parser: ArgumentParser) -> None:
    parser.add_argument("--alive-file", type=Path, metavar="PATH", help="touched at each heartbeat, for health checks")


def live_lanes() -> set[str]:
    return {beat.lane for beat in select(Heartbeat, seen__gt=timezone.now() - settings.JOB_LEASE)}


def worker_warning() -> str:
    """The banner's text, if there is no worker at all, or none in a lane where work waits."""
    if not (live := live_lanes()):
        return "No worker is running, so imports, exports and models have to wait. Reviewing is not affected."
    waiting = Item.objects.filter(state__in=UNFINISHED)
    stalled = [lane for lane in Lane if lane not in live and waiting.filter(lane=lane).exists()]
    return " ".join(f"No worker is running in the {lane} lane, so {WORK[lane]} have to wait." for lane in stalled)


def worker_context(request: HttpRequest) -> dict[str, Any]:
    return {"worker_warning": worker_warning}  # called only by a template that shows it
