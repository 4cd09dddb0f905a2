"""The seam between real work and gold. What is done with a lease is the same for both from here on."""

from django.db import transaction
from django.utils import timezone

from labeler.datasets.state import lock_image
from labeler.projects.access import Member
from labeler.review.gold.work import GoldWork, grant_attempt
from labeler.review.leases import LEASE_TIME, open_image
from labeler.review.models import Lease
from labeler.review.work import Work


def work_of(lease: Lease) -> Work:
    return GoldWork(lease, lease.hand) if lease.hand else Work(lease)


@transaction.atomic
def open_item(member: Member, image_id: int) -> Lease:
    """Leases one chosen image, as gold if that is how it came to them before."""
    image = lock_image(image_id)
    attempt = image.attempts.filter(user=member.user).first() if member.is_tested else None
    return grant_attempt(attempt) if attempt else open_image(member, image)


@transaction.atomic
def reopen_lease(member: Member, lease: Lease) -> Lease:
    return work_of(lease).reopen(member, lock_image(lease.image_id))


@transaction.atomic
def renew_lease(lease: Lease) -> None:
    work, image = work_of(lease), lock_image(lease.image_id)
    work.require_unchanged(image)
    work.require_room(image)
    Lease.objects.filter(pk=lease.pk, digest="").update(expires=timezone.now() + LEASE_TIME)
