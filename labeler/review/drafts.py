"""Work that is saved but not submitted."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field

from labeler.api import Body
from labeler.datasets.state import lock_image
from labeler.review.choose_work import work_of
from labeler.review.models import Draft, Lease
from labeler.statements import select


class DraftOrigin(Body):
    id: UUID
    revision: int = Field(ge=0, lt=2**31)


class NewDraft(Body):
    revision: int = Field(ge=0, lt=2**31)
    work: dict[str, Any]
    continues: DraftOrigin | None = None  # the draft that this one was loaded from


def drafts_of(lease: Lease) -> QuerySet[Draft]:
    return Draft.objects.filter(**work_of(lease).draft_owner).order_by("-saved")


def drafts_to_offer(lease: Lease) -> list[Draft]:
    drafts = select(Draft, **work_of(lease).draft_owner)
    return sorted(drafts, key=lambda draft: draft.saved, reverse=True)


@transaction.atomic
def save_draft(lease: Lease, draft_id: UUID, body: NewDraft) -> None:
    """Stores a draft. Saves may come late or twice, so one never replaces a higher revision or follows a submission."""
    lock_image(lease.image_id)
    if body.continues and body.continues.id != draft_id:
        # Only if the tab that it came from has not added to it since.
        drafts_of(lease).filter(pk=body.continues.id, revision__lte=body.continues.revision).delete()
    if Lease.objects.filter(pk=lease.pk, draft=draft_id).exists():
        return
    values = {"version": lease.version, "revision": body.revision, "work": body.work}
    if not Draft.objects.get_or_create(pk=draft_id, defaults=work_of(lease).draft_owner | values)[1]:
        drafts_of(lease).filter(pk=draft_id, revision__lt=body.revision).update(saved=timezone.now(), **values)
