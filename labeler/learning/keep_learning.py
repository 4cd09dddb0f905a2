"""The loop: train as reviews come in, and mark the rest with each better model."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Max

from judging.errors import Refused
from judging.learning.teaching import next_training
from labeler.accounts.models import User
from labeler.datasets.labels import add_labels
from labeler.datasets.models import State
from labeler.datasets.tallies import count_states
from labeler.jobs.kinds import kinds_where
from labeler.jobs.models import UNFINISHED
from labeler.learning.choose_examples import teachable
from labeler.learning.job_kinds import MARK_AGAIN
from labeler.learning.mark_again import mark_again, stop_marking
from labeler.learning.models import Loop
from labeler.learning.teaching_order import start_varying, teaching_queue
from labeler.learning.train_models import start_training, training_now
from labeler.learning.use_models import model_in_use
from labeler.projects.models import Project


def loop_of(project: Project) -> Loop:
    return Loop.objects.filter(project=project).first() or Loop(project=project)


@transaction.atomic
def set_learning(project: Project, keeps_learning: bool, user: User | None = None, labels: Iterable[str] = ()) -> Loop:
    """Turns the loop on or off, and adds the `labels` that the team is looking for."""
    add_labels(project, labels, by_lead=True)
    loop, _ = Loop.objects.select_for_update().get_or_create(project=project)
    if keeps_learning and not loop.keeps_learning:
        teaching_queue(project)
        last = project.learned_models.aggregate(last=Max("reviewed", default=0))["last"]
        loop.due_at = next_training(last)
        if model := model_in_use(project):
            mark_again(model, user)
        else:
            start_varying(project, user)
    elif not keeps_learning:
        stop_marking(project)
    loop.keeps_learning = keeps_learning
    loop.save()
    return loop


def train_where_due() -> None:
    """The training lane's workers call this every few seconds. It also marks images that came after the last model."""
    for loop in Loop.objects.filter(keeps_learning=True).select_related("project"):
        counts = count_states(project := loop.project)
        if counts[State.REVIEWED] >= loop.due_at and not training_now(project):
            _train(loop, counts[State.REVIEWED])
        elif counts[State.UNMARKED]:
            _mark_new_images(project)


def _train(loop: Loop, reviewed: int) -> None:
    """Starts a training, or puts it off if too few of the `reviewed` images can be learned from."""
    project, loops = loop.project, Loop.objects.filter(pk=loop.pk)
    if not loops.filter(due_at=loop.due_at).update(due_at=next_training(reviewed)):
        return  # another worker has seen to it
    last = project.learned_models.aggregate(last=Max("reviewed", default=0))["last"]
    try:
        if (short := next_training(last) - teachable(project).count()) > 0:
            loops.update(due_at=reviewed + short)
        else:
            start_training(project)
    except Refused:
        loops.update(due_at=reviewed + 1)


def _mark_new_images(project: Project) -> None:
    """Marks what the latest import brought, once it has ended, since a file of marks may follow its images."""
    latest = (
        project.jobs.filter(kind__in=[MARK_AGAIN.name, *kinds_where(lambda kind: kind.adds_images)])
        .order_by("pk")
        .last()
    )
    if latest is None or latest.kind == MARK_AGAIN.name or latest.items.filter(state__in=UNFINISHED).exists():
        return
    if model := model_in_use(project):
        mark_again(model)
