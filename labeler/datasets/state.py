"""Derives the state columns of an image and its marks from the rows that are never changed."""

import math
from collections.abc import Iterable

from django.db.models import QuerySet

from judging.marks import Mark as MarkValue
from judging.questions.instances import COUNT_FINDING
from judging.strap.inventory import Scene
from judging.strap.review import findings_under_review
from labeler.datasets.label_counts import tally_marks
from labeler.datasets.models import (
    OPEN_STATES,
    Annotation,
    Decision,
    Image,
    Kind,
    Mark,
    Review,
    State,
    StoredMark,
    Verdict,
    scene_of,
)
from labeler.datasets.questions import is_miscounted
from labeler.datasets.tallies import tally
from labeler.errors import Deleted
from labeler.statements import select, update, update_rows

IMAGE_COLUMNS = ("state", "is_open", "annotation_id", "version", "sureness", "mark_count", "judge_rejected", "findings")
MARK_COLUMNS = ("is_current", "decision", "judge_score")
# These leave an image's version alone. They overrule no person, so they need not stop anyone's work in progress.
UNVERSIONED = (Review.Action.OPINION, Review.Action.CERTIFY, Review.Action.REVOKE)
DECIDE_NOTHING = (Review.Action.OPINION, Review.Action.DISMISSAL, Review.Action.REVOKE)


class Standing:
    """The verdict that counts on each subject: the latest, except that only a person overrules a person."""

    def __init__(self, verdicts: Iterable[Verdict]) -> None:
        in_force = sorted((verdict for verdict in verdicts if not verdict.is_revoked), key=_rank)
        self._latest = {(verdict.mark_id, verdict.annotation_id): verdict for verdict in in_force}

    def on_mark(self, mark: StoredMark) -> Verdict | None:
        own = self._latest.get((mark.pk, None))
        return self._best([(mark.pk, None), (mark.basis_id, None)]) if mark.basis_id else own

    def on_annotation(self, annotation: Annotation | None) -> Verdict | None:
        return self._best((None, pk) for pk in annotation.same_ids) if annotation else None

    def on_image(self) -> Verdict | None:
        return self._latest.get((None, None))

    def _best(self, keys: Iterable[tuple[int | None, int | None]]) -> Verdict | None:
        return max(filter(None, map(self._latest.get, keys)), key=_rank, default=None)


def _rank(verdict: Verdict) -> tuple[bool, float]:
    return verdict.judge_kind == Kind.PERSON, verdict.pk or math.inf  # one that is about to be stored is the latest


def advice_by_judge(verdicts: Iterable[Verdict]) -> list[Standing]:
    """One judge's advice never hides another's."""
    advice = list(filter(is_advice, verdicts))
    return [Standing(v for v in advice if v.judge == judge) for judge in dict.fromkeys(v.judge for v in advice)]


def lock_image(image_id: int, *, even_deleted: bool = False) -> Image:
    """For leases and drafts, inside a transaction. To add to the image's history, use `change_image`."""
    if not (found := select(Image, id=image_id, lock=True)):
        raise Image.DoesNotExist(f"There is no image {image_id}.")
    if found[0].binned and not even_deleted:
        raise Deleted(f"{found[0].name} has been deleted.")
    return found[0]


def is_advice(verdict: Verdict) -> bool:
    return verdict.advisory and verdict.judge_kind != Kind.PERSON


def looked_at(verdicts: QuerySet[Verdict]) -> QuerySet[Verdict]:
    """Those that a person gave on seeing the mark, and that count."""
    by_people = verdicts.filter(judge_kind=Kind.PERSON, advisory=False, mark__isnull=False)
    counted = by_people.exclude(image__state__in=[State.PENDING, State.UNAPPROVED])
    return counted.exclude(review__action__in=[Review.Action.BULK, Review.Action.RESTORE])


def rejects(verdict: Verdict | None) -> bool:
    return verdict is not None and verdict.decision == Decision.REJECT


def stands_rejected(image: Image) -> bool:
    """Asks the verdicts, since a round of blind reviews hides a rejection from `image.state`."""
    return rejects(Standing(image.verdicts.filter(advisory=False)).on_image())


def open_opinions(image: Image) -> list[Review]:
    """Each person's latest opinion in the round that is not settled yet."""
    return _latest_opinions(select(Review, order="id", image_id=image.pk, version=image.version), image.version)


def _latest_opinions(reviews: Iterable[Review], version: int) -> list[Review]:
    in_round = (one for one in reviews if one.action == Review.Action.OPINION and one.version == version)
    return list({review.user_id: review for review in in_round}.values())


def refresh_state(image: Image, *, may_have_new_marks: bool = True) -> None:
    """The only writer of state columns. Running it again changes nothing."""
    verdicts = select(Verdict, omit=("comment", "criteria", "evidence", "signals", "created"), image_id=image.pk)
    reviews = select(Review, order="id", image_id=image.pk)
    _refresh_revocations(reviews, verdicts)
    standing = Standing(verdict for verdict in verdicts if not verdict.advisory)
    scored = Standing(verdict for verdict in verdicts if is_advice(verdict) and _judge_score(verdict) is not None)
    if may_have_new_marks:
        image.annotation = next(iter(select(Annotation, order="-id", limit=1, image_id=image.pk, aside=False)), None)
    rows = select(Mark, omit=("geometry", "mask", "extra", "strap", "keypoints"), image_id=image.pk)
    before = _counted(rows)
    marks = _refresh_marks(image, rows, standing, scored)

    image.version = max((review.pk for review in reviews if review.action not in UNVERSIONED), default=0)
    old, image.state = image.state, _state(image, marks, standing, reviews)
    if image.binned:
        image.state = ""
    image.is_open = image.state in OPEN_STATES
    image.sureness = sureness_of(mark.score for mark in marks if not mark.decision)
    image.mark_count = sum(mark.is_current and mark.decision != Decision.REJECT for mark in marks)
    image.judge_rejected = any(
        rejects(verdict)
        for advice in advice_by_judge(verdicts)
        for verdict in (advice.on_image(), advice.on_annotation(image.annotation), *map(advice.on_mark, marks))
    )
    scene = scene_of(image.annotation)
    if image.annotation and (scene or image.annotation.answer):  # only these rules look at the marks themselves
        marks = image.annotation.mark_rows()
    decided = [(mark.to_mark(), mark.decision == Decision.REJECT) for mark in marks] if scene else []
    image.findings = findings_of(decided, scene, is_miscounted=is_miscounted(image, marks))
    tally_marks(image.project_id, _save(image, old), before, image.state, _counted(rows))


