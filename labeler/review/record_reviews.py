"""Turns a submission into a review, for the editor, the grid, bulk actions, settlements and imports."""

from judging.masks import require_fitting_masks
from labeler.datasets.change_images import Change, NewMark
from labeler.datasets.models import Annotation, Decision, Image, Mark, Review, Verdict, Who, scene_of
from labeler.datasets.questions import checked_answer, record_score
from labeler.review.submission import Entry, MarkVerdict, Submission, resolve
from labeler.statements import unsaved

SCORED = (Review.Action.REVIEW, Review.Action.OPINION, Review.Action.APPROVAL)


def record_review(
    change: Change,
    judge: Who,
    action: Review.Action,
    submission: Submission,
    base: Annotation | None,
    *,
    whole: MarkVerdict | None = None,
    opinions: int = 1,
    approval: str = "",
) -> Review:
    """Stores the submission's fixes and verdicts as one review. `whole` is a verdict on the annotation itself."""
    image, entries = change.image, resolve(submission, base)
    annotation, rows = _with_fixes(change, judge, base, entries, submission, aside=action == Review.Action.OPINION)
    verdicts = [
        unsaved(Verdict, subject=Verdict.Subject.MARK, mark_id=rows[entry.key].pk, **vars(entry.verdict))
        for entry in entries
        if entry.verdict
    ]
    if whole:
        verdicts.append(
            unsaved(Verdict, subject=Verdict.Subject.ANNOTATION, annotation_id=annotation.pk, **vars(whole))
        )
    if submission.image:
        require_fitting_masks(submission.image.evidence, image.size)
        verdicts.append(unsaved(Verdict, subject=Verdict.Subject.IMAGE, **submission.image.model_dump(mode="json")))
    review = change.add_review(judge, action, annotation, verdicts, opinions, approval)
    if whole and whole.decision == Decision.ACCEPT and action in SCORED:
        _score(image, judge, annotation, entries, rows, submission)
    return review


def accepted() -> MarkVerdict:
    return MarkVerdict(decision=Decision.ACCEPT)


def accept_undecided(change: Change, judge: Who) -> Review:
    """Accept the annotation as it stands. What someone has rejected stays rejected."""
    image = change.image
    undecided = image.marks.filter(is_current=True, decision="").values_list("pk", flat=True)
    submission = Submission(verdicts={str(pk): accepted() for pk in undecided})
    return record_review(change, judge, Review.Action.BULK, submission, image.annotation, whole=accepted())


def _score(
    image: Image, judge: Who, annotation: Annotation, entries: list[Entry], rows: dict[str, Mark], given: Submission
) -> None:
    """Scores the answer to a question as the reviewer's own, with the witnesses that are not rejected."""
    if not given.rejects_image:
        decisions = {rows[entry.key]: (entry.verdict or rows[entry.key]).decision for entry in entries}
        record_score(image, judge, annotation, [row for row, made in decisions.items() if made != Decision.REJECT])


def _with_fixes(
    change: Change,
    author: Who,
    base: Annotation | None,
    entries: list[Entry],
    submission: Submission,
    *,
    aside: bool,
) -> tuple[Annotation, dict[str, Mark]]:
    """The annotation that the verdicts are about, and each key's row in it."""
    image = change.image
    kept = {entry.key: entry.row for entry in entries if entry.row and not entry.is_new}
    new = {entry.key: NewMark(entry.value, entry.row) for entry in entries if entry.is_new}
    old_scene = scene_of(base)
    scene = submission.scene or old_scene
    old_answer = base.answer if base else ""
    answer = old_answer if submission.answer is None else checked_answer(image, submission.answer)
    # If a model's marks arrived in the meantime, the reviewed ones need a new annotation to be current again.
    if base and not new and (scene, answer) == (old_scene, old_answer) and (aside or base.pk == image.annotation_id):
        return base, kept
    annotation, rows = change.add_annotation(
        author, list(new.values()), scene, parent=base, kept=list(kept.values()), aside=aside, answer=answer
    )
    return annotation, kept | dict(zip(new, rows, strict=True))
