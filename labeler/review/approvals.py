"""Whose work needs approval, and who may give it. `datasets/state.py` keeps such work from counting meanwhile."""

from random import Random

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from labeler.accounts.models import User
from labeler.datasets.models import Image, Review, State
from labeler.datasets.state import unapproved
from labeler.projects.access import Member
from labeler.review.models import ApprovalRule
from labeler.review.queues import holds
from labeler.review.roles import is_lead
from labeler.statements import Condition, select

NOT_FOR_THEM = """EXISTS (SELECT 1 FROM datasets_review r WHERE r.image_id = {row}.id AND NOT r.is_undone
    AND r.approval <> '' AND (r.user_id = {user} OR r.approval = {beyond})
    AND NOT EXISTS (SELECT 1 FROM datasets_review g
        WHERE g.image_id = r.image_id AND g.id >= r.id AND g.approval = 'given' AND NOT g.is_undone))"""


def awaiting_approval(image: Image) -> list[Review]:
    """Its reviews that do not count yet, oldest first."""
    return unapproved(select(Review, order="id", image_id=image.pk))


def may_approve(user: User, image: Image) -> bool:
    """Whether it has work to approve, and none of that is their own or needs a lead that they are not."""
    waiting = awaiting_approval(image)
    if not waiting or any(review.user_id == user.pk for review in waiting):
        return False
    return all(review.approval == Review.Approval.BY_ANYONE for review in waiting) or is_lead(user, image.project_id)


def to_approve(member: Member) -> QuerySet[Image]:
    """The images that await an approval which this person may give."""
    beyond = "nobody" if member.can_lead else Review.Approval.BY_LEAD.value
    for_them = Condition(f"NOT {NOT_FOR_THEM}", user=member.user.pk, beyond=beyond)
    return member.project.images.filter(for_them, state=State.PENDING).order_by("name")


def approval_for(user: User, image: Image, *, sees_all: bool, finishes: bool) -> str:
    """The `Review.approval` of the review that this person is about to give."""
    if image.state == State.PENDING and sees_all and may_approve(user, image):
        return Review.Approval.GIVEN
    if not (rules := select(ApprovalRule, "queue__project", project_id=image.project_id)):
        return ""
    if drawn := [rule for rule in _rules_for(user, image, rules) if _draw(user, image) < rule.share]:
        return Review.Approval.BY_LEAD if any(rule.needs_lead for rule in drawn) else Review.Approval.BY_ANYONE
    # Whoever finishes what another began has looked at all of it.
    return Review.Approval.GIVEN if finishes and may_approve(user, image) else ""


def resolve_rework_threads(image: Image) -> None:
    """The comments that came with work that was sent back are done with once it is approved."""
    image.threads.filter(is_rework=True, resolved=None).update(resolved=timezone.now())


def _rules_for(user: User, image: Image, rules: list[ApprovalRule]) -> list[ApprovalRule]:
    """One for the project and one for each queue that holds the image. A person's own rule replaces the general one."""
    general = {rule.queue_id: rule for rule in rules if rule.user_id is None}
    own = {rule.queue_id: rule for rule in rules if rule.user_id == user.pk}
    chosen = own if general and is_lead(user, image.project_id) else general | own
    return [rule for rule in chosen.values() if rule.queue is None or holds(rule.queue, image)]


def _draw(user: User, image: Image) -> float:
    """A number from 0 to 1 that nobody can foresee, and that is the same when they submit again."""
    return Random(salted_hmac("approval", f"{user.pk} {image.pk}").digest()).random()
