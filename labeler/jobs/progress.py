"""How far jobs have got."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Count

from labeler.jobs.models import UNFINISHED, Item, Job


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
    found = {job.pk: Progress(job) for job in jobs}
    for job_id, state, count in Item.objects.filter(job__in=found).values_list("job", "state").annotate(Count("pk")):
        found[job_id].counts[state] = count
    return list(found.values())
