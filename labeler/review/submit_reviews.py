"""What happens when a reviewer submits, or sends an item back."""

import hashlib
import json

from django.utils import timezone

from judging.errors import Refused
from labeler.datasets.change_images import Change, change_image
from labeler.datasets.check_marks import check_submitted
from labeler.datasets.models import Annotation, Decision, Image, Review, State, Who
from labeler.datasets.state import stands_rejected
from labeler.errors import Conflict
from labeler.review.choose_work import work_of
from labeler.review.drafts import drafts_of
from labeler.review.leases import skip_image
from labeler.review.models import Lease
from labeler.review.opinions import with_agreed_verdicts
from labeler.review.record_reviews import accepted, record_review
from labeler.review.reservations import reservations, return_to_author
from labeler.review.submission import Entry, ImageVerdict, MarkVerdict, Submission, resolve
from labeler.review.work import Work
from labeler.statements import select, update


def submit_review(lease: Lease, submission: Submission) -> Review:
    """Stores a review under a lease. A repeat changes nothing. An expired lease is good until someone else reviews."""
    work, digest = work_of(lease), _digest(submission)
    with change_image(lease.image_id) as change:
        if _is_stored(work, change.image, digest):
            return work.recorded()
        base = work.base(submission)
        if lease.settles:
            submission = with_agreed_verdicts(change.image, submission, base)
        entries = resolve(submission, base)
        is_whole = lease.marks is None and _decides_everything(lease, submission, entries)
        # The grid cannot set attributes, so confirming an accepted mark there does not ask for them.
        checked = entries if lease.marks is None else [entry for entry in entries if not _is_accepted_as_it_is(entry)]
        check_submitted(change.image.project_id, checked, needs_attributes=not submission.rejects_image)
        work.record(change, _action(lease), submission, base, accepted() if is_whole else None)
        if work.shown(change.image).is_open and not lease.is_blind and lease.marks is None:
            skip_image(lease.user, change.image)  # or the marks that they left undecided would come straight back
        return _close(work, digest, submission)


def send_back(lease: Lease, comment: str, so_far: Submission) -> Review:
    work, digest = work_of(lease), _digest(so_far, comment)
    with change_image(lease.image_id) as change:
        if _is_stored(work, change.image, digest):
            return work.recorded()
        if lease.is_blind:
            raise Refused("A blind review cannot be sent back. Skip it instead.")
        base = work.base(so_far)
        check_submitted(change.image.project_id, resolve(so_far, base), needs_attributes=False)
        submission, whole = _as_rework(work.shown(change.image), comment, so_far)
        work.record(change, Review.Action.REWORK, submission, base, whole)
        if not reservations().filter(image=change.image).exclude(user=lease.user).exists():
            skip_image(lease.user, change.image)  # or it would come straight back to them
        return _close(work, digest, so_far)


def require_rework_comment(comment: str) -> None:
    if not comment.strip():
        raise Refused("Say what needs doing, so that the next reviewer knows.")


def record_rework(change: Change, judge: Who, comment: str, work: Submission, base: Annotation | None) -> Review:
    submission, whole = _as_rework(change.image, comment, work)
    review = record_review(change, judge, Review.Action.REWORK, submission, base, whole=whole)
    return_to_author(change, review)
    return review


def _is_stored(work: Work, image: Image, digest: str) -> bool:
    """Whether this very submission is stored already. Raises a conflict if the lease can take no new one."""
    lease, [now] = work.lease, select(Lease, id=work.lease.pk)  # read again under the lock
    lease.review_id, lease.answer_id, lease.version = now.review_id, now.answer_id, now.version
    if not now.digest:
        work.require_unchanged(image)
    elif now.digest != digest:
        raise Conflict(
            f"A different review of {work.shown(image).name} was already submitted, perhaps from another tab."
        )
    return bool(now.digest)


def _as_rework(image: Image, comment: str, work: Submission) -> tuple[Submission, MarkVerdict]:
    require_rework_comment(comment)
    # A rejected image is in no queue, so sending it back also lifts the rejection.
    is_rejected = image.state == State.REJECTED or (image.state == State.PENDING and stands_rejected(image))
    lifted = ImageVerdict(decision=Decision.ACCEPT) if is_rejected else None
    return work.model_copy(update={"image": lifted}), MarkVerdict(decision=Decision.REJECT, comment=comment.strip())


def _is_accepted_as_it_is(entry: Entry) -> bool:
    return not entry.is_new and entry.row is not None and entry.row.decision == Decision.ACCEPT


def _decides_everything(lease: Lease, submission: Submission, entries: list[Entry]) -> bool:
    undecided = [e.key for e in entries if not e.verdict and (lease.is_blind or not (e.row and e.row.decision))]
    if undecided and lease.is_blind and not submission.rejects_image:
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


def _close(work: Work, digest: str, submission: Submission) -> Review:
    lease = work.lease
    if submission.draft:
        drafts_of(lease).filter(pk=submission.draft).delete()
    lease.digest, lease.draft, lease.expires = digest, submission.draft, timezone.now()
    outcome = ("review_id", "answer_id", "digest", "draft", "expires")
    update(Lease, {name: getattr(lease, name) for name in outcome}, id=lease.pk)
    return work.recorded()
