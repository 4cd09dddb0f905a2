"""Who holds which image. All work is handed out through these."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, Func, IntegerField, OuterRef, QuerySet, Subquery
from django.db.models.lookups import LessThan
from django.utils import timezone

from labeler.accounts.models import User
from labeler.datasets.models import Image, Kind, Review, State
from labeler.datasets.state import lock_image, open_opinions
from labeler.errors import Conflict
from labeler.jobs.kinds import kinds_where
from labeler.jobs.models import UNFINISHED, Item
from labeler.projects.access import Member
from labeler.projects.models import Project
from labeler.review.gold.hands import held_in, last_hand
from labeler.review.models import Attempt, Lease, Skip
from labeler.review.queues import blind_queues, queue_images
from labeler.statements import insert

LEASE_TIME = timedelta(minutes=10)
OVERTAKEN = -1  # as a lease's version, which no image has


def live_leases(now: Any = None) -> QuerySet[Lease]:
    """A lease on gold holds nothing: any number of people can have that image at once."""
    return Lease.objects.filter(review=None, hand=None, expires__gt=now or timezone.now())


def with_room(images: QuerySet[Image], user: User, opinions: int, now: Any = None) -> QuerySet[Image]:
    """The images on which other people's leases and opinions leave a place for this person."""
    held = live_leases(now).filter(image=OuterRef("pk"), version=OuterRef("version")).exclude(user=user)
    if opinions == 1:
        return images.filter(~Exists(held))
    taken = _count_people(held) + _count_people(_opinions_in_round().exclude(user=user))
    return images.filter(~Exists(held.filter(opinions=1)), LessThan(taken, opinions))


def available(images: QuerySet[Image], user: User, opinions: int = 1, now: Any = None) -> QuerySet[Image]:
    """The images that a queue may hand to this person now."""
    images = with_room(images, user, opinions, now).filter(
        ~Exists(Skip.objects.filter(image=OuterRef("pk"), user=user, version=OuterRef("version"))),
        ~Exists(awaiting_model().filter(image=OuterRef("pk"))),
    )
    return images if opinions == 1 else images.filter(~Exists(_opinions_in_round().filter(user=user)))


def awaiting_model() -> QuerySet[Item]:
    return Item.objects.filter(job__kind__in=kinds_where(lambda kind: kind.holds_images), state__in=UNFINISHED)


def unlocked(images: QuerySet[Image]) -> QuerySet[Image]:
    """Passes over those that someone else is taking or writing to, and locks the ones that it finds."""
    return images.select_for_update(skip_locked=True, no_key=True, of=["self"])


def lock_first(images: QuerySet[Image]) -> Image | None:
    while image := unlocked(images).first():
        # On PostgreSQL the query may have begun before another taker committed, so ask again under the lock.
        if images.filter(pk=image.pk).exists():
            return image
    return None


def grant(user: User, image: Image, opinions: int, marks: list[int] | None = None, *, settles: bool = False) -> Lease:
    """The caller holds the image's lock and has seen that there is room."""
    own = next((o for o in open_opinions(image) if o.user_id == user.pk), None) if opinions > 1 else None
    terms = {"settles": settles, "opinions": opinions, "annotation": own.annotation if own else image.annotation}
    same = {"image": image, "user": user, "version": image.version, "marks__isnull": True, **terms}
    if marks is None and (lease := live_leases().filter(**same).first()):
        return _extended(lease)
    return add_lease(user, image, marks=marks, **terms)


def add_lease(user: User, image: Image, **terms: Any) -> Lease:
    lease = Lease(image=image, user=user, version=image.version, expires=timezone.now() + LEASE_TIME, **terms)
    insert(lease)
    return lease


def grant_attempt(attempt: Attempt) -> Lease:
    hand = last_hand(attempt)
    if lease := attempt.image.leases.filter(hand=hand, answer=None, expires__gt=timezone.now()).first():
        return _extended(lease)
    terms = {"version": held_in(hand).version, "opinions": attempt.opinions, "expires": timezone.now() + LEASE_TIME}
    return attempt.image.leases.create(user=attempt.user, hand=hand, **terms)


def openable_images(member: Member) -> QuerySet[Image]:
    """A tested member can open only what a queue has handed to them."""
    images = member.project.images.all()
    handed = Lease.objects.filter(image=OuterRef("pk"), user=member.user, marks__isnull=True)
    return images.filter(Exists(handed)) if member.is_tested else images


