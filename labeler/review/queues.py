"""Which images a queue holds, and in what order. `leases.py` decides who gets them."""

import functools

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from judging.errors import Refused
from labeler.datasets.filters import Filters, filter_images
from labeler.datasets.models import OPEN_STATES, Image, Review, State
from labeler.datasets.state import UNVERSIONED
from labeler.datasets.tallies import count_states
from labeler.projects.models import Project
from labeler.review.models import Order, Queue
from labeler.statements import select

ORDERINGS = {
    Order.LEAST_SURE: ("sureness", "pk"),
    Order.JUDGE_REJECTED: ("-judge_rejected", "sureness", "pk"),
    Order.TEACHING: ("-teaching", "shuffle", "pk"),
    Order.RANDOM: ("shuffle", "pk"),
    Order.NAME: ("name",),
}
NOT_OF_THE_WHOLE = (*UNVERSIONED, Review.Action.AUDIT, Review.Action.GRID)


def default_queue(project: Project) -> Queue:
    """Every project has this one. It needs no row."""
    return Queue(project=project, name="All images")


def add_queue(project: Project, name: str, filters: Filters, order: Order, opinions: int) -> Queue:
    if filters.get("state") == State.DISPUTED:
        raise Refused("Disputes already have their own list, on the queues page.")
    since = Review.objects.aggregate(last=Max("pk"))["last"] or 0
    defaults = {"filters": filters, "order": order, "opinions": opinions, "since": since}
    queue, is_new = project.queues.get_or_create(name=name, defaults=defaults)
    if not is_new:
        raise Refused(f"There is already a queue named “{name}”.")
    return queue


def blind_queues(project: Project) -> list[Queue]:
    return select(Queue, "project", order="-opinions id", project_id=project.pk, opinions__gt=1)


def queue_images(queue: Queue, blind: list[Queue] | None = None) -> QuerySet[Image]:
    """`blind` is the project's blind queues, if the caller has them."""
    if blind == [] and not (queue.filters or queue.is_by_referral or queue.opinions > 1):
        return _all_open(queue.project, queue.order)
    filters = {name: value for name, value in queue.filters.items() if name != "state"}
    return still_in(queue, filter_images(queue.project, filters), blind)


@functools.lru_cache(256)
def _all_open(project: Project, order: str) -> QuerySet[Image]:
    """Built once, so that `lock_first` writes its SQL once. Filter it before reading it, or it keeps its rows."""
    return still_in(Queue(order=order), filter_images(project, {}), [])


def still_in(queue: Queue, images: QuerySet[Image], blind: list[Queue] | None) -> QuerySet[Image]:
    """Of the images that meet a queue's filter, those that it is not done with, in its order."""
    state = queue.filters.get("state")
    images = images.order_by(*ORDERINGS[Order(queue.order)])
    if queue.is_by_referral and queue.since:  # a check can find fault with images that were already reviewed
        later = Review.objects.filter(image=OuterRef("pk"), pk__gt=queue.since).exclude(action__in=NOT_OF_THE_WHOLE)
        images = images.filter(Q(is_open=True) | ~Exists(later))
    elif state is None or state in OPEN_STATES:
        images = images.filter(is_open=True)
    else:
        images = images.filter(version__lte=queue.since)
    # The first opinion changes an image's state, and it has to stay in the queue for the others.
    in_round = Q(state=State.COLLECTING)
    if queue.is_by_referral:
        images = images.filter(referrals=queue)
    if queue.opinions == 1:
        images = images.exclude(in_round)
        for other in blind_queues(queue.project) if blind is None else blind:
            # Or one review here would end an image that needs several.
            images = images.filter(~Exists(queue_images(other).filter(pk=OuterRef("pk"))))
    return images.filter(_in_state(queue, state) | in_round) if state else images


def _in_state(queue: Queue, state: object) -> Q:
    if state != State.UNREVIEWED:
        return Q(state=state)
    # The grid decides one label at a time, and an image has to stay in the queue for its others.
    others = Review.objects.filter(image=OuterRef("pk")).exclude(action=Review.Action.GRID, pk__gt=queue.since)
    return Q(state=state) | Q(~Exists(others), state=State.PARTIAL)


def count_left(queue: Queue) -> int:
    if queue.pk:
        return queue_images(queue).count()
    counts = count_states(queue.project)
    return sum(counts[state] for state in OPEN_STATES)
