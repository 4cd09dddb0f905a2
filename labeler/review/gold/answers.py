"""Stores and grades a review of gold. It answers as `record_review` would, and leaves the image as it was."""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from judging.grading import Grade, Kept, grade
from judging.marks import Mark as MarkValue
from judging.masks import require_fitting_masks
from judging.questions.answers import same_answer
from labeler.datasets.change_images import require_storable
from labeler.datasets.models import Annotation, Decision, Kind, Mark, Review, State
from labeler.datasets.models.words import FINISHED_STATES
from labeler.datasets.questions import checked_answer
from labeler.datasets.state import Standing, decided_state
from labeler.review.gold.hands import (
    Held,
    HeldMark,
    add_hand,
    as_image,
    as_verdicts,
    held_in,
    last_hand,
    under_current_names,
)
from labeler.review.gold.keys import Key, key_of
from labeler.review.models import Attempt, Hand
from labeler.review.submission import MarkVerdict, Submission, resolve
from labeler.statements import reserve_ids

WRONG_ANSWER, WRONG_ON_IMAGE = "wrong-answer", "wrong-on-image"


def record_answer(
    attempt: Attempt, base: Held, shown: Annotation | None, submission: Submission, whole: MarkVerdict | None
) -> Hand:
    """Adds the hand that a submission leaves, and grades it. `shown` is `base` as an annotation. Lock the image."""
    image, entries, is_blind = as_image(attempt, base), resolve(submission, shown), attempt.opinions > 1
    new = [entry.new for entry in entries if entry.new]
    require_storable(image, new, len(entries) - len(new))
    require_fitting_masks(submission.image.evidence if submission.image else [], image.size)

    held = base.model_copy()
    held.scene = submission.scene or base.scene
    held.answer = base.answer if submission.answer is None else checked_answer(image, submission.answer)
    [held.review], mark_ids = reserve_ids(Review, 1), reserve_ids(Mark, len(new))
    if base.annotation is None or new or (held.scene, held.answer) != (base.scene, base.answer):
        [held.annotation] = reserve_ids(Annotation, 1)
        held.author, held.author_kind, held.on_whole = attempt.user.username, Kind.PERSON, None
    before = {str(mark.id): mark for mark in base.marks}
    held.marks = []
    for entry in entries:
        old = before.get(entry.key)
        held.marks.append(
            HeldMark(
                id=mark_ids.pop(0) if entry.is_new else int(entry.key),
                value=entry.value,
                origin=old.origin if old else None,
                verdict=entry.verdict or (old.verdict if old and not is_blind else None),
                certificate=old.certificate if old and not entry.verdict else "",
            )
        )
    held.on_image = submission.image or (None if is_blind else base.on_image)
    held.on_whole = whole or held.on_whole
    held.version = 0 if is_blind else held.review
    standing = Standing(as_verdicts(attempt.user.username, held))
    state = decided_state(Annotation(held.annotation), [bool(mark.verdict) for mark in held.marks], standing)
    held.state = State.COLLECTING if is_blind else state

    hand = add_hand(attempt, held)
    attempt.state = held.state
    attempt.answered = timezone.now() if state in FINISHED_STATES else None
    grade_attempt(attempt)
    return hand


def grade_attempt(attempt: Attempt) -> None:
    """The only writer of an attempt's grade. It can run again at any time."""
    key, held = key_of(attempt.image), held_in(last_hand(attempt))
    attempt.key_version, attempt.decisions, attempt.mistakes, attempt.is_caught = attempt.image.version, None, {}, None
    if key and attempt.answered:
        found = grade_hand(attempt, key)
        mistakes = Counter(str(mistake.conflict) for mistake in found.mistakes)
        attempt.decisions = found.decisions
        if _rejects_image(held) != key.rejects_image:
            mistakes[WRONG_ON_IMAGE] += 1
            attempt.decisions += 1
        elif key.question and not key.rejects_image:
            mistakes[WRONG_ANSWER] += not same_answer(held.answer, key.answer)
            attempt.decisions += 1
        attempt.mistakes = dict(+mistakes)
        if attempt.place and not key.rejects_image:
            place = MarkValue.model_validate(attempt.place)
            # Rejecting everything is no way of catching it.
            attempt.is_caught = not _rejects_image(held) and not any(one.is_at(place) for one in found.mistakes)
    attempt.save()


def grade_hand(attempt: Attempt, key: Key) -> Grade:
    if key.rejects_image:
        return Grade(0, [])
    first, last = held_in(attempt.hands.earliest("pk")), held_in(last_hand(attempt))
    stood = stood_by(last)
    kept = _comparable(attempt, key, [mark.value for mark in stood])
    found = grade(
        _comparable(attempt, key, key.marks),
        _comparable(attempt, key, [mark.value for mark in first.marks]),
        [Kept(value, mark.origin) for value, mark in zip(kept, stood, strict=True)],
    )
    given = sum(bool(mark.certificate) for mark in last.marks)  # right from the start, and no credit to the reviewer
    return Grade(max(found.decisions - given, len(found.mistakes)), found.mistakes)


def stood_by(held: Held) -> list[HeldMark]:
    accepted = [mark for mark in held.marks if mark.verdict and mark.verdict.decision == Decision.ACCEPT]
    return [] if _rejects_image(held) else accepted


def regrade(attempts: QuerySet[Attempt]) -> None:
    """Grades again those whose image has been reviewed again since."""
    for pk in attempts.exclude(answered=None).exclude(key_version=F("image__version")).values_list("pk", flat=True):
        with transaction.atomic():
            grade_attempt(Attempt.objects.select_for_update().get(pk=pk))


def _comparable(attempt: Attempt, key: Key, marks: Sequence[MarkValue]) -> list[MarkValue]:
    if key.ignores_labels:
        return [mark.model_copy(update={"label": None}) for mark in marks]
    return under_current_names(attempt.project_id, marks)


def _rejects_image(held: Held) -> bool:
    return held.on_image is not None and held.on_image.decision == Decision.REJECT
