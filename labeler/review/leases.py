"""Who holds which image. All work is handed out through these."""

import functools
from collections.abc import Callable, Collection
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from labeler.accounts.models import User
from labeler.datasets.models import Image, State
from labeler.datasets.models.words import WAITING_STATES
from labeler.datasets.state import lock_image, open_opinions
from labeler.errors import Conflict
from labeler.jobs.kinds import JobKind, kinds_where
from labeler.jobs.models import UNFINISHED, Item
from labeler.projects.access import Member
from labeler.projects.models import Project
from labeler.review.approvals import awaiting_approval, may_approve
from labeler.review.models import Lease, Part, Skip
from labeler.review.opinions import agreed_annotation
from labeler.review.queues import blind_queues, holds
from labeler.review.reservations import reservations
from labeler.review.roles import is_lead
from labeler.statements import Condition, insert, lock_first_row, select, unsaved

LEASE_TIME = timedelta(minutes=10)
OVERTAKEN = -1  # as a lease's version, which no image has


# Every take asks these of each image that it passes. The ORM would need longer to write them than they take to run.
HELD_BY_OTHERS = """FROM review_lease l WHERE l.image_id = {row}.id AND l.version = {row}.version
    AND l.user_id <> {user} AND l.review_id IS NULL AND l.hand_id IS NULL AND l.expires > {now}"""
IN_ROUND = "FROM datasets_review r WHERE r.image_id = {row}.id AND r.version = {row}.version AND r.action = 'opinion'"
HAS_ROOM = f"NOT EXISTS (SELECT 1 {HELD_BY_OTHERS})"
HAS_ROOM_IN_ROUND = f"""NOT EXISTS (SELECT 1 {HELD_BY_OTHERS} AND l.opinions = 1)
    AND (SELECT COUNT(DISTINCT l.user_id) {HELD_BY_OTHERS})
    + (SELECT COUNT(DISTINCT r.user_id) {IN_ROUND} AND r.user_id <> {{user}}) < {{opinions}}"""
GAVE_OPINION = f"EXISTS (SELECT 1 {IN_ROUND} AND r.user_id = {{user}})"
SKIPS = "FROM review_skip s WHERE s.image_id = {row}.id AND s.version = {row}.version AND s.user_id = {user}"
# A reservation outranks an assignment, and an image with neither is anyone's.
IS_THEIRS = """COALESCE(
    (SELECT v.user_id = {user} FROM review_reservation v
        WHERE v.image_id = {row}.id AND COALESCE(v.after_id, 0) = {row}.version AND {row}.is_open),
    (SELECT EXISTS (SELECT 1 FROM review_part_people p WHERE p.part_id = a.part_id AND p.user_id = {user})
        FROM review_allotment a WHERE a.image_id = {row}.id
        AND ({row}.is_open OR (a.is_second_pass AND COALESCE(a.finished_by_id, 0) = {row}.version))),
    TRUE)"""


def live_leases() -> QuerySet[Lease]:
    """Those that hold an image now. One on gold does not, since any number of people can have that image at once."""
    return Lease.objects.filter(review=None, hand=None, expires__gt=timezone.now())


def with_room(images: QuerySet[Image], user: User, opinions: int) -> QuerySet[Image]:
    """The images on which other people's leases and opinions leave a place for this person."""
    return images.filter(_has_room(user, opinions))


def open_to(images: QuerySet[Image], user: User) -> QuerySet[Image]:
    """The images that are not assigned to other people, or kept for someone else."""
    return images.filter(Condition(IS_THEIRS, user=user.pk))


def available(images: QuerySet[Image], user: User, opinions: int = 1) -> QuerySet[Image]:
    """The images that a queue may hand to this person now."""
    return images.filter(_has_room(user, opinions, *_hindrances(opinions)))


