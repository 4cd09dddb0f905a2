"""Handing out the audits of whole images. Each is an ordinary lease, which the editor submits like any other."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, OuterRef, Subquery

from judging.certify.slices import Outcome
from labeler.accounts.models import User
from labeler.certificates.audits import being_audited, draw_round
from labeler.certificates.models import Certificate, Unit
from labeler.certificates.whole_images import grade_audits
from labeler.datasets.models import Image, State
from labeler.projects.models import Project
from labeler.review.leases import available, grant, lock_first
from labeler.review.models import Draft, Lease
from labeler.review.queues import blind_queues, queue_images


@transaction.atomic
def take_image_audit(user: User, project: Project, holding: Collection[int] = ()) -> Lease | None:
    """Leases the next drawn image. It passes over those of the leases in `holding`, which the caller has in hand."""
    for certificate in being_audited(project, Unit.IMAGES).select_for_update(no_key=True):
        grade_audits(certificate)
        while (image := _lock_next(user, certificate, holding)) is None and draw_round(certificate):
            grade_audits(certificate)  # people may have reviewed some of those already
        if image:
            return grant(user, image, 1)
    return None


def _lock_next(user: User, certificate: Certificate, holding: Collection[int]) -> Image | None:
    """Locks an image that they have begun, or else the next in turn, since an unanswered audit counts as wrong."""
    project, waiting = certificate.project, certificate.entries.filter(outcome=Outcome.WAITING)
    in_hand = Lease.objects.filter(user=user, pk__in=holding, review=None).values("image")
    images = available(project.images.filter(pk__in=waiting.values("image")), user).exclude(pk__in=in_hand)
    images = images.exclude(state__in=[State.COLLECTING, State.DISPUTED])
    for queue in blind_queues(project):
        images = images.filter(~Exists(queue_images(queue).filter(pk=OuterRef("pk"))))
    is_begun = Exists(Draft.objects.filter(user=user, image=OuterRef("pk")))
    turn = Subquery(waiting.filter(image=OuterRef("pk")).values("turn")[:1])
    in_order = images.order_by(is_begun.desc(), turn).values_list("pk", flat=True)
    return next(filter(None, (lock_first(images.filter(pk=pk)) for pk in in_order)), None)
