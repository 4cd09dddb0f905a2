"""Fixing a suspect, saying that it was right, and taking either back. A fix is an ordinary review."""

from django.db import transaction
from django.utils import timezone

from judging.errors import Refused
from judging.marks import Mark as MarkValue
from labeler.datasets.change_images import Change, NewMark, change_image
from labeler.datasets.check_marks import check_submitted
from labeler.datasets.labels import label_named
from labeler.datasets.models import Annotation, Decision, Kind, Mark, Reason, Review, State, Who, scene_of
from labeler.datasets.state import Standing
from labeler.errors import Conflict
from labeler.inspection.models import Suspect
from labeler.inspection.open_suspects import fixable_images, open_suspects, without_drawn
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review.approvals import approval_for
from labeler.review.leases import require_room, require_theirs
from labeler.review.record_reviews import record_review
from labeler.review.submission import MarkVerdict, Submission, resolve

REASONS = {Suspect.Kind.DUPLICATE.value: Reason.DUPLICATE}
NEVER_MARKED = "Its only marks are from an inspection. Look for any other objects."


def can_move(mark: Mark) -> bool:
    """The detector knows only boxes, so any other outline is for the editor."""
    return mark.shape == "box" and not mark.mask


def fix_suspect(member: Member, suspect: Suspect, label: str = "") -> None:
    """Applies the suggested fix. `label` takes the place of a suggested label."""
    if suspect.is_pair:
        raise Refused("For a pair of images, choose the one to keep, or a split for both.")
    with change_image(suspect.image_id) as change:
        if not is_unanswered(member, suspect, Suspect.Outcome.FIXED):
            return
        _require_free(member, change)
        base, submission = change.image.annotation, _fix(suspect, label)
        check_submitted(suspect.project_id, resolve(submission, base), needs_attributes=False)
        whole = _carried_over(change, base) if submission.fixes or submission.added else None
        if change.image.state == State.UNMARKED:  # or this one mark would finish it
            whole = MarkVerdict(decision=Decision.REJECT, comment=NEVER_MARKED)
        suspect.review = _record(change, member, Review.Action.GRID, submission, base, whole)
        close(member, suspect, Suspect.Outcome.FIXED)


@transaction.atomic
def dismiss_suspect(member: Member, suspect: Suspect) -> None:
    """The labels were right. That changes no mark, and no inspection raises it again."""
    if suspect.is_pair:
        member.require(Role.LEAD)
    if is_unanswered(member, suspect, Suspect.Outcome.RIGHT):
        if suspect.kind == Suspect.Kind.MISSING:
            suspect.like = None  # or erasing that mark's image would take this answer with it
        close(member, suspect, Suspect.Outcome.RIGHT)


def reopen_suspect(member: Member, suspect: Suspect) -> None:
    """Takes an answer back. A fix is undone by a further review, while nobody has reviewed the image since."""
    if suspect.is_pair:
        member.require(Role.LEAD)
    with change_image(suspect.image_id) as change:
        _lock(suspect)
        if not suspect.outcome:
            return
        if suspect.user != member.user:
            member.require(Role.LEAD)
        if suspect.outcome != Suspect.Outcome.RIGHT:
            if suspect.review is None or not _is_latest(change, suspect.review):
                raise Conflict(f"{suspect.image.name} has changed since. Its history can bring back any version.")
            _require_free(member, change)
            _undo(change, member, suspect, suspect.review)
        suspect.review = None
        close(member, suspect, "")


def is_unanswered(member: Member, suspect: Suspect, outcome: str) -> bool:
    """Locks it. The same answer from the same person is a double click, and any other is a conflict."""
    _lock(suspect)
    if (suspect.outcome, suspect.user) == (outcome, member.user):
        return False
    if suspect.outcome and suspect.outcome != Suspect.Outcome.EDITED:
        raise Conflict(f"{suspect.user or 'Someone'} has already answered that suspect in {suspect.image.name}.")
    if not (open_suspects(member.project).filter(pk=suspect.pk).exists() and without_drawn([suspect])):
        raise Conflict(f"That place in {suspect.image.name} has been changed since the inspection.")
    return True


def close(member: Member, suspect: Suspect, outcome: str) -> None:
    suspect.outcome, suspect.user, suspect.when = outcome, member.user, timezone.now()
    suspect.save(update_fields=["outcome", "user", "when", "review", "mark", "like"])


