"""Which images a queue holds, and in what order. `leases.py` decides who gets them."""

import functools
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field

from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from judging.errors import Refused
from labeler.datasets.filters import Filters, filter_images
from labeler.datasets.labels import label_ids
from labeler.datasets.models import OPEN_STATES, Image, Review, State
from labeler.datasets.models.words import FINISHED_STATES, WAITING_STATES
from labeler.datasets.sample_images import SHUFFLES
from labeler.datasets.state import UNVERSIONED
from labeler.datasets.tallies import count_states
from labeler.projects.models import Project
from labeler.review.gold.keys import gold_for, without_gold
from labeler.review.models import Order, Part, Queue
from labeler.statements import select, unsaved

ORDERINGS = {
    Order.LEAST_SURE: ("sureness", "pk"),
    Order.JUDGE_REJECTED: ("-judge_rejected", "sureness", "pk"),
    Order.TEACHING: ("-teaching", "shuffle", "pk"),
    Order.RANDOM: ("shuffle", "pk"),
    Order.NAME: ("name",),
}
NOT_OF_THE_WHOLE = (*UNVERSIONED, Review.Action.AUDIT, Review.Action.GRID)
# Of an assigned image: it has yet to be reviewed.
TO_DO = Q(is_open=True) | Q(
    allotment__is_second_pass=True, version=Coalesce("allotment__finished_by_id", 0), state__in=FINISHED_STATES
)
KEPT_SECONDS = 300  # after which a search is built again, since a label may no longer be rare
MOST_COUNTED = 2000  # images that an estimate looks at
FEW_SAMPLED = 20  # too few to estimate from


def default_queue(project: Project) -> Queue:
    """The queue of all images that are still to review. Every project has it, and it has no row."""
    return unsaved(Queue, project=project, name="All images")


def add_queue(project: Project, name: str, filters: Filters, order: Order, opinions: int) -> Queue:
    if filters.get("state") == State.DISPUTED:
        raise Refused("Disputes already have their own list, on the queues page.")
    if filters.get("state") == State.PENDING:
        raise Refused("Work that awaits approval already has its own list, under My work.")
    since = Review.objects.aggregate(last=Max("pk"))["last"] or 0
    defaults = {"filters": filters, "order": order, "opinions": opinions, "since": since}
    queue, is_new = project.queues.get_or_create(name=name, defaults=defaults)
    if not is_new:
        raise Refused(f"There is already a queue named “{name}”.")
    queue.has_work = has_work(queue)
    queue.save(update_fields=["has_work"])
    return queue


def blind_queues(project: Project) -> list[Queue]:
    return select(Queue, "project", order="-opinions id", project_id=project.pk, opinions__gt=1)


def queue_images(queue: Queue, blind: list[Queue] | None = None) -> QuerySet[Image]:
    """The images that a queue holds now, in its order. `blind` saves reading the project's blind queues again."""
    return still_in(queue, _matching(queue), blind)


def holds(queue: Queue, image: Image) -> bool:
    return queue_images(queue).filter(pk=image.pk).exists()


def has_work(queue: Queue) -> bool:
    """Whether anything in it is left to review, approve or settle."""
    waiting = _matching(queue).filter(state__in=WAITING_STATES)
    if queue.is_by_referral:
        waiting = waiting.filter(referrals=queue)
    return queue_images(queue).exists() or waiting.exists()


def images_to_take(
    queue: Queue, blind: list[Queue], part: Part | None = None, *, is_tested: bool = False
) -> QuerySet[Image]:
    """A queue's images, or those of an assignment's part that are reviewed on the queue's terms.

    Building such a query takes longer than running it, so it is kept for a while, and `lock_first` keeps its SQL.
    Filter it before reading it, or it keeps its rows too.
    """
    others = blind if queue.opinions == 1 else []
    key = (*map(_all_that_shapes, [queue, *others]), part and part.pk, is_tested)
    return _kept(_Search(key, lambda: _to_take(queue, others, part, is_tested)))