def may_come_next(member: Member, opinions: int, in_hand: Collection[int]) -> Condition:
    """An image is available and not in their hands. Unmarked ones wait for imports, which may bring their marks."""
    importing = _unfinished(lambda kind: kind.adds_images, "j.project_id = {project}")
    unless = [f"{{row}}.state = 'unmarked' AND {importing}", *_hindrances(opinions)]
    return _has_room(member.user, opinions, *unless, in_hand=in_hand, project=member.project.pk)


def is_free_to_approve(member: Member, in_hand: Collection[int]) -> Condition:
    return _has_room(member.user, 1, f"EXISTS (SELECT 1 {SKIPS})", in_hand=in_hand)


def awaiting_model() -> QuerySet[Item]:
    return Item.objects.filter(job__kind__in=kinds_where(lambda kind: kind.holds_images), state__in=UNFINISHED)


def lock_first(images: QuerySet[Image], condition: Condition | None = None) -> Image | None:
    """Locks the first, passing over those that someone else is taking or writing to."""
    return lock_first_row(images, condition, "annotation")


def grant(
    user: User,
    image: Image,
    opinions: int,
    marks: list[int] | None = None,
    *,
    settles: bool = False,
    is_new: bool = False,
) -> Lease:
    """Leases the image, or extends their lease on it. The caller holds its lock, and has seen that there is room.

    With `is_new` the caller knows that they hold none, which saves looking.
    """
    annotation, terms = image.annotation, {"settles": settles, "opinions": opinions}
    if settles:
        annotation = agreed_annotation(image, user)
    elif opinions > 1:
        annotation = next((one.annotation for one in open_opinions(image) if one.user_id == user.pk), annotation)
    live: dict[str, Any] = {"review_id": None, "hand_id": None, "expires__gt": timezone.now()}
    same = {
        "image_id": image.pk,
        "user_id": user.pk,
        "version": image.version,
        "annotation_id": annotation and annotation.pk,
    }
    if marks is None and not is_new and (leases := select(Lease, marks=None, **(live | same | terms))):
        return extended(leases[0])
    return add_lease(user, image, image.version, marks=marks, annotation=annotation, **terms)


def add_lease(user: User, image: Image, version: int, **terms: Any) -> Lease:
    lease = unsaved(Lease, image=image, user=user, version=version, expires=timezone.now() + LEASE_TIME, **terms)
    insert(lease)
    return lease


def openable_images(member: Member) -> QuerySet[Image]:
    """The images that this member may open by id. While they get gold, only those that a queue has handed to them."""
    images = member.project.images.all()
    handed = Lease.objects.filter(image=OuterRef("pk"), user=member.user, marks__isnull=True)
    return images.filter(Exists(handed)) if member.is_tested else images


def open_image(member: Member, image: Image, *, own_opinion: bool = False) -> Lease:
    """Leases a locked image. Where it is reviewed blind, the lease is for an opinion.

    A lead instead settles a dispute, or decides alone before a round has begun, unless they ask for `own_opinion`.
    """
    round_ = open_opinions(image)
    gave_one = any(opinion.user_id == member.user.pk for opinion in round_)
    settles = image.state == State.DISPUTED and member.can_lead and not (own_opinion and gave_one)
    if image.state == State.DISPUTED and not settles and not gave_one:
        raise Conflict(f"Reviewers disagree on {image.name}, and a lead has to settle it.")
    opinions = max(opinion.opinions for opinion in round_) if round_ and not settles else 1
    if image.state == State.PENDING:
        _require_author_or_approver(image, member.user)
    elif not round_ and (own_opinion or not member.can_lead):
        opinions = next((queue.opinions for queue in blind_queues(member.project) if holds(queue, image)), 1)
    if not gave_one or settles:
        require_theirs(image, member.user)
        require_room(image, member.user, opinions)
    return grant(member.user, image, opinions, settles=settles)