def _lock(suspect: Suspect) -> None:
    try:
        suspect.refresh_from_db(from_queryset=Suspect.objects.select_for_update())
    except Suspect.DoesNotExist:
        raise Conflict("A new inspection has replaced that suspect.") from None


def _require_free(member: Member, change: Change) -> None:
    if not fixable_images(member).filter(pk=change.image.pk).exists():
        raise Conflict(f"{change.image.name} awaits blind reviews or approval. It can be changed after that.")
    require_theirs(change.image, member.user)
    require_room(change.image, member.user, 1)


def _record(
    change: Change,
    member: Member,
    action: Review.Action,
    submission: Submission,
    base: Annotation | None,
    whole: MarkVerdict | None,
) -> Review:
    approval = approval_for(member.user, change.image, sees_all=False, finishes=False)
    return record_review(change, Who.person(member.user), action, submission, base, whole=whole, approval=approval)


def _fix(suspect: Suspect, label: str) -> Submission:
    key, comment = str(suspect.mark_id or "missing"), f"{suspect.get_kind_display()}, found by an inspection."
    accepted = {key: MarkVerdict(decision=Decision.ACCEPT, comment=comment)}
    if suspect.better_label:
        label = label.strip() or suspect.better_label.current.name
        if (known := label_named(suspect.project_id, label)) is None:
            raise Refused(f"This project has no label “{label:.80}”.")
        if suspect.mark is None:
            value = MarkValue(shape="box", box=suspect.place, label=known.name)
            return Submission(added={key: known.definition.with_defaults(value)}, verdicts=accepted)
        if suspect.label and known == suspect.label.current:
            raise Refused(f"It is labelled “{known.name}” already. Say that it is right instead.")
        return Submission(fixes={key: {"label": known.name}}, verdicts=accepted)
    if label:
        raise Refused("Only a wrong label or a missing object takes a label.")
    if suspect.better_box and suspect.mark:
        if not can_move(suspect.mark):
            raise Refused("Only a plain box can be moved from here. Open this one in the editor.")
        return Submission(fixes={key: {"box": suspect.better_box}}, verdicts=accepted)
    reason = REASONS.get(suspect.kind, Reason.NOT_THERE)
    return Submission(verdicts={key: MarkVerdict(decision=Decision.REJECT, reason=reason, comment=comment)})


def _carried_over(change: Change, base: Annotation | None) -> MarkVerdict | None:
    """A fix makes a new annotation. An image that was complete, or sent back, has to stay so."""
    whole = Standing(change.image.verdicts.filter(advisory=False, mark=None)).on_annotation(base)
    if whole is None or whole.judge_kind not in (Kind.PERSON, Kind.IMPORT):
        return None
    in_bulk = whole.judge_kind == Kind.PERSON and whole.review and whole.review.action == Review.Action.BULK
    if in_bulk and whole.decision == Decision.ACCEPT:  # nobody looked, and this must not say that someone did
        return None
    return MarkVerdict.model_validate(whole, from_attributes=True)


def _is_latest(change: Change, review: Review) -> bool:
    return (change.image.version, change.image.annotation_id) == (review.pk, review.annotation_id)


def _undo(change: Change, member: Member, suspect: Suspect, review: Review) -> None:
    """Puts back a copy of that one mark, so that the image's other marks keep their ids, and their suspects."""
    base, old = review.annotation, suspect.mark
    fixed, whole = review.verdicts.exclude(mark=None).get().mark, _carried_over(change, base)
    kept = [row for row in base.mark_rows() if row != fixed]
    copies = [NewMark(old.to_mark(), fixed)] if old else []
    scene = scene_of(base.parent if fixed != old else base)
    annotation, rows = change.add_annotation(Who.person(member.user), copies, scene, parent=base, kept=kept)
    submission = Submission()
    if old:
        before = Standing(change.image.verdicts.filter(advisory=False).exclude(review=review)).on_mark(old)
        if before and before.judge_kind != Kind.CERTIFICATE:
            submission.verdicts[str(rows[0].pk)] = MarkVerdict.model_validate(before, from_attributes=True)
        suspect.mark = rows[0]
    _record(change, member, Review.Action.RESTORE, submission, annotation, whole)
