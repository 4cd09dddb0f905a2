"""Which item a queue hands to a reviewer next."""

import functools
from collections.abc import Callable, Collection
from typing import Any

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from labeler.accounts.models import User
from labeler.datasets.models import OPEN_STATES, Image, State
from labeler.jobs.kinds import kinds_where
from labeler.jobs.models import UNFINISHED, Item
from labeler.prepared import prepared
from labeler.projects.access import Member
from labeler.projects.models import Project
from labeler.review.gold.dealing import deal
from labeler.review.gold.keys import without_gold
from labeler.review.leases import (
    add_lease,
    available,
    grant,
    grant_attempt,
    live_leases,
    lock_first,
    skips_of,
    unlocked,
)
from labeler.review.models import Draft, Lease, Order, Queue
from labeler.review.queues import ORDERINGS, blind_queues, queue_images, still_in


def take_next(member: Member, queue: Queue, holding: Collection[int] = ()) -> Lease | None:
    """`holding` names leases that the caller has in hand. Any other of theirs is handed out again first.

    The default queue has every image, so it goes on to the blind queues, on their terms.
    """
    user, blind = member.user, blind_queues(queue.project)
    in_hand, begun = _own_work(user, holding)
    is_usual = not (queue.filters or queue.is_by_referral or blind or member.is_tested or begun)
    if is_usual and (lease := _take_untouched(user, queue, in_hand)):
        return lease
    for source in [queue] if queue.pk else [queue, *blind]:
        images = available(queue_images(source, blind), user, source.opinions).exclude(pk__in=in_hand)
        images = _without_arriving(images, queue.project)
        if member.is_tested:
            lease = _take_among_gold(member, source, images, in_hand)
        else:
            lease = _take_first(user, source, images, begun)
        if lease:
            return lease
    return None


def _own_work(user: User, holding: Collection[int]) -> tuple[set[int], list[set[int]]]:
    """The images that they have in hand, and the others that they have begun: those with drafts, then those leased."""
    leases = _unsubmitted(user.pk, timezone.now())
    in_hand = {lease.image_id for lease in leases if lease.pk in holding}
    if set(holding) - {lease.pk for lease in leases}:  # they have run out, or were submitted
        in_hand.update(Lease.objects.filter(user=user, pk__in=holding, review=None).values_list("image", flat=True))
    drafted, leased = set(_drafted_by(user.pk)), {lease.image_id for lease in leases if lease.marks is None}
    return in_hand, [ids for ids in (drafted - in_hand, leased - in_hand) if ids]


@transaction.atomic
def _take_untouched(user: User, queue: Queue, in_hand: set[int]) -> Lease | None:
    """The usual case, by prepared queries: the queue has no filter, and its first image is one that nobody has."""
    now = timezone.now()
    for image in _lock_untouched(queue.order)(queue.project_id, user.pk, now):
        # Asked again under the lock, for the reason given in `lock_first`.
        if image.annotation and image.pk not in in_hand and not _holders_of(image.pk, now):
            return add_lease(user, image, annotation=image.annotation)
    return None


@functools.cache
def _lock_untouched(order: str) -> Callable[..., list[Image]]:
    @prepared
    def first(project: Any, user: Any, now: Any) -> QuerySet[Image]:
        images = still_in(Queue(order=order), Image.objects.filter(project=project), blind=[])
        own = live_leases(now).filter(user=user, image=OuterRef("pk"))
        return unlocked(available(images, user, now=now).filter(~Exists(own)).select_related("annotation"))[:1]

    return first


@prepared
def _holders_of(image: Any, now: Any) -> QuerySet[Lease, int]:
    return live_leases(now).filter(image=image).values_list("user", flat=True)


@prepared
def _unsubmitted(user: Any, now: Any) -> QuerySet[Lease]:
    return live_leases(now).filter(user=user).only("image", "marks")


@prepared
def _drafted_by(user: Any) -> QuerySet[Draft, int]:
    return Draft.objects.filter(user=user, attempt=None).values_list("image", flat=True)


def _without_arriving(images: QuerySet[Image], project: Project) -> QuerySet[Image]:
    """While an import runs, an unmarked image's marks may be on the way."""
    importing = Item.objects.filter(
        job__project=project, job__kind__in=kinds_where(lambda kind: kind.adds_images), state__in=UNFINISHED
    ).exists()
    return images.exclude(state=State.UNMARKED) if importing else images


def _take_first(user: User, queue: Queue, images: QuerySet[Image], begun: list[set[int]]) -> Lease | None:
    # On SQLite a transaction holds up every writer, and a search that finds nothing can be long.
    if connection.vendor == "sqlite" and not images.exists():
        return None
    for choice in (*(images.filter(pk__in=ids) for ids in begun), images):
        with transaction.atomic():
            if image := lock_first(choice):
                return grant(user, image, queue.opinions)
    return None


@transaction.atomic
def _take_among_gold(member: Member, queue: Queue, images: QuerySet[Image], in_hand: set[int]) -> Lease | None:
    user, images = member.user, without_gold(images)
    if queue.order == Order.NAME:  # in which gold would be out of place
        images = images.order_by(*ORDERINGS[Order.RANDOM])
    # Unfinished items come back in the order in which they first came, whether they are gold or not.
    in_queue = Q(queue=queue) if queue.pk else Q(queue=None) | Q(opinions=1)
    attempts = member.project.attempts.filter(in_queue, user=user, state__in=OPEN_STATES).exclude(
        Q(state=State.COLLECTING) | Q(image__in=in_hand) | Q(image__in=skips_of(user, member.project).values("image"))
    )
    unfinished = Lease.objects.filter(
        Q(Exists(images.filter(pk=OuterRef("image"))), hand=None) | Q(hand__attempt__in=attempts),
        user=user,
        review=None,
        marks__isnull=True,
    ).annotate(is_drafted=Exists(Draft.objects.filter(user=user, image=OuterRef("image"))))
    if earlier := unfinished.order_by("-is_drafted", "pk").first():
        if earlier.attempt:
            return grant_attempt(earlier.attempt)
        if image := lock_first(images.filter(pk=earlier.image_id)):
            return grant(user, image, queue.opinions)
    if (image := lock_first(images)) is None:
        return None
    attempt = deal(member, queue, images, image)
    return grant_attempt(attempt) if attempt else grant(user, image, queue.opinions)
