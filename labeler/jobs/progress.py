"""How far jobs have got."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Count, F, Subquery

from labeler.events.record_events import record_event
from labeler.jobs.kinds import kind_of
from labeler.jobs.models import UNFINISHED, Item, Job

WORTH_KEEPING = 1000  # fewer items than this are counted in a millisecond
FEW_ITEMS = 10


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
    def reached(self) -> float:
        """How many items have ended, for a bar. In a job of a few long items, each running one adds its share."""
        if self.total > FEW_ITEMS or not self.counts[Item.State.RUNNING]:
            return self.ended
        payloads = self.job.items.filter(state=Item.State.RUNNING).values_list("payload", flat=True)
        return self.ended + float(sum(payload.get("share", 0) for payload in payloads))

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
    def is_partial(self) -> bool:
        """Some items failed by themselves, and others are done."""
        return self.state == Item.State.FAILED and bool(self.counts[Item.State.DONE]) and not self.job.error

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
    """Drops a job's kept counts and opens it again. Call it after adding items, or putting ended ones back."""
    Job.objects.filter(pk=job.pk).update(final_counts=None, revision=F("revision") + 1, is_open=_is_announced(job))
    job.final_counts = None


def is_unfinished(job: int, before: float = math.inf) -> bool:
    """Whether the job has a pending or running item, in a stage `before` that one.

    It asks in the index's order, where `exists()` would let PostgreSQL read the whole table. It is one statement, since
    between two a running item could end and leave pending ones.
    """
    stages = Item.objects.filter(job=job).order_by("stage", "pk").values("stage")
    earliest = Job.objects.filter(pk=job).values_list(*(Subquery(stages.filter(state=one)[:1]) for one in UNFINISHED))
    return any(stage is not None and stage < before for row in earliest for stage in row)


def record_ended_jobs() -> None:
    """Records `job.ended`, once each time that a job runs out of work.

    Workers call it when they find nothing to do, and at each heartbeat. So no item pays for it, and no crash loses it.
    """
    for job in Job.objects.filter(is_open=True).order_by("pk"):
        if is_unfinished(job.pk) or (job.after_id and is_unfinished(job.after_id)):
            continue
        [progress] = progress_of([job])
        details = {"kind": job.kind, "title": job.title, "state": progress.state, "counts": dict(progress.counts)}
        with transaction.atomic():
            # The revision was read before the items were, so a job that has been given more to do stays open.
            if (row := Job.objects.filter(pk=job.pk, revision=job.revision)).filter(is_open=True).update(is_open=False):
                record_event(job.project_id, "job.ended", job.user, job=job.pk, error=row.get().error, **details)


def _is_announced(job: Job) -> bool:
    """Not a click, nor a command's dry run, whose jobs are deleted when they end."""
    kind = kind_of(job)
    return kind.is_listed and (kind.changes_project or job.user_id is not None)
