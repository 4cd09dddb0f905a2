"""The kinds of job. A new one is one function and one line here.

The function does an item's slow work outside any transaction, and returns a second function that stores the
result. That one runs in the transaction that marks the item done, so a result is stored exactly once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

KINDS = {
    "import": "labeler.exchange.reading.import_item",
    "dry-run": "labeler.exchange.reading.import_item",
    "export": "labeler.exchange.exporting.export_item",
    "bulk": "labeler.gallery.bulk.decide_item",
    "annotate": "labeler.pipelines.running.run_step",  # changes marks, so queues wait for it
    "judge": "labeler.pipelines.running.run_step",
    "freeze": "labeler.certificates.freezing.freeze_item",
    "certify": "labeler.certificates.issuing.decide_item",
    "revoke": "labeler.certificates.issuing.revoke_item",
    "clip": "labeler.clips.deciding.decide_frame",
    "gaps": "labeler.clips.coverage.refer_item",
    "probe": "labeler.pipelines.probes.probe_item",
    "click": "labeler.pipelines.clicks.click_item",
}


@dataclass(frozen=True)
class NextStep:
    """The item has more to do, perhaps in another lane. What it has stored so far stays stored."""

    outcome: str
    lane: str
    payload: dict[str, Any]


Store = Callable[[], str | NextStep]  # the text is a few words on the outcome


class Skipped(Exception):
    """There was nothing to do for this item, and that is no failure. The message says why."""


class Later(Exception):
    """The item waits in the table, and its worker goes on to others."""

    def __init__(self, reason: str, seconds: float, *, is_setback: bool = True) -> None:
        super().__init__(reason)
        self.seconds, self.is_setback = seconds, is_setback


class StopJob(Exception):
    """No item of this job can go on. The message says what to do about it."""
