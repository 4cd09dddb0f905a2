"""What happens when a reviewer submits, skips or sends an item back."""

import hashlib
import json

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from judging.errors import Refused
from labeler.datasets.models import Annotation, Decision, Image, Review, State, Who
from labeler.datasets.state import lock_image
from labeler.errors import Conflict
from labeler.review.drafts import drafts_of
from labeler.review.leases import require_unchanged, skip_image
from labeler.review.models import Lease
from labeler.review.opinions import settle_if_agreed
from labeler.review.recording import accepted, record_review
from labeler.review.submission import ImageVerdict, MarkVerdict, Submission, resolve


@transaction.atomic
def submit_review(lease: Lease, submission: Submission) -> Review:
    """Sending the same submission again changes nothing. An expired lease is good while nobody else has reviewed."""
    digest = _digest(submission)
    image = lock_image(lease.image_id)
    if stored := _already_stored(lease, image, digest):
        return stored

    base = base_annotation(lease, submission)
    is_whole = lease.marks is None and _decides_everything(lease, submission, base)
    whole = accepted() if is_whole else None
    review = record_review(
        image,
        Who.person(lease.user),
        _action(lease),
        submission,
        base,
        whole=whole,
        opinions=lease.opinions,
    )
    if lease.is_blind:
        settle_if_agreed(image)
    elif lease.marks is None and image.is_open:
        skip_image(lease.user, image)  # or the marks that they left undecided would come straight back
    _close(lease, review, digest, submission)
    return review


@transaction.atomic
def send_back(lease: Lease, comment: str, work: Submission) -> Review:
    digest = _digest(work, comment)
    image = lock_image(lease.image_id)
    if stored := _already_stored(lease, image, digest):
        return stored
    if lease.is_blind:
        raise Refused("A blind review cannot be sent back. Skip it instead.")
    review = record_rework(image, Who.person(lease.user), comment, work, base_annotation(lease, work))
    skip_image(lease.user, image)
    _close(lease, review, digest, work)
    return review


def require_rework_comment(comment: str) -> None:
    if not comment.strip():
        raise Refused("Say what needs doing, so that the next reviewer knows.")


def record_rework(image: Image, judge: Who, comment: str, work: Submission, base: Annotation | None) -> Review:
    require_rework_comment(comment)
    # A rejected image is in no queue, so sending it back also lifts the rejection.
    lifted = ImageVerdict(decision=Decision.ACCEPT) if image.state == State.REJECTED else None
    whole = MarkVerdict(decision=Decision.REJECT, comment=comment.strip())
    return record_review(
        image, judge, Review.Action.REWORK, work.model_copy(update={"image": lifted}), base, whole=whole
    )


def base_annotation(lease: Lease, submission: Submission) -> Annotation | None:
    """The annotation that the submission's keys refer to. A draft may be older than the lease."""
    if submission.annotation is None or submission.annotation == lease.annotation_id:
        return lease.annotation
    seen = Annotation.objects.filter(Q(aside=False) | Q(user=lease.user), image=lease.image_id)
    if base := seen.filter(pk=submission.annotation).first():
        return base
    raise Refused(f"This image has no annotation {submission.annotation}.")


def _already_stored(lease: Lease, image: Image, digest: str) -> Review | None:
    lease.refresh_from_db(fields=["review", "digest"])
    if lease.review is None:
        require_unchanged(lease, image)
    elif lease.digest != digest:
        raise Conflict(f"A different review of {image.name} was already submitted, perhaps from another tab.")
    return lease.review


def _decides_everything(lease: Lease, submission: Submission, base: Annotation | None) -> bool:
    entries = resolve(submission, base)
    undecided = [e.key for e in entries if not e.verdict and (lease.is_blind or not (e.row and e.row.decision))]
    rejects_image = submission.image is not None and submission.image.decision == Decision.REJECT
    if undecided and lease.is_blind and not rejects_image:
        raise Refused(f"A blind review needs a verdict on every mark, and mark {undecided[0]} has none.")
    return not undecided


def _action(lease: Lease) -> Review.Action:
    if lease.is_blind:
        return Review.Action.OPINION
    if lease.marks is not None:
        return Review.Action.GRID
    return Review.Action.SETTLEMENT if lease.settles else Review.Action.REVIEW


def _digest(submission: Submission, comment: str = "") -> str:
    content = submission.model_dump(mode="json", exclude={"draft"})
    return hashlib.sha256(json.dumps([content, comment], sort_keys=True).encode()).hexdigest()


def _close(lease: Lease, review: Review, digest: str, submission: Submission) -> None:
    if submission.draft:
        drafts_of(lease).filter(pk=submission.draft).delete()
    lease.review, lease.digest, lease.draft, lease.expires = review, digest, submission.draft, timezone.now()
    lease.save(update_fields=["review", "digest", "draft", "expires"])
