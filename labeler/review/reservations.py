"""Keeping an image for one person: whoever asked about it, or whose work on it was sent back."""

from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce
from django.dispatch import Signal

from labeler.accounts.models import User
from labeler.datasets.change_images import Change
from labeler.datasets.models import Review
from labeler.review.approvals import awaiting_approval
from labeler.review.models import Reservation
from labeler.review.roles import can_review

# Sent inside the transaction, with the `review` that sent the work back and its `author`. The inbox listens.
work_returned = Signal()


def reservations() -> QuerySet[Reservation]:
    """Those that still hold."""
    return Reservation.objects.filter(image__version=Coalesce(F("after_id"), 0), image__is_open=True)


def reserve(change: Change, user: User) -> None:
    image = change.image
    Reservation.objects.update_or_create(image=image, defaults={"user": user, "after_id": image.version or None})


def return_to_author(change: Change, rework: Review) -> None:
    """Work that awaited approval goes back to whoever did it last. Any other goes to the next reviewer."""
    waiting = awaiting_approval(change.image)
    author = waiting[-1].user if waiting else None
    if author and author.pk != rework.user_id and can_review(author, change.image.project_id):
        reserve(change, author)
        work_returned.send(Review, review=rework, author=author)
