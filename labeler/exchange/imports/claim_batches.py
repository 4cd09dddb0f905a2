"""Small files are imported a hundred at a time, and each still has its own job item and outcome.

The worker that claims one item takes those after it too. If anything unforeseen goes wrong, they all count an attempt,
and their next ones run alone. So only the guilty file is set aside.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.db import connection

from judging.errors import Refused
from labeler.exchange.exports.bundle import to_json
from labeler.jobs.kinds import Skipped
from labeler.jobs.models import Item
from labeler.statements import update_rows

MOST_FILES = 100
MOST_BYTES = 16 * 2**20  # so that progress shows, and several workers share the work


class Ending(NamedTuple):
    item: Item
    outcome: str
    result: dict[str, Any] | None = None  # what the import's report is made from. The outcome is only for people.
    state: str = Item.State.DONE


def stopped(item: Item, cause: Refused | Skipped, result: dict[str, Any] | None = None) -> Ending:
    return Ending(item, str(cause), result, Item.State.FAILED if isinstance(cause, Refused) else Item.State.SKIPPED)


def claim_batch(first: Item, belongs: Callable[[Item], bool]) -> list[Item]:
    """It and the waiting items that follow it with no gap, since of two files about one image the later counts."""
    followers = list(_followers(first, belongs)) if first.attempts == 1 and belongs(first) else []
    if not followers:
        return [first]
    rows = Item.objects.filter(pk__in=[item.pk for item in followers])
    lease = {"lease": first.lease, "lease_expires": first.lease_expires}
    rows.filter(state=Item.State.PENDING).update(state=Item.State.RUNNING, attempts=1, **lease)
    won = set(rows.filter(lease=first.lease).values_list("pk", flat=True))
    for item in followers:
        item.job, item.lease = first.job, first.lease
    return [first, *(item for item in followers if item.pk in won)]


def _followers(first: Item, belongs: Callable[[Item], bool]) -> Iterator[Item]:
    waiting = Item.objects.filter(job=first.job_id, state=Item.State.PENDING, stage=first.stage, pk__gt=first.pk)
    size = first.payload["size"]
    for item in itertools.takewhile(belongs, waiting.order_by("pk")[: MOST_FILES - 1]):
        size += item.payload["size"]
        if size > MOST_BYTES or item.attempts or item.not_before:
            return
        yield item


def end_batch(endings: list[Ending]) -> str:
    """Call it in the transaction that marks the first item done. Returns that one's outcome."""
    first, *followers = endings
    held = Item.objects.filter(pk__in=[one.item.pk for one in followers], lease=first.item.lease).select_for_update()
    kept = {first.item.pk, *held.values_list("pk", flat=True)}
    rows = []
    for item, outcome, result, state in (one for one in endings if one.item.pk in kept):
        payload = item.payload if result is None else item.payload | {"result": result}
        rows.append(
            (
                str(state),
                None,
                outcome,
                payload if connection.vendor == "postgresql" else to_json(payload).decode(),
                item.pk,
            )
        )
    update_rows(Item, ["state", "lease", "outcome", "payload"], rows)
    return first.outcome
