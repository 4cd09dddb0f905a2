"""What happens when a reviewer submits, or sends an item back."""

import hashlib
import json

from django.db.models import Q
from django.utils import timezone

from judging.errors import Refused
from labeler.datasets.change_images import Change, change_image
from labeler.datasets.models import OPEN_STATES, Annotation, Decision, Image, Review, State, Who
from labeler.errors import Conflict
from labeler.review.drafts import drafts_of
from labeler.review.gold.answers import base_hand, record_answer
from labeler.review.gold.hands import as_annotation, held_in
from labeler.review.leases import require_unchanged, skip_image
from labeler.review.models import Lease
from labeler.review.opinions import settle_if_agreed
from labeler.review.record_reviews import accepted, record_review
from labeler.review.submission import ImageVerdict, MarkVerdict, Submission, resolve
from labeler.statements import select, update


def submit_review(lease: Lease, submission: Submission) -> Review:
    """Sending the same submission again changes nothing. An expired lease is good while nobody else has reviewed."""
    digest = _digest(submission)
    with change_image(lease.image_id) as change:
        image = change.image
        if stored := _already_stored(lease, image, digest):
            return stored

        base = base_annotation(lease, submission)
        is_whole = lease.marks is None and _decides_everything(lease, submission, base)
        whole = accepted() if is_whole else None
        if lease.hand:
            lease.answer = record_answer(lease, submission, whole)
            is_open = lease.hand.attempt.state in OPEN_STATES
        else:
            judge, action = Who.person(lease.user), _action(lease)
            lease.review = record_review(change, judge, action, submission, base, whole=whole, opinions=lease.opinions)
            is_open = image.is_open
            if lease.is_blind:
                settle_if_agreed(change)
        if is_open and not lease.is_blind and lease.marks is None:
            skip_image(lease.user, image)  # or the marks that they left undecided would come straight back
        return _close(lease, digest, submission)


def send_back(lease: Lease, comment: str, work: Submission) -> Review:
    digest = _digest(work, comment)
    with change_image(lease.image_id) as change:
        image = change.image
        if stored := _already_stored(lease, image, digest):
            return stored
        if lease.is_blind:
            raise Refused("A blind review cannot be sent back. Skip it instead.")
        if lease.attempt:
            lease.answer = record_answer(lease, *_as_rework(lease.attempt.state, comment, work))
        else:
            lease.review = record_rework(change, Who.person(lease.user), comment, work, base_annotation(lease, work))
        skip_image(lease.user, image)
        return _close(lease, digest, work)


def require_rework_comment(comment: str) -> None:
    if not comment.strip():
        raise Refused("Say what needs doing, so that the next reviewer knows.")


def record_rework(
    change: Change | Image, judge: Who, comment: str, work: Submission, base: Annotation | None
) -> Review:
    submission, whole = _as_rework((change.image if isinstance(change, Change) else change).state, comment, work)
    return record_review(change, judge, Review.Action.REWORK, submission, base, whole=whole)


def base_annotation(lease: Lease, submission: Submission) -> Annotation | None:
    """The annotation that the submission's keys refer to. A draft may be older than the lease."""
    if lease.hand:
        return as_annotation(lease.image, base_hand(lease, submission))
    if submission.annotation is None or submission.annotation == lease.annotation_id:
        return lease.annotation
    seen = Annotation.objects.filter(Q(aside=False) | Q(user=lease.user), image=lease.image_id)
    if base := seen.filter(pk=submission.annotation).first():
        return base
    raise Refused(f"This image has no annotation {submission.annotation}.")


def _already_stored(lease: Lease, image: Image, digest: str) -> Review | None:
    [now] = select(Lease, id=lease.pk)
    lease.review_id, lease.answer_id, lease.digest, lease.version = (
        now.review_id,
        now.answer_id,
        now.digest,
        now.version,
    )
    if not lease.digest:
        require_unchanged(lease, image)
        return None
    if lease.digest != digest:
        name = (lease.attempt or image).name
        raise Conflict(f"A different review of {name} was already submitted, perhaps from another tab.")
    return _stored(lease)


def _stored(lease: Lease) -> Review:
    """On gold, an unsaved review with the ids that the reviewer is told."""
    if lease.answer:
        held = held_in(lease.answer)
        return Review(held.review, annotation_id=held.annotation or 0)
    assert lease.review
    return lease.review


def _as_rework(state: str, comment: str, work: Submission) -> tuple[Submission, MarkVerdict]:
    require_rework_comment(comment)
    # A rejected image is in no queue, so sending it back also lifts the rejection.
    lifted = ImageVerdict(decision=Decision.ACCEPT) if state == State.REJECTED else None
    return work.model_copy(update={"image": lifted}), MarkVerdict(decision=Decision.REJECT, comment=comment.strip())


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


def _close(lease: Lease, digest: str, submission: Submission) -> Review:
    if submission.draft:
        drafts_of(lease).filter(pk=submission.draft).delete()
    lease.digest, lease.draft, lease.expires = digest, submission.draft, timezone.now()
    outcome = ("review_id", "answer_id", "digest", "draft", "expires")
    update(Lease, {name: getattr(lease, name) for name in outcome}, id=lease.pk)
    return _stored(lease)
