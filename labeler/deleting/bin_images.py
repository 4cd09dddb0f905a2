"""Moving images to the bin, and back. Nothing of theirs is removed, so a restored image is as it was."""

import time
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

from django.db import transaction
from django.db.models import QuerySet

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.certificates.audits import skip_deleted
from labeler.clips.import_clips import adopt_frame
from labeler.datasets.label_counts import untally_marks
from labeler.datasets.labels import lock_project
from labeler.datasets.models import Image, Mark
from labeler.datasets.state import refresh_state
from labeler.datasets.tallies import tally
from labeler.deleting.batches import count_images, items_of, note_left_alone
from labeler.deleting.job_kinds import DELETE, RESTORE
from labeler.events.record_events import record_event
from labeler.jobs.control import OF_DELETED, start_job
from labeler.jobs.kinds import JobKind, Store, kinds_where
from labeler.jobs.models import UNFINISHED, Item, Job
from labeler.projects.models import Project
from labeler.review.gold.keys import stop_mixing_without_gold
from labeler.review.leases import release_leases
from labeler.review.models import Lease

DELETED_AT_ONCE, RESTORED_AT_ONCE = 500, 50  # either holds its locks for a few tenths of a second
NAME_IS_TAKEN = "another image has its name now; delete that one first"


def bin_of(project: Project, name: str = "", job: int | None = None) -> QuerySet[Image]:
    """The project's deleted images: all, or those whose name contains `name` and that `job` deleted."""
    images = Image.with_deleted.filter(project=project, binned__gt=0, is_erased=False)
    images = images.filter(name__icontains=unicodedata.normalize("NFC", name)) if name else images
    return images.filter(bin_job=job) if job else images


def start_deleting(project: Project, images: QuerySet[Image], user: User | None) -> Job:
    return _start(project, DELETE, "Delete", images, user, DELETED_AT_ONCE, delete_item)


def start_restoring(project: Project, images: QuerySet[Image], user: User | None) -> Job:
    return _start(project, RESTORE, "Restore", images, user, RESTORED_AT_ONCE, restore_item)


@transaction.atomic
def _start(
    project: Project,
    kind: JobKind,
    verb: str,
    images: QuerySet[Image],
    user: User | None,
    size: int,
    run: Callable[[Item], Store],
) -> Job:
    """Starts the job. A single batch is done at once, so that the next page already shows it."""
    # The newest first, since of two deleted images with one name, that is the one to get it back.
    if not (ids := list(images.order_by("-pk").values_list("pk", flat=True))):
        raise Refused("No image matches.")
    items = list(items_of(ids, size))
    if len(items) == 1:
        items[0].state = Item.State.DONE
    job = start_job(project, kind, f"{verb} {count_images(len(ids))}", items, user)
    if len(items) == 1:
        job.items.filter(pk=items[0].pk).update(outcome=run(items[0])())
    return job


def delete_item(item: Item) -> Store:
    job = item.job
    return lambda: f"{count_images(delete_images(job.project, item.payload['ids'], job.user, job))} moved to the bin"


def restore_item(item: Item) -> Store:
    job = item.job
    return lambda: f"{count_images(restore_images(job.project, item.payload['ids'], job.user, job))} restored"


@transaction.atomic
def delete_images(project: Project, image_ids: Sequence[int], user: User | None, job: Job | None = None) -> int:
    """Moves images to the bin, and returns how many. A test holds its state to what `refresh_state` derives."""
    # By id alone, or SQLite would go through the project's images by an index of theirs.
    locked = Image.objects.filter(pk__in=image_ids).select_for_update(no_key=True).order_by("pk")
    states = {pk: state for pk, own, state in locked.values_list("pk", "project", "state") if own == project.pk}
    if not (ids := list(states)):
        return 0
    untally_marks(project.pk, Mark.objects.filter(image__in=ids))
    now = time.time_ns() // 1000
    Image.objects.filter(pk__in=ids).update(binned=now, bin_job=job, state="", is_open=False, mark_count=0)
    Mark.objects.filter(image__in=ids, is_current=True).update(is_current=False)
    for state, count in Counter(states.values()).items():
        tally(project.pk, state, "", count)
    release_leases(Lease.objects.filter(image__in=ids))
    _skip_items(ids)
    skip_deleted(project)
    stop_mixing_without_gold(project)
    record_event(project.pk, "images.deleted", user, images=ids, job=job and job.pk)
    return len(ids)


def _skip_items(image_ids: list[int]) -> None:
    """Skips the images' unfinished items, so that no model is paid to look at them."""
    items = Item.objects.filter(image__in=image_ids).values_list("pk", "state", "job__kind")
    needed = kinds_where(lambda kind: kind.takes_deleted)
    unfinished = [pk for pk, state, kind in items if state in UNFINISHED and kind not in needed]
    Item.objects.filter(pk__in=unfinished, state__in=UNFINISHED).update(**OF_DELETED)


@transaction.atomic
def restore_images(project: Project, image_ids: Sequence[int], user: User | None, job: Job | None = None) -> int:
    """Brings images back, and returns how many. One whose name was taken stays, and `job` says so."""
    locked = Image.with_deleted.filter(pk__in=image_ids).select_for_update(no_key=True).order_by("pk")
    images = [image for image in locked if image.project_id == project.pk and image.binned and not image.is_erased]
    lock_project(project.pk)  # as adding an image does
    taken = set(project.images.filter(name__in=[image.name for image in images]).values_list("name", flat=True))
    restored, left = [], {}
    for image in reversed(images):
        if image.name in taken:
            left[image.pk, image.name] = NAME_IS_TAKEN
            continue
        taken.add(image.name)
        image.binned, image.bin_job = 0, None
        image.save(update_fields=["binned", "bin_job"])
        refresh_state(image)
        adopt_frame(image)
        restored.append(image.pk)
    if job:
        note_left_alone(job, left)
    if restored:
        record_event(project.pk, "images.restored", user, images=restored, job=job and job.pk)
    return len(restored)
