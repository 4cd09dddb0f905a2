"""Has a worker convert a huge picture for the web process, which never decodes one.

An import makes the tiles. This is for a picture that came another way, such as in an archive or a backup.
"""

import threading
import time
from datetime import timedelta

from django.utils import timezone

from judging.errors import Refused
from labeler.datasets import files
from labeler.datasets.models import Image
from labeler.errors import Conflict
from labeler.jobs.control import start_job
from labeler.jobs.job_kinds import CONVERT
from labeler.jobs.kinds import Store
from labeler.jobs.models import UNFINISHED, Item

POLL_SECONDS = 0.1
FAILURE_STANDS = timedelta(minutes=5)  # or each tile that is asked for would start it again
_waiting = threading.BoundedSemaphore(6)  # leaves a web process some threads for other work


def leave_to_workers() -> None:
    files.converter = await_worker


def await_worker(image: Image, variant: str, patience: float) -> None:
    item = _item_for(image, variant)
    if _waiting.acquire(blocking=False):
        try:
            deadline = time.monotonic() + patience
            while item.state in UNFINISHED and time.monotonic() < deadline:
                time.sleep(POLL_SECONDS)
                item = Item.objects.filter(pk=item.pk).first() or item  # it goes if its image is erased
        finally:
            _waiting.release()
    if item.state in UNFINISHED:
        raise Conflict("A worker is still preparing this large picture. Try again in a few seconds.")
    if item.state != Item.State.DONE:
        raise Refused(f"This large picture could not be prepared: {item.job.error or item.outcome}")


def _item_for(image: Image, variant: str) -> Item:
    asked = Item.objects.filter(image=image, job__kind=CONVERT.name, payload__variant=variant)
    failed = asked.filter(state=Item.State.FAILED, job__created__gt=timezone.now() - FAILURE_STANDS)
    if item := (asked.filter(state__in=UNFINISHED) | failed).first():
        return item
    item = Item(name=image.name, image=image, payload={"variant": variant})
    return start_job(image.project, CONVERT, "Prepare a large picture", [item], None).items.get()


def convert_item(item: Item) -> Store:
    assert item.image is not None
    files.convert_huge(item.image, item.payload["variant"])
    return lambda: "prepared"