def attempt_at(member: Member, image_id: int) -> Attempt | None:
    return member.project.attempts.filter(image=image_id, user=member.user).first() if member.is_tested else None


@transaction.atomic
def open_image(member: Member, image_id: int, *, own_opinion: bool = False) -> Lease:
    """Lease one chosen image. In a round of blind reviews this gives an opinion, unless a lead is settling it."""
    image = lock_image(image_id)
    if attempt := attempt_at(member, image_id):
        return grant_attempt(attempt)
    round_ = open_opinions(image)
    gave_one = any(opinion.user_id == member.user.pk for opinion in round_)
    settles = image.state == State.DISPUTED and member.can_lead and not (own_opinion and gave_one)
    if image.state == State.DISPUTED and not settles and not gave_one:
        raise Conflict(f"Reviewers disagree on {image.name}, and a lead has to settle it.")
    opinions = max(opinion.opinions for opinion in round_) if round_ and not settles else 1
    if not round_ and not member.can_lead:
        holding_it = (
            queue for queue in blind_queues(member.project) if queue_images(queue).filter(pk=image.pk).exists()
        )
        opinions = next((queue.opinions for queue in holding_it), 1)
    if not gave_one or settles:
        _require_room(image, member.user, opinions)
    return grant(member.user, image, opinions, settles=settles)


@transaction.atomic
def reopen_lease(member: Member, lease: Lease) -> Lease:
    image = lock_image(lease.image_id)
    if lease.attempt:
        return grant_attempt(lease.attempt)
    if lease.is_blind and lease.version != image.version:
        raise Conflict(f"The reviews of {image.name} are settled, so yours can no longer be changed.")
    return open_image(member, image.pk, own_opinion=lease.is_blind)


def require_unchanged(lease: Lease, image: Image) -> None:
    """Refuse to act on what someone else's work has overtaken. The caller holds the image's lock."""
    if lease.attempt:
        if lease.version != held_in(last_hand(lease.attempt)).version:
            raise Conflict(f"{lease.user} reviewed {lease.attempt.name} while you had it open.")
        return
    if lease.version == OVERTAKEN:
        raise Conflict(f"Another take of {image.name} was kept while you had it open.")
    if lease.version != image.version:
        raise Conflict(f"{image.reviews.get(pk=image.version).judge} reviewed {image.name} while you had it open.")
    if lease.is_blind:
        return
    if not lease.settles and image.state in (State.COLLECTING, State.DISPUTED):
        raise Conflict(f"Blind reviews of {image.name} began while you had it open.")
    if image.annotation_id != lease.annotation_id and image.annotation:
        # A person who saw a model's marks outranks its next ones. But nobody has seen a file's, or an image's first.
        saw_them_all = lease.annotation is not None and lease.marks is None
        if not saw_them_all or image.annotation.author_kind != Kind.MODEL:
            raise Conflict(f"Marks from {image.annotation.author} arrived on {image.name} while you had it open.")


@transaction.atomic
def renew_lease(lease: Lease) -> None:
    image = lock_image(lease.image_id)
    require_unchanged(lease, image)
    if not lease.hand and not live_leases().filter(pk=lease.pk).exists():
        _require_room(image, lease.user, lease.opinions)
    Lease.objects.filter(pk=lease.pk, review=None, answer=None).update(expires=timezone.now() + LEASE_TIME)


def overtake_leases(image: Image) -> None:
    """For a choice among takes, which is no review and so leaves the version alone. The caller holds the lock."""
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
    return Skip.objects.filter(user=user, image__project=project, version=F("image__version"))


def _extended(lease: Lease) -> Lease:
    lease.expires = timezone.now() + LEASE_TIME
    lease.save(update_fields=["expires"])
    return lease


def _require_room(image: Image, user: User, opinions: int) -> None:
    if not with_room(Image.objects.filter(pk=image.pk), user, opinions).exists():
        holder = live_leases().filter(image=image).exclude(user=user).first()
        raise Conflict(f"{holder.user if holder else 'Someone else'} has {image.name} open. Try again in a while.")


def _opinions_in_round() -> QuerySet[Review]:
    return Review.objects.filter(image=OuterRef("pk"), version=OuterRef("version"), action=Review.Action.OPINION)


def _count_people(rows: QuerySet[Lease] | QuerySet[Review]) -> Subquery:
    # A plain function, since an aggregate would make Django group the subquery.
    count = Func("user", template="COUNT(DISTINCT %(expressions)s)", output_field=IntegerField())
    return Subquery(rows.order_by().annotate(people=count).values("people"))
