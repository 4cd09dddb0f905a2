"""Gold in place of real work. It answers every request as `Work` does, and adds nothing to the image."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from judging.errors import Refused
from labeler.datasets.change_images import Change
from labeler.datasets.models import OPEN_STATES, Annotation, Image, Review, State, Verdict
from labeler.datasets.state import Standing
from labeler.errors import Conflict
from labeler.projects.access import Member
from labeler.review.gold.answers import record_answer
from labeler.review.gold.dealing import deal
from labeler.review.gold.hands import Held, as_annotation, as_image, as_verdicts, held_in, last_hand
from labeler.review.leases import add_lease, extended, grant, lock_first, skips_of
from labeler.review.models import Attempt, Draft, Hand, Lease, Queue
from labeler.review.submission import MarkVerdict, Submission
from labeler.review.work import Work
from labeler.statements import Condition, run_query, select

# The images that `_take_unfinished` could find. There are seldom any, and this is far quicker to ask.
UNSUBMITTED = """SELECT w.image_id FROM (
    SELECT image_id, version FROM review_lease
        WHERE user_id = {user} AND review_id IS NULL AND hand_id IS NULL AND marks IS NULL
    UNION ALL SELECT image_id, NULL FROM review_attempt
        WHERE user_id = {user} AND state IN ('unmarked', 'unreviewed', 'partial', 'rework')
) w WHERE (SELECT i.project_id = {project} AND (w.version IS NULL OR w.version = i.version OR i.is_open)
        AND NOT EXISTS (SELECT 1 FROM review_skip s
            WHERE s.image_id = i.id AND s.user_id = {user} AND s.version = i.version)
    FROM datasets_image i WHERE i.id = w.image_id)"""


@dataclass
class GoldWork(Work):
    hand: Hand

    @property
    def draft_owner(self) -> dict[str, Any]:
        return super().draft_owner | {"attempt_id": self.hand.attempt_id}

    def shown(self, image: Image) -> Image:
        return as_image(self.hand.attempt, held_in(last_hand(self.hand.attempt)))

    def handed_out(self, verdicts: list[Verdict]) -> tuple[Image, Annotation | None, Standing]:
        held, attempt = held_in(self.hand), self.hand.attempt
        standing = Standing(as_verdicts(self.lease.user.username, held))
        return as_image(attempt, held), as_annotation(attempt.project_id, held), standing

    def base(self, submission: Submission) -> Annotation | None:
        return as_annotation(self.hand.attempt.project_id, self._held_for(submission))

    def require_unchanged(self, image: Image) -> None:
        if self.lease.version != (shown := self.shown(image)).version:
            raise Conflict(f"{self.lease.user} reviewed {shown.name} while you had it open.")

    def require_room(self, image: Image) -> None:
        """Any number of people can have gold at once."""

    def record(
        self,
        change: Change,
        action: Review.Action,
        submission: Submission,
        base: Annotation | None,
        whole: MarkVerdict | None,
    ) -> None:
        self.lease.answer = record_answer(self.hand.attempt, self._held_for(submission), base, submission, whole)

    def recorded(self) -> Review:
        """An unsaved review, with the ids that the reviewer is told."""
        assert self.lease.answer
        held = held_in(self.lease.answer)
        return Review(held.review, annotation_id=held.annotation or 0)

    def reopen(self, member: Member, image: Image) -> Lease:
        return grant_attempt(self.hand.attempt)

    def _held_for(self, submission: Submission) -> Held:
        held = held_in(self.hand)
        if submission.annotation in (None, held.annotation):
            return held
        earlier = map(held_in, self.hand.attempt.hands.order_by("-pk"))
        if found := next((one for one in earlier if one.annotation == submission.annotation), None):
            return found
        raise Refused(f"This image has no annotation {submission.annotation}.")


def grant_attempt(attempt: Attempt) -> Lease:
    hand = last_hand(attempt)
    if leases := select(Lease, image_id=attempt.image_id, hand_id=hand.pk, answer_id=None, expires__gt=timezone.now()):
        return extended(leases[0])
    return add_lease(attempt.user, attempt.image, held_in(hand).version, hand=hand, opinions=attempt.opinions)


@transaction.atomic
def take_among_gold(
    member: Member, queue: Queue, images: QuerySet[Image], free: Condition, onward: Condition, in_hand: set[int]
) -> Lease | None:
    """The first of `images` that meets `onward`, or at the project's rate a gold image that looks like it."""
    user = member.user
    unsubmitted = {image_id for (image_id,) in run_query(UNSUBMITTED, user=user.pk, project=member.project.pk)}
    if unsubmitted - in_hand and (lease := _take_unfinished(member, queue, images.filter(free), in_hand)):
        return lease
    if (image := lock_first(images, onward)) is None:
        return None
    attempt = deal(member, queue, images, onward, image)
    return grant_attempt(attempt) if attempt else grant(user, image, queue.opinions, is_new=image.pk not in unsubmitted)


def _take_unfinished(member: Member, queue: Queue, images: QuerySet[Image], in_hand: set[int]) -> Lease | None:
    """An item that they took and did not submit: drafted ones first, and then in order, whether gold or not."""
    user = member.user
    in_queue = Q(queue=queue) if queue.pk else Q(queue=None) | Q(opinions=1)
    attempts = member.project.attempts.filter(in_queue, user=user, state__in=OPEN_STATES).exclude(
        Q(state=State.COLLECTING) | Q(image__in=in_hand) | Q(image__in=skips_of(user, member.project).values("image"))
    )
    unfinished = Lease.objects.filter(
        Q(Exists(images.filter(pk=OuterRef("image"))), hand=None) | Q(hand__attempt__in=attempts),
        user=user,
        review=None,
        marks__isnull=True,
    ).annotate(is_drafted=Exists(Draft.objects.filter(user=user, image=OuterRef("image"))))
    if earlier := unfinished.order_by("-is_drafted", "pk").first():
        if earlier.hand:
            return grant_attempt(earlier.hand.attempt)
        if image := lock_first(images.filter(pk=earlier.image_id)):
            return grant(user, image, queue.opinions)
    return None