def sureness_of(undecided_scores: Iterable[float | None]) -> float:
    return min((score for score in undecided_scores if score is not None), default=1.0)


def findings_of(marks: list[tuple[MarkValue, bool]], scene: Scene | None, *, is_miscounted: bool = False) -> str:
    """Each mark comes with whether it is rejected."""
    rules = {finding.rule for finding in findings_under_review(marks, scene)}
    return " ".join(sorted(rules | ({COUNT_FINDING} if is_miscounted else set())))


def _counted(marks: list[Mark]) -> list[tuple[int | None, str]]:
    return [(mark.label_id, mark.decision) for mark in marks if mark.is_current]


def _save(image: Image, old: str) -> str:
    """Returns the state that was stored."""
    values = {name: getattr(image, name) for name in IMAGE_COLUMNS}
    if not update(Image, values, id=image.pk, state=old):  # the caller's copy was out of date
        old = lock_image(image.pk, even_deleted=True).state
        update(Image, values, id=image.pk)
    tally(image.project_id, old, image.state)
    return old


def _judge_score(advice: Verdict) -> float | None:
    return advice.score if advice.chance is None else advice.chance


def _refresh_revocations(reviews: list[Review], verdicts: list[Verdict]) -> None:
    revoked = {review.certificate_id for review in reviews if review.action == Review.Action.REVOKE}
    theirs = {review.pk for review in reviews if review.certificate_id and review.certificate_id in revoked}
    changed = [verdict for verdict in verdicts if verdict.is_revoked != (verdict.review_id in theirs)]
    for verdict in changed:
        verdict.is_revoked = not verdict.is_revoked
    update_rows(Verdict, ["is_revoked"], [(verdict.is_revoked, verdict.pk) for verdict in changed])


def _refresh_marks(image: Image, marks: list[Mark], standing: Standing, advice: Standing) -> list[Mark]:
    """Returns the current ones, or those that a deleted image would have."""
    ids = {mark.pk for mark in marks if mark.annotation_id == image.annotation_id}
    ids.update(image.annotation.kept if image.annotation else ())
    changed = []
    for mark in marks:
        verdict, advised = standing.on_mark(mark), advice.on_mark(mark)
        is_current = mark.pk in ids and not image.binned
        values = is_current, verdict.decision if verdict else "", _judge_score(advised) if advised else None
        if (mark.is_current, mark.decision, mark.judge_score) != values:
            changed.append((*values, mark.pk))
        mark.is_current, mark.decision, mark.judge_score = values
    update_rows(Mark, MARK_COLUMNS, changed)
    return [mark for mark in marks if mark.pk in ids]


def _state(image: Image, marks: list[Mark], standing: Standing, reviews: list[Review]) -> State:
    if opinions := _latest_opinions(reviews, image.version):
        # Opinions that agree are settled in the transaction that brings the last one.
        return State.COLLECTING if len(opinions) < max(o.opinions for o in opinions) else State.DISPUTED
    state = decided_state(image.annotation, [bool(mark.decision) for mark in marks], standing)
    if _is_cleared(image, reviews) and all(mark.decision for mark in marks):
        return state if state == State.REJECTED else State.UNMARKED
    if not (waiting := {review.pk for review in unapproved(reviews)}):
        return state
    if state == State.REJECTED and (rejection := standing.on_image()):
        return State.PENDING if rejection.review_id in waiting else state
    # Exports take the accepted marks of a partly reviewed image, so unapproved work must not make it one.
    return {State.REVIEWED: State.PENDING, State.PARTIAL: State.UNAPPROVED}.get(state, state)


def _is_cleared(image: Image, reviews: list[Review]) -> bool:
    """Its marks were all thrown out in bulk, and nobody's review of it has come to stand since."""
    last = next((review for review in reversed(reviews) if review.action not in DECIDE_NOTHING), None)
    return last is not None and (last.action, last.annotation_id) == (Review.Action.CLEAR, image.annotation_id)


def unapproved(reviews: list[Review]) -> list[Review]:
    """Of an image's reviews, oldest first, those that need an approval and have had none."""
    last = max((review.pk for review in reviews if review.approval == Review.Approval.GIVEN), default=0)
    return [review for review in reviews if review.approval and review.pk > last]


def decided_state(annotation: Annotation | None, are_decided: list[bool], standing: Standing) -> State:
    """The state outside a round of blind reviews. `are_decided` has a value for each of the annotation's marks."""
    if rejects(standing.on_image()):
        return State.REJECTED
    if annotation is None:
        return State.UNMARKED
    whole = standing.on_annotation(annotation)
    if rejects(whole):
        return State.REWORK
    if (are_decided or whole) and all(are_decided):
        return State.REVIEWED
    return State.PARTIAL if any(are_decided) else State.UNREVIEWED