def gold_to_draw(queue: Queue) -> QuerySet[Image]:
    """`gold_for(queue)`, kept in the same way."""
    return _kept(_Search(("gold", _all_that_shapes(queue)), lambda: gold_for(queue)))


@dataclass(frozen=True)
class _Search:
    key: Hashable
    build: Callable[[], QuerySet[Image]] = field(compare=False)
    period: float = field(default_factory=lambda: time.monotonic() // KEPT_SECONDS)


@functools.lru_cache(256)
def _kept(search: _Search) -> QuerySet[Image]:
    return search.build()


def _all_that_shapes(queue: Queue) -> Hashable:
    labels = label_ids(queue.project, queue.filters["label"]) if "label" in queue.filters else []
    terms = queue.order, queue.opinions, queue.since, queue.is_by_referral
    return queue.project_id, queue.pk, repr(queue.filters), *terms, *labels


def _to_take(queue: Queue, blind: list[Queue], part: Part | None, is_tested: bool) -> QuerySet[Image]:
    if part is None:
        images = queue_images(queue, blind)
    elif queue.pk:
        images = queue_images(queue, blind).filter(allotment__part=part).order_by("allotment__place")
    else:
        images = _not_blind(Image.objects.filter(TO_DO, allotment__part=part), blind).order_by("allotment__place")
    if not is_tested:
        return images
    images = without_gold(images)
    is_by_name = part is None and queue.order == Order.NAME  # an order in which gold would be out of place
    return images.order_by(*ORDERINGS[Order.RANDOM]) if is_by_name else images


def _matching(queue: Queue) -> QuerySet[Image]:
    return filter_images(queue.project, {name: value for name, value in queue.filters.items() if name != "state"})


def outside(images: QuerySet[Image], queues: Iterable[Queue]) -> QuerySet[Image]:
    """Those that none of these queues holds."""
    return images.filter(*(~Exists(queue_images(queue).filter(pk=OuterRef("pk"))) for queue in queues))


def _not_blind(images: QuerySet[Image], blind: list[Queue]) -> QuerySet[Image]:
    """Without the images that need several reviews, which a single one would end."""
    return outside(images.exclude(state=State.COLLECTING), blind)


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
        images = _not_blind(images, blind_queues(queue.project) if blind is None else blind)
    return images.filter(_in_state(queue, state) | in_round) if state else images


def _in_state(queue: Queue, state: object) -> Q:
    if state != State.UNREVIEWED:
        return Q(state=state)
    # The grid decides one label at a time, and an image has to stay in the queue for its others.
    others = Review.objects.filter(image=OuterRef("pk")).exclude(action=Review.Action.GRID, pk__gt=queue.since)
    return Q(state=state) | Q(~Exists(others), state__in=[State.PARTIAL, State.UNAPPROVED])


def count_left(queue: Queue) -> int:
    if queue.pk:
        return queue_images(queue).count()
    counts = count_states(queue.project)
    return sum(counts[state] for state in OPEN_STATES)


def estimate_left(queue: Queue) -> tuple[int, bool]:
    """How many images it holds, and whether that is exact. The cost is the same in any larger project."""
    counts, state = count_states(queue.project), queue.filters.get("state", "")
    is_second_pass = state and state not in OPEN_STATES
    among = counts[state] if is_second_pass else sum(counts[one] for one in OPEN_STATES)
    if not queue.pk:
        return among, True
    images = queue_images(queue).order_by()
    if among <= MOST_COUNTED:
        return images.count(), True
    # `shuffle` is a hash of 31 bits, so those below a bound are a random sample that an index finds.
    in_sample = Q(shuffle__lt=SHUFFLES * MOST_COUNTED // among)
    hits = images.filter(in_sample).count()
    if hits < FEW_SAMPLED and (exact := images.values("pk")[: MOST_COUNTED + 1].count()) <= MOST_COUNTED:
        return exact, True
    sample = queue.project.images.filter(in_sample, Q(state=state) if is_second_pass else Q(is_open=True)).count()
    estimate = max(hits, FEW_SAMPLED) * among / max(sample, FEW_SAMPLED)
    return min(among, int(float(f"{estimate:.2g}"))), False
