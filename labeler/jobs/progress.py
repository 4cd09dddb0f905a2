"""How far jobs have got."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Count, F

from labeler.jobs.models import UNFINISHED, Item, Job

WORTH_KEEPING = 1000  # fewer items than this are counted in a millisecond


@dataclass(frozen=True)
class Progress:
    job: Job
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def left(self) -> int:
        return sum(self.counts[state] for state in UNFINISHED)

    @property
    def ended(self) -> int:
        return self.total - self.left - self.counts[Item.State.CANCELLED]

    @property
    def can_retry(self) -> bool:
        return not self.left and bool(self.counts[Item.State.FAILED] or self.counts[Item.State.CANCELLED])

    @property
    def state(self) -> Item.State:
        if self.left:
            return Item.State.PENDING if self.counts[Item.State.PENDING] == self.total else Item.State.RUNNING
        stopped = (state for state in (Item.State.CANCELLED, Item.State.FAILED) if self.counts[state])
        return next(stopped, Item.State.DONE)

    @property
    def summary(self) -> str:
        parts = (f"{self.counts[state]:,} {state.label.lower()}" for state in Item.State if self.counts[state])
        return ", ".join(parts) or "nothing to do"


def progress_of(jobs: Iterable[Job]) -> list[Progress]:
    found = {job.pk: Progress(job, Counter(job.final_counts)) for job in jobs}
    uncounted = {pk: progress for pk, progress in found.items() if progress.job.final_counts is None}
    items = Item.objects.filter(job__in=uncounted)
    for job_id, state, count in items.values_list("job", "state").annotate(Count("pk")):
        found[job_id].counts[state] = count
    for pk, progress in uncounted.items():
        if not progress.left and progress.total >= WORTH_KEEPING:
            # The revision was read before the items were, so counts that a retry has overtaken are never kept.
            Job.objects.filter(pk=pk, revision=progress.job.revision).update(final_counts=progress.counts)
    return list(found.values())


def forget_counts(job: Job) -> None:
    """Call it after adding items, or putting ended ones back."""
    Job.objects.filter(pk=job.pk).update(final_counts=None, revision=F("revision") + 1)
    job.final_counts = None
