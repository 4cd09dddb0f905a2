"""The kinds of job. A new one is one function and one line here.

The function does an item's slow work outside any transaction, and returns a second function that stores the
result. That one runs in the transaction that marks the item done, so a result is stored exactly once.
"""

from collections.abc import Callable
from typing import NamedTuple

from labeler.jobs.models import Lane

Store = Callable[[], str]  # returns a few words on the outcome


class JobKind(NamedTuple):
    lane: Lane
    work: str


KINDS = {
    "import": JobKind(Lane.FILES, "labeler.exchange.importing.import_item"),
    "export": JobKind(Lane.FILES, "labeler.exchange.exporting.export_item"),
    "bulk": JobKind(Lane.FILES, "labeler.gallery.bulk.decide_item"),
    "annotate": JobKind(Lane.MODELS, "labeler.annotating.annotate.annotate_item"),
}


class Skipped(Exception):
    """There was nothing to do for this item, and that is no failure. The message says why."""
