"""Jobs that have stopped at their budget, and calls whose end nobody saw."""

import math

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from judging.money import dollars
from judging.routes.calls import Outcome
from labeler.jobs.kinds import StopJob
from labeler.jobs.models import Item, Job
from labeler.jobs.progress import progress_of
from labeler.pipelines.models import Call, Spending

AT_BUDGET = "The job stopped at its budget"
INTERRUPTED = "its worker stopped during the call, so it counts at the most that it could have cost"


def stop_at_budget(spending: Spending, most: float) -> StopJob:
    return StopJob(
        f"{AT_BUDGET} of {dollars(spending.budget)}: {dollars(spending.spent)} is spent, and the next call could cost "
        f"{dollars(most)}. Raise the budget on the job's page to go on. What is done costs nothing more."
    )


def is_at_budget(job: Job) -> bool:
    return job.error.startswith(AT_BUDGET)


def budget_to_finish(job: Job) -> int | None:
    """A budget to suggest, from what its items have cost so far. None unless it has stopped at its own."""
    if not is_at_budget(job) or (spending := Spending.objects.filter(job=job).first()) is None:
        return None
    [progress] = progress_of([job])
    expected = spending.spent * progress.total / max(1, progress.counts[Item.State.DONE])
    return math.ceil(max(1.25 * expected, spending.budget + 1))


def close_interrupted_calls() -> None:
    """Marks as interrupted the calls whose worker has gone. The cost that was set aside for them stays spent."""
    is_run = Item.objects.filter(job=OuterRef("job"), name=OuterRef("subject"), state=Item.State.RUNNING)
    running = Call.objects.filter(outcome=Call.RUNNING, holds_until__isnull=False)
    if (lost := running.filter(Q(holds_until__lt=timezone.now()) | ~Exists(is_run))).exists():
        lost.update(outcome=Outcome.INTERRUPTED, error=INTERRUPTED)
