"""Which item a queue hands to a reviewer next."""

from collections.abc import Collection
from contextlib import suppress

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from labeler.accounts.models import User
from labeler.datasets.models import Image
from labeler.errors import Conflict
from labeler.projects.access import Member
from labeler.review.choose_work import reopen_lease, work_of
from labeler.review.gold.work import take_among_gold
from labeler.review.leases import grant, lock_first, may_come_next, skips_of
from labeler.review.models import Draft, Lease, Queue
from labeler.review.queues import blind_queues, queue_images
from labeler.statements import Condition, select


def take_next(member: Member, queue: Queue, holding: Collection[int] = ()) -> Lease | None:
    """`holding` names leases that the caller has in hand. Their drafts come first, and then their other leases.

    The default queue has every image, so it goes on to the blind queues, on their terms.
    """
    user, blind = member.user, blind_queues(queue.project)
    in_hand, leased = _own_leases(user, holding)
    drafts = [d for d in select(Draft, omit=("work",), user_id=user.pk) if d.image_id not in in_hand]
    if drafts and (lease := _take_correction(member, drafts)):
        return lease
    begun = [{draft.image_id for draft in drafts if not draft.attempt_id}, leased - in_hand]
    for source in [queue] if queue.pk else [queue, *blind]:
        images, free = queue_images(source, blind), may_come_next(member, source.opinions, in_hand)
        if member.is_tested:
            lease = take_among_gold(member, source, images.filter(free), in_hand)
        else:
            lease = _take_first(user, source, images, free, begun)
        if lease:
            return lease
    return None


def _own_leases(user: User, holding: Collection[int]) -> tuple[set[int], set[int]]:
    """The images that they have in hand, and all that they hold as a whole."""
    leases = select(Lease, user_id=user.pk, review_id=None, hand_id=None, expires__gt=timezone.now())
    in_hand = {lease.image_id for lease in leases if lease.pk in holding}
    if set(holding) - {lease.pk for lease in leases}:  # they have run out, or were submitted
        in_hand.update(Lease.objects.filter(user=user, pk__in=holding, review=None).values_list("image", flat=True))
    return in_hand, {lease.image_id for lease in leases if lease.marks is None}


def _take_correction(member: Member, drafts: list[Draft]) -> Lease | None:
    """An item that they submitted and then went back to. It has left the queue, but its draft is not to be lost."""
    theirs = Lease.objects.filter(user=member.user, image__project=member.project, marks__isnull=True)
    submitted = theirs.filter(image__in=[draft.image_id for draft in drafts]).exclude(digest="")
    for lease in submitted.exclude(image__in=skips_of(member.user, member.project).values("image")).order_by("-pk"):
        work = work_of(lease)
        current = (lease.image_id, work.draft_owner["attempt_id"], work.shown(lease.image).version)
        if any((draft.image_id, draft.attempt_id, draft.version) == current for draft in drafts):
            with suppress(Conflict):
                return reopen_lease(member, lease)
    return None


def _take_first(
    user: User, queue: Queue, images: QuerySet[Image], free: Condition, begun: list[set[int]]
) -> Lease | None:
    # On SQLite a transaction holds up every writer, and a search that finds nothing can be long.
    if connection.vendor == "sqlite" and not lock_first(images, free):
        return None
    for choice in (*(images.filter(pk__in=ids) for ids in begun if ids), images):
        with transaction.atomic():
            if image := lock_first(choice, free):
                return grant(user, image, queue.opinions)
    return None
