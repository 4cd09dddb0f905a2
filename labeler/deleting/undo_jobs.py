"""Undoing a job: what it added is taken back, except where someone has built on it since."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.module_loading import import_string

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.datasets.labels import lock_project
from labeler.datasets.models import Annotation, Image, Review, Verdict
from labeler.deleting.batches import count_images, items_of, note_left_alone
from labeler.deleting.bin_images import bin_of, delete_images, start_restoring
from labeler.deleting.job_kinds import DELETE, UNDO
from labeler.deleting.take_back import Since, take_back
from labeler.errors import Conflict
from labeler.events.record_events import record_event
from labeler.exchange.models import Waiting
from labeler.jobs.control import start_job
from labeler.jobs.kinds import Store, kind_of
from labeler.jobs.models import UNFINISHED, Item, Job
from labeler.jobs.progress import is_unfinished

UNDONE_AT_ONCE = 50


def can_undo(job: Job) -> bool:
    """Whether anything that it did still stands. It may be running."""
    if job.kind == DELETE.name:
        return bin_of(job.project, job=job.pk).exists()
    if kind_of(job).undo_function:
        is_new = "undoes" not in job.settings and not undoings_of(job).exists()
        return is_new and job.items.filter(state=Item.State.DONE).exists()
    return kind_of(job).is_undoable and any(rows.exists() for rows in (*_touched(job), _waiting(job)))


def undoings_of(job: Job) -> QuerySet[Job]:
    return job.project.jobs.filter(kind__in=[UNDO.name, job.kind], settings__undoes=job.pk).order_by("-pk")


@transaction.atomic
def start_undoing(job: Job, user: User | None) -> Job:
    """Starts undoing a job, or returns the undoing that is under way. Later, it tries what was left alone."""
    lock_project(job.project_id)
    if running := undoings_of(job).filter(items__state__in=UNFINISHED).first():
        return running
    if is_unfinished(job.pk):
        raise Conflict("The job has not ended. Cancel it, or wait for it, and then undo it.")
    if not can_undo(job):
        raise Refused("This job has nothing that can be undone.")
    if job.kind == DELETE.name:
        return start_restoring(job.project, bin_of(job.project, job=job.pk), user)
    if own_way := kind_of(job).undo_function:
        undoing: Job = import_string(own_way)(job, user)
        return undoing
    _waiting(job).delete()
    ids = sorted({pk for rows in _touched(job) for pk in rows.iterator()})
    return start_job(job.project, UNDO, f"Undo “{job.title}”", items_of(ids, UNDONE_AT_ONCE), user, undoes=job.pk)


def undo_item(item: Item) -> Store:
    return lambda: _undo(item.job, item.job.settings["undoes"], item.payload["ids"])


def _undo(undoing: Job, job: int, image_ids: Sequence[int]) -> str:
    locked = Image.with_deleted.filter(pk__in=image_ids).select_for_update(no_key=True).order_by("pk")
    images = [image for image in locked if not image.is_erased]
    since = Since(job, images, undoing.user)
    brought, changed, left = [], [], {}
    for image in images:
        if image.job_id == job and image.binned:
            continue
        if why := since.reason_to_keep(image):
            left[image.pk, image.name] = why
        elif image.job_id == job:
            brought.append(image.pk)  # with all its marks, so that restoring it brings them back
        else:
            take_back(job, image, since.annotations_to_undo(image))
            changed.append(image.pk)
    delete_images(undoing.project, brought, undoing.user, undoing)
    note_left_alone(undoing, left)
    if changed:
        record_event(undoing.project_id, "images.changed", undoing.user, images=changed, job=undoing.pk, undid=job)
    counts = {"moved to the bin": brought, "put back as before": changed, "left alone": left}
    return ", ".join(f"{count_images(len(ids))} {what}" for what, ids in counts.items() if ids) or "nothing to undo"


def _touched(job: Job) -> list[QuerySet[Any, int]]:
    """Lists of the ids of the images that the job brought, and of the others that it added to."""
    on_others = ~Q(image__job=job) & Q(job=job, image__is_erased=False)
    added = (model.objects.filter(on_others).values_list("image", flat=True) for model in (Annotation, Review, Verdict))
    return [Image.objects.filter(job=job).values_list("pk", flat=True), *added]


def _waiting(job: Job) -> QuerySet[Waiting]:
    return Waiting.objects.filter(project=job.project_id, item__job=job)