def overtake_leases(image: Image) -> None:
    """Makes a locked image's open leases conflict, after a change that is no review and so leaves its version alone."""
    image.leases.filter(review=None, hand=None).update(version=OVERTAKEN)


def release_leases(leases: QuerySet[Lease]) -> None:
    now = timezone.now()
    leases.filter(expires__gt=now).update(expires=now)


@transaction.atomic
def skip_lease(lease: Lease) -> None:
    skip_image(lease.user, lock_image(lease.image_id))
    release_leases(Lease.objects.filter(pk=lease.pk))


def skip_image(user: User, image: Image) -> None:
    image.skips.update_or_create(user=user, defaults={"version": image.version})


def skips_of(user: User, project: Project) -> QuerySet[Skip]:
    return Skip.objects.filter(user=user, image__project=project, image__binned=0, version=F("image__version"))


def extended(lease: Lease) -> Lease:
    lease.expires = timezone.now() + LEASE_TIME
    lease.save(update_fields=["expires"])
    return lease


def require_room(image: Image, user: User, opinions: int) -> None:
    if not with_room(Image.objects.filter(pk=image.pk), user, opinions).exists():
        holder = live_leases().filter(image=image).exclude(user=user).first()
        raise Conflict(f"{holder.user if holder else 'Someone else'} has {image.name} open. Try again in a while.")


def require_theirs(image: Image, user: User) -> None:
    """Refuses an image that is assigned to others or kept for someone. A lead may open a kept one, to step in."""
    if image.state in WAITING_STATES or open_to(Image.objects.filter(pk=image.pk), user).exists():
        return
    if kept := reservations().filter(image=image).first():
        if not is_lead(user, image.project_id):
            raise Conflict(f"{image.name} is kept for {kept.user}, who asked about it or had it sent back.")
    elif part := Part.objects.filter(allotments__image=image).first():
        names = ", ".join(part.people.order_by("username").values_list("username", flat=True))
        raise Conflict(f"{image.name} is assigned to {names}, in “{part.assignment.name}”. A lead can reassign it.")


def _require_author_or_approver(image: Image, user: User) -> None:
    if not (may_approve(user, image) or any(review.user_id == user.pk for review in awaiting_approval(image))):
        raise Conflict(f"{image.name} awaits a lead's approval.")


def _has_room(user: User, opinions: int, *unless: str, in_hand: Collection[int] = (), **values: int) -> Condition:
    held = {f"held{number}": image_id for number, image_id in enumerate(in_hand)}
    reasons = [*unless, "{row}.id IN ({" + "}, {".join(held) + "})"] if held else unless
    sql = " AND ".join([HAS_ROOM if opinions == 1 else HAS_ROOM_IN_ROUND, *(f"NOT ({reason})" for reason in reasons)])
    return Condition(sql, user=user.pk, now=timezone.now(), opinions=opinions, **values, **held)


@functools.cache
def _hindrances(opinions: int) -> list[str]:
    """SQL for each reason why a queue passes over an image."""
    awaits_model = _unfinished(lambda kind: kind.holds_images, "i.image_id = {row}.id")
    is_waiting = "NOT {row}.is_open AND {row}.state IN ('pending', 'disputed')"
    reasons = [f"EXISTS (SELECT 1 {SKIPS})", awaits_model, is_waiting, f"NOT {IS_THEIRS}"]
    return [*reasons, GAVE_OPINION] if opinions > 1 else reasons


def _unfinished(is_wanted: Callable[[JobKind], bool], condition: str) -> str:
    """SQL: a job `j` of such a kind has an unfinished item `i` that meets the condition."""
    kinds, states = (", ".join(f"'{name}'" for name in names) for names in (kinds_where(is_wanted), UNFINISHED))
    items = f"jobs_item i JOIN jobs_job j ON j.id = i.job_id WHERE j.kind IN ({kinds}) AND i.state IN ({states})"
    return f"EXISTS (SELECT 1 FROM {items} AND {condition})"
