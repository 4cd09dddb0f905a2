"""Writes a review. The editor, the grid, bulk actions, settlements and imports all come through here."""

from typing import Any

from judging.masks import require_fitting_masks
from labeler.datasets.annotations import NewMark, write_annotation
from labeler.datasets.models import Annotation, Decision, Image, Mark, Review, Verdict, Who, scene_of
from labeler.datasets.questions import checked_answer, record_score
from labeler.datasets.state import refresh_state
from labeler.prepared import insert
from labeler.review.submission import Entry, MarkVerdict, Submission, resolve


def record_review(
    image: Image,
    judge: Who,
    action: Review.Action,
    submission: Submission,
    base: Annotation | None,
    *,
    whole: MarkVerdict | None = None,
    opinions: int = 1,
) -> Review:
    """`whole` is a verdict on the annotation itself. The caller holds the image's lock."""
    is_opinion = action == Review.Action.OPINION
    entries = resolve(submission, base)
    annotation, rows = _with_fixes(image, judge, base, entries, submission, aside=is_opinion)
    review = Review(
        image=image,
        annotation=annotation,
        action=action,
        judge=judge.name,
        user=judge.user,
        version=image.version,
        opinions=opinions,
    )
    insert(review)
    said: list[dict[str, Any]] = [
        {"subject": Verdict.Subject.MARK, "mark_id": rows[entry.key].pk, **vars(entry.verdict)}
        for entry in entries
        if entry.verdict
    ]
    if whole:
        said.append({"subject": Verdict.Subject.ANNOTATION, "annotation_id": annotation.pk, **vars(whole)})
    if submission.image:
        require_fitting_masks(submission.image.evidence, image.size)
        said.append({"subject": Verdict.Subject.IMAGE, **submission.image.model_dump(mode="json")})
    by = {"judge_kind": judge.kind, "judge": judge.name, "advisory": is_opinion}
    insert(*(Verdict(image_id=image.pk, review_id=review.pk, **by, **one) for one in said))
    refresh_state(image)
    if whole and whole.decision == Decision.ACCEPT and action in (Review.Action.REVIEW, Review.Action.OPINION):
        _score(image, judge, annotation, entries, rows, submission)
    return review


def accepted() -> MarkVerdict:
    return MarkVerdict(decision=Decision.ACCEPT)


def accept_undecided(image: Image, judge: Who) -> Review:
    """Accept the annotation as it stands. What someone has rejected stays rejected."""
    undecided = image.marks.filter(is_current=True, decision="").values_list("pk", flat=True)
    submission = Submission(verdicts={str(pk): accepted() for pk in undecided})
    return record_review(image, judge, Review.Action.BULK, submission, image.annotation, whole=accepted())


def _score(
    image: Image, judge: Who, annotation: Annotation, entries: list[Entry], rows: dict[str, Mark], given: Submission
) -> None:
    """Someone who passes an answer makes it their own, with the witnesses that are not rejected."""
    if not (given.image and given.image.decision == Decision.REJECT):
        decisions = {rows[entry.key]: (entry.verdict or rows[entry.key]).decision for entry in entries}
        record_score(image, judge, annotation, [row for row, made in decisions.items() if made != Decision.REJECT])


def _with_fixes(
    image: Image,
    author: Who,
    base: Annotation | None,
    entries: list[Entry],
    submission: Submission,
    *,
    aside: bool,
) -> tuple[Annotation, dict[str, Mark]]:
    """The annotation that the verdicts are about, and each key's row in it."""
    kept = {entry.key: entry.row for entry in entries if entry.row and not entry.is_new}
    new = {entry.key: NewMark(entry.value, entry.row) for entry in entries if entry.is_new}
    old_scene = scene_of(base)
    scene = submission.scene or old_scene
    old_answer = base.answer if base else ""
    answer = old_answer if submission.answer is None else checked_answer(image, submission.answer)
    # If a model's marks arrived in the meantime, the reviewed ones need a new annotation to be current again.
    if base and not new and (scene, answer) == (old_scene, old_answer) and (aside or base.pk == image.annotation_id):
        return base, kept
    annotation, rows = write_annotation(
        image, author, list(new.values()), scene, parent=base, kept=list(kept.values()), aside=aside, answer=answer
    )
    return annotation, kept | dict(zip(new, rows, strict=True))
