"""Each reviewer's accuracy on gold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from judging.conflicts import TOUCHES, overlap
from judging.marks import Mark as MarkValue
from judging.planting import Plant
from judging.shares import Share, share_of
from labeler.accounts.models import User
from labeler.datasets.models import OPEN_STATES, Decision, Image, State
from labeler.projects.models import Project, Role
from labeler.quality.cases import KIND_NAMES, Case, Side, describe_conflict
from labeler.review.gold.answers import WRONG_ANSWER, WRONG_ON_IMAGE, grade_hand, regrade, stood_by
from labeler.review.gold.crops import regrade_crops, shown_in
from labeler.review.gold.hands import held_in, last_hand
from labeler.review.gold.keys import gold_images, is_unseen_by, key_of, with_key
from labeler.review.models import Attempt, CropAttempt, Skip

MAX_ATTEMPTS = 1000  # of each reviewer
PLANTS = {
    Plant.WRONG_LABEL: "a wrong label",
    Plant.LOOSE: "a loose mark",
    Plant.DUPLICATE: "a duplicate",
    Plant.NOT_THERE: "a mark on nothing",
    Plant.MISSING: "a mark left out",
}


@dataclass(frozen=True)
class ReviewerAccuracy:
    name: str
    images: Share | None  # with no mistake
    decisions: Share | None
    caught: Share | None
    crops: Share | None  # in the grid, decided rightly
    mistakes: dict[str, int]
    passed_on: int
    unseen: int
    is_sampled: bool


def accuracies(project: Project) -> list[ReviewerAccuracy]:
    regrade(project.attempts.filter(image__binned=0))
    regrade_crops(project.crop_attempts.filter(image__binned=0))
    reviewers = project.memberships.filter(role=Role.REVIEWER).values("user")
    tested = Q(pk__in=project.attempts.values("user")) | Q(pk__in=project.crop_attempts.values("user"))
    people = User.objects.filter(Q(pk__in=reviewers) | tested)
    usable = set(with_key(gold_images(project)).values_list("pk", flat=True))
    return [_accuracy(project, user, usable) for user in people.order_by("username")]


def graded(project: Project) -> QuerySet[Attempt]:
    """The attempts that have a grade, the latest first, on images that are still gold."""
    return _on_gold(project).exclude(decisions=None).order_by("-answered")


def graded_crops(project: Project) -> QuerySet[CropAttempt]:
    """The crops that have a grade, the latest first."""
    return (
        project.crop_attempts.filter(image__binned=0).exclude(image__gold=None).exclude(is_right=None).order_by("-pk")
    )


def passed_on(project: Project) -> QuerySet[Attempt]:
    """The attempts that were skipped, sent back or left partly undecided."""
    skipped = Exists(Skip.objects.filter(image=OuterRef("image"), user=OuterRef("user")))
    left = Q(state__in=[State.PARTIAL, State.REWORK]) | Q(skipped, state__in=OPEN_STATES)
    return _on_gold(project).filter(left, answered=None).order_by("-pk")


def results_by_image(project: Project, images: Sequence[Image]) -> dict[int, tuple[int, int]]:
    """How many reviewers got each right, and how many answered. Where most fail, the gold itself may be wrong."""
    regrade(project.attempts.filter(image__in=images))
    answers = list(graded(project).filter(image__in=images).values_list("image", "mistakes"))
    right, answered = Counter(image for image, kinds in answers if not kinds), Counter(image for image, _ in answers)
    return {image.pk: (right[image.pk], answered[image.pk]) for image in images}


def attempt_case(attempt: Attempt) -> Case:
    key, name = key_of(attempt.image), attempt.user.username
    first, last = held_in(attempt.hands.earliest("pk")), held_in(last_hand(attempt))
    shown, kept = [mark.value for mark in first.marks], [mark.value for mark in stood_by(last)]
    mistakes = grade_hand(attempt, key).mistakes if key and attempt.answered else []
    notes = [describe_conflict(mistake.conflict, [mistake.right, mistake.given]) for mistake in mistakes]
    if key and WRONG_ANSWER in attempt.mistakes:
        notes.insert(0, f"Answered {last.answer or 'nothing'}, and the answer is {key.answer}")
    if key and WRONG_ON_IMAGE in attempt.mistakes:
        notes.insert(0, "Kept an image that should be rejected" if key.rejects_image else "Rejected the image")
    if attempt.plant:
        outcome = {True: "Caught", False: "Did not catch", None: "Was shown"}[attempt.is_caught]
        notes.insert(0, f"{outcome} what was planted: {PLANTS[Plant(attempt.plant)]}")
    if not attempt.answered:
        notes.insert(0, f"Sent back: {last.on_whole.comment}" if last.on_whole else "Passed on")

    def side(caption: str, marks: list[MarkValue], faulty: list[MarkValue | None]) -> Side:
        # Grading may have set labels aside, so marks are found again by their place.
        places = {mark.vertices for mark in faulty if mark}
        return Side(caption, marks, [mark for mark in marks if mark.vertices in places] if mistakes else None)

    sides = [
        Side("Shown", shown),
        side(f"{name} kept", kept, [mistake.given for mistake in mistakes]),
        side("Right", key.marks if key else [], [mistake.right for mistake in mistakes]),
    ]
    return Case(attempt.image, sides, notes or ["No mistake"])


def crop_case(attempt: CropAttempt) -> Case:
    key, shown = key_of(attempt.image), shown_in(attempt)
    quality = "good" if attempt.is_right == (attempt.decision == Decision.ACCEPT) else "wrong"
    notes = [f"{attempt.decision.capitalize()}ed a {quality} crop: {shown.label}"]
    notes += [f"Planted: {PLANTS[Plant(attempt.plant)]}"] if attempt.plant else []
    right = key.marks if key else []
    near = [mark for mark in right if overlap(mark, shown) >= TOUCHES]
    return Case(attempt.image, [Side("Shown", [shown]), Side("Right", right, near)], notes)


def _on_gold(project: Project) -> QuerySet[Attempt]:
    return project.attempts.filter(image__binned=0).exclude(image__gold=None)


def _accuracy(project: Project, user: User, usable: set[int]) -> ReviewerAccuracy:
    rows = list(graded(project).filter(user=user).values_list("decisions", "mistakes", "is_caught")[:MAX_ATTEMPTS])
    crops = list(graded_crops(project).filter(user=user).values_list("is_right", flat=True)[:MAX_ATTEMPTS])
    mistakes = sum((Counter(kinds) for _, kinds, _ in rows), Counter[str]())
    return ReviewerAccuracy(
        user.username,
        share_of((not kinds, 1) for _, kinds, _ in rows),
        share_of((decisions - sum(kinds.values()), decisions) for decisions, kinds, _ in rows if decisions),
        share_of((is_caught, 1) for _, _, is_caught in rows if is_caught is not None),
        share_of((bool(is_right), 1) for is_right in crops),
        {kind: mistakes[kind] for kind in KIND_NAMES if mistakes[kind]},
        passed_on(project).filter(user=user).count(),
        len(usable.intersection(gold_images(project).filter(is_unseen_by(user)).values_list("pk", flat=True))),
        MAX_ATTEMPTS in (len(rows), len(crops)),
    )
