"""Which item a queue hands to a reviewer next."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date

from django.db import transaction
from django.db.models import QuerySet

from labeler.datasets.models import Image
from labeler.errors import Conflict
from labeler.projects.access import Member
from labeler.review.approvals import to_approve
from labeler.review.choose_work import reopen_lease, work_of
from labeler.review.end_rounds import end_stray_rounds
from labeler.review.gold.work import take_among_gold
from labeler.review.leases import grant, is_free_to_approve, lock_first, may_come_next
from labeler.review.models import Allotment, Assignment, Draft, Lease, Part, Queue
from labeler.review.own_work import OwnWork, load_own_work
from labeler.review.queues import default_queue, images_to_take
from labeler.statements import Condition, is_postgresql, select, update

STRIDE = 20  # places that a part's search may pass before it starts further on


def take_next(member: Member, queue: Queue, holding: Collection[int] = ()) -> Lease | None:
    """Leases this person's next item: one with a draft, one that they hold already, or else the queue's first.

    `holding` names leases that they have in hand, and do not want again.
    The default queue has every image. So it starts with what was returned or assigned to them, and goes on to the
    blind queues, on their terms.
    """
    own = load_own_work(member, holding)
    if lease := _take_correction(own):
        return lease
    if queue.pk:
        return _take(own, queue)
    lease = _take_returned(own) or _take_assigned(own, _parts(own))
    lease = lease or next(filter(None, (_take(own, source) for source in [queue, *own.blind])), None)
    return lease or (_take(own, queue) if end_stray_rounds(member.project) else None)


def take_assigned(member: Member, assignment: Assignment, holding: Collection[int] = ()) -> Lease | None:
    own = load_own_work(member, holding)
    parts = [part for part in _parts(own) if part.assignment_id == assignment.pk]
    if own.reserved:
        inside = Allotment.objects.filter(image__in=own.reserved, part__assignment=assignment)
        own.reserved = set(inside.values_list("image", flat=True))
    return _take_correction(own) or _take_returned(own) or _take_assigned(own, parts)


def take_returned(member: Member, holding: Collection[int] = ()) -> Lease | None:
    """Their work that was sent back, and the images on which their question has been answered."""
    return _take_returned(load_own_work(member, holding))


def take_to_approve(member: Member, holding: Collection[int] = ()) -> Lease | None:
    own = load_own_work(member, holding)
    return _take_correction(own) or _take_first(own, to_approve(member), is_free_to_approve(member, own.in_hand), 1)


def _take_correction(own: OwnWork) -> Lease | None:
    """An item that they submitted and then went back to. It has left the queue, but its draft is not to be lost."""
    if not (images := own.drafted | own.drafted_on_gold):
        return None
    member = own.member
    drafts = set(Draft.objects.filter(user=member.user, image__in=images).values_list("image", "attempt", "version"))
    theirs = Lease.objects.filter(user=member.user, image__project=member.project, marks__isnull=True)
    for lease in theirs.filter(image__in=images).exclude(digest="").order_by("-pk"):
        work = work_of(lease)
        if (lease.image_id, work.draft_owner["attempt_id"], work.shown(lease.image).version) in drafts:
            with suppress(Conflict):
                return reopen_lease(member, lease)
    return None


def _take_returned(own: OwnWork) -> Lease | None:
    for queue in [default_queue(own.member.project), *own.blind] if own.reserved else []:
        images = images_to_take(queue, own.blind).filter(pk__in=own.reserved)
        if lease := _take_first(own, images, may_come_next(own.member, queue.opinions, own.in_hand), queue.opinions):
            return lease
    return None


def _parts(own: OwnWork) -> list[Part]:
    """Their parts of assignments, the earliest due first."""
    parts = [part for pk in own.parts for part in select(Part, "assignment", id=pk)]
    return sorted(parts, key=lambda part: (part.assignment.due or date.max, part.pk))


def _take_assigned(own: OwnWork, parts: list[Part]) -> Lease | None:
    for part in parts:
        for queue in _terms_of(own, part):
            # Starting where the last search ended keeps the cost from growing with what is done.
            lease = _take(own, queue, part, part.reached) or (_take(own, queue, part) if part.reached else None)
            if lease:
                _move_on(part, lease)
                return lease
    return None


def _terms_of(own: OwnWork, part: Part) -> Iterator[Queue]:
    """The queues on whose terms a part's images are reviewed, the likeliest first. A blind queue's stay blind."""
    source = part.assignment.queue_id
    yield from (queue for queue in own.blind if queue.pk == source)
    yield default_queue(own.member.project)
    yield from (queue for queue in own.blind if queue.pk != source)


def _move_on(part: Part, lease: Lease) -> None:
    for allotment in select(Allotment, image_id=lease.image_id, part_id=part.pk):
        if not part.reached <= allotment.place < part.reached + STRIDE:
            update(Part, {"reached": allotment.place}, id=part.pk)


def _take(own: OwnWork, queue: Queue, part: Part | None = None, start: int = 0) -> Lease | None:
    member = own.member
    images = images_to_take(queue, own.blind, part, is_tested=member.is_tested)
    free = may_come_next(member, queue.opinions, own.in_hand)
    onward = free.also("review_allotment.place >= {start}", start=start) if start else free
    if member.is_tested:
        return take_among_gold(member, queue, images, free, onward, own.in_hand)
    return _take_first(own, images, free, queue.opinions, onward)


def _take_first(
    own: OwnWork, images: QuerySet[Image], free: Condition, opinions: int, onward: Condition | None = None
) -> Lease | None:
    """One that they have begun and that is `free`, or else the first that meets `onward`."""
    begun = [(images.filter(pk__in=ids), free) for ids in (own.drafted, own.reserved, own.leased) if ids]
    for choice, condition in (*begun, (images, onward or free)):
        # On SQLite a transaction holds up every writer, and a search that finds nothing can be long.
        if not is_postgresql() and not lock_first(choice, condition):
            continue
        with transaction.atomic():
            if image := lock_first(choice, condition):
                return grant(own.member.user, image, opinions, is_new=image.pk not in own.leased)
    return None
