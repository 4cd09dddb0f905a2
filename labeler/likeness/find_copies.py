"""Finds a project's near-duplicate images. Each image is compared once, and the pairs are kept."""

import logging

from django.db import transaction
from django.db.models import Q, QuerySet

from judging.likeness.align import Sketch
from judging.likeness.copies import CopyFinder, Match, fingerprint
from labeler.datasets.models import Image
from labeler.likeness.embed_images import UNREADABLE, Report, thumbnail_of
from labeler.likeness.models import Copy, Fingerprint
from labeler.likeness.vectors import in_batches, packed, unpacked
from labeler.projects.models import Project

logger = logging.getLogger(__name__)


def near_duplicates(project: Project, report: Report = lambda share, doing: None) -> list[Copy]:
    """The surest first. An image is paired with a few of its copies at most. Only a worker may call it."""
    forget_copies(Image.with_deleted.filter(project=project, binned__gt=0))
    _take_fingerprints(project, report)
    prints = Fingerprint.objects.filter(image__project=project, image__binned=0)
    if total := prints.filter(is_compared=False).count():
        finder, done = CopyFinder(_sketch_of), 0
        for batch in in_batches(prints, "image", "numbers"):
            keys, fingerprints = unpacked(row[1:] for row in batch)
            finder.add(keys.tolist(), fingerprints)
        for batch in in_batches(prints.filter(is_compared=False), "image"):
            for _, image_id in batch:
                report(0.3 + 0.7 * min(1, (done := done + 1) / total), "looking for near-duplicates")
                _store(image_id, finder.copies_of(image_id))
    return list(known_copies(project).order_by("-score", "pk"))


def known_copies(project: Project) -> QuerySet[Copy]:
    return Copy.objects.filter(image__project=project, image__binned=0, other__binned=0)


@transaction.atomic
def forget_copies(images: QuerySet[Image]) -> None:
    """Their partners, which may be paired only through them, are compared again. So are they, if restored."""
    pairs = Copy.objects.filter(Q(image__in=images) | Q(other__in=images))
    for involved in (images.values("pk"), pairs.values("image"), pairs.values("other")):
        Fingerprint.objects.filter(image__in=involved, is_compared=True).update(is_compared=False)
    pairs.delete()


def _take_fingerprints(project: Project, report: Report) -> None:
    new = project.images.filter(fingerprint=None)
    total, done = new.count(), 0
    for batch in in_batches(new, size=200):
        prints = {}
        for (pk,) in batch:
            report(0.3 * min(1, (done := done + 1) / max(1, total)), "looking for near-duplicates")
            if sketch := _sketch_of(pk):
                prints[pk] = packed(fingerprint(sketch))
        with transaction.atomic():
            # The lock waits for an erasing, after which the image is not among these.
            there = project.images.filter(pk__in=prints).order_by("pk").select_for_update(no_key=True)
            rows = [Fingerprint(image_id=pk, numbers=prints[pk]) for pk in there.values_list("pk", flat=True)]
            Fingerprint.objects.bulk_create(rows, ignore_conflicts=True)


def _sketch_of(image_id: int) -> Sketch | None:
    if (image := Image.objects.filter(pk=image_id).first()) is None:
        return None
    try:
        return Sketch(thumbnail_of(image), min(image.size))
    except UNREADABLE as cause:
        logger.warning("%s was not compared: %s", image.name, cause)
        return None


@transaction.atomic
def _store(image_id: int, matches: list[Match]) -> None:
    """A pair with an image that was deleted meanwhile is never listed, and the next run forgets it."""
    pairs = [
        Copy(image_id=min(image_id, other), other_id=max(image_id, other), score=score, how=how)
        for other, score, how in matches
    ]
    Copy.objects.bulk_create(pairs, ignore_conflicts=True)
    Fingerprint.objects.filter(image=image_id).update(is_compared=True)
