"""Progress within one long item, such as a training."""

import time
from collections.abc import Callable

from labeler.jobs.kinds import Skipped
from labeler.jobs.models import Item

EVERY_SECONDS = 1


def progress_reporter(item: Item) -> Callable[[float, str], None]:
    """Returns a function that stores the share done and what is going on, and raises once cancelled."""
    last = 0.0

    def report(share: float, doing: str) -> None:
        nonlocal last
        if time.monotonic() - last < EVERY_SECONDS:
            return
        last, held = time.monotonic(), Item.objects.filter(pk=item.pk, lease=item.lease)
        if not held.update(outcome=f"{share:.0%}: {doing}", payload=item.payload | {"share": share}):
            raise Skipped("it was cancelled")

    return report
