"""Entries whose images have not come yet. `origin` is the job item of the file that they are in."""

from collections.abc import Sequence

from django.db.models import QuerySet

from labeler.datasets.models import Image
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.pair_images import Reference, references_of
from labeler.exchange.models import Waiting
from labeler.jobs.control import add_items
from labeler.jobs.models import Item, Job


class NotYet(Exception):
    """An entry has its image, and waits for something else. The message says what."""


def keep(origin: Item, entries: Sequence[Entry]) -> None:
    # An earlier copy of this file is out of date, for the images that this one names too.
    same_file = {"item__name": origin.name, "item__payload__within": origin.payload["within"]}
    _rows_for(origin, entries).filter(item__job__lt=origin.job_id, **same_file).delete()
    Waiting.objects.bulk_create(
        Waiting(project_id=origin.job.project_id, item=origin, image=reference.path, stem=reference.stem)
        for reference in _references(entries)
    )


def among(origin: Item, entries: Sequence[Entry]) -> list[Entry]:
    """Those that still wait. The others were stored, and may have been replaced since."""
    paths = set(_rows_for(origin, entries).filter(item=origin).values_list("image", flat=True))
    return [entry for entry in entries if any(reference.path in paths for reference in _references([entry]))]


def end(origin: Item, entries: Sequence[Entry]) -> None:
    _rows_for(origin, entries).filter(item=origin).delete()


def resume_files(job: Job, images: Sequence[Image]) -> None:
    """Has the job read again each file that may be waiting for one of its new images."""
    _resume(job, Waiting.objects.filter(project=job.project, stem__in={image.stem for image in images}))


def resume_label_files(job: Job) -> None:
    """The same, for those that may be waiting for its list of classes."""
    stems = job.project.images.values("stem")
    _resume(job, Waiting.objects.filter(project=job.project, item__payload__format="yolo", stem__in=stems))


def _resume(job: Job, waiting: QuerySet[Waiting]) -> None:
    for origin in Item.objects.filter(pk__in=waiting.values("item")).exclude(job=job).order_by("pk"):
        again = {"name": origin.name, "stage": origin.stage, "payload": {"resumes": origin.pk}}
        if not job.items.filter(state=Item.State.PENDING, **again).exists():
            add_items(job, [Item(**again)])


def _rows_for(origin: Item, entries: Sequence[Entry]) -> QuerySet[Waiting]:
    references = _references(entries)
    stems, paths = {one.stem for one in references}, {one.path for one in references}
    return Waiting.objects.filter(project=origin.job.project_id, stem__in=stems, image__in=paths)


def _references(entries: Sequence[Entry]) -> list[Reference]:
    return [reference for entry in entries for reference in references_of(entry)]
