"""Objects that have no mark, which certified marks say nothing of. People review random images in full."""

from collections import Counter

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from judging.certify.missed import MissedObjects, estimate_misses
from judging.errors import Refused
from labeler.certificates.models import Certificate
from labeler.datasets.filters import filter_images, filter_marks
from labeler.datasets.models import Annotation, Decision, Image, Kind, Mark, Question, Review, State, Verdict
from labeler.errors import Conflict
from labeler.review.models import Order

SAMPLE_SIZES = 20, 1000
IN_FULL = Review.Action.REVIEW, Review.Action.AGREEMENT, Review.Action.SETTLEMENT


@transaction.atomic
def draw_sample(certificate: Certificate, size: int) -> Certificate:
    """Queues random images for review, from all that a model or a file has marked, even with no mark."""
    certificate = Certificate.objects.select_for_update(no_key=True).get(pk=certificate.pk)
    if certificate.is_on_images:
        raise Refused("A certificate on whole images already counts missed objects as errors.")
    if certificate.sampled_from:
        raise Conflict("Its sample is already drawn. Drawing until one looks good would spoil the interval.")
    if not SAMPLE_SIZES[0] <= size <= SAMPLE_SIZES[1]:
        raise Refused(f"A sample has from {SAMPLE_SIZES[0]} to {SAMPLE_SIZES[1]:,} images.")
    by_name = {name: value for name, value in certificate.filters.items() if name == "name"}
    proposed = Annotation.objects.filter(image=OuterRef("pk"), aside=False).exclude(author_kind=Kind.PERSON)
    asked = Question.objects.filter(image=OuterRef("pk"))
    images = filter_images(certificate.project, by_name).filter(Exists(proposed), ~Exists(asked))
    images = images.exclude(state=State.REJECTED)
    certificate.sample.set(list(images.order_by("?").values_list("pk", flat=True)[:size]))
    # Reviews up to `since` keep no image out of the queue, so it also holds those that a certificate has closed.
    since = Review.objects.aggregate(last=Max("pk", default=1))["last"]
    settings = {"is_by_referral": True, "order": Order.RANDOM, "since": since}
    name = f"Missed objects, {certificate.judge.name}"
    queue, _ = certificate.project.queues.update_or_create(name=name, defaults=settings)
    queue.referred.set(unchecked_images(certificate))
    certificate.sampled_from, certificate.sample_queue = images.count(), queue
    certificate.save(update_fields=["sampled_from", "sample_queue"])
    return certificate


def unchecked_images(certificate: Certificate) -> QuerySet[Image]:
    return certificate.sample.exclude(state=State.REJECTED).filter(~reviewed_in_full() | Q(state=State.REWORK))


def reviewed_in_full() -> Exists:
    """A condition on images: someone accepted all of it in the editor, and so looked for what is missing."""
    whole = Verdict.objects.filter(
        image=OuterRef("pk"), subject=Verdict.Subject.ANNOTATION, decision=Decision.ACCEPT, review__action__in=IN_FULL
    )
    return Exists(whole)


def misses_of(certificate: Certificate) -> MissedObjects | None:
    """The estimate, or None until the whole sample is reviewed, since the last images may be the hard ones."""
    images = list(certificate.sample.exclude(state=State.REJECTED).order_by("pk").values_list("pk", flat=True))
    if not images or unchecked_images(certificate).exists():
        return None
    rows = Mark.objects.filter(image__in=images).values_list("pk", "replaces", "annotation__author_kind")
    origins = {pk: (replaces, kind) for pk, replaces, kind in rows}

    def was_added(pk: int) -> bool:
        replaces, kind = origins[pk]
        return was_added(replaces) if replaces else kind == Kind.PERSON

    by_label = {name: value for name, value in certificate.filters.items() if name == "label"}
    accepted = filter_marks(certificate.project, by_label).filter(image__in=images, decision=Decision.ACCEPT)
    added = Counter(image for pk, image in accepted.exclude(shape="note").values_list("pk", "image") if was_added(pk))
    return estimate_misses([added[image] for image in images], certificate.sampled_from, certificate.confidence)
