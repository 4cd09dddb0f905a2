"""Erasing images for good. An item first empties the rows, and then removes the files, so no row names a lost file."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.utils.module_loading import autodiscover_modules

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.datasets.erasers import ERASERS, Erasing
from labeler.datasets.models import Image
from labeler.deleting.batches import count_images, items_of
from labeler.deleting.bin_images import delete_images
from labeler.deleting.compact_database import compact_database
from labeler.deleting.empty_rows import empty_rows
from labeler.deleting.job_kinds import ERASE
from labeler.deleting.remove_files import Doomed, remove_files
from labeler.events.record_events import record_event
from labeler.jobs.control import start_job
from labeler.jobs.kinds import NextStep, Store
from labeler.jobs.models import Item, Job
from labeler.jobs.progress import is_unfinished
from labeler.pipelines.models import Take
from labeler.projects.models import Project

ERASED_AT_ONCE = 200
OUT_OF_REACH = (
    "backups, and older versions of files that a bucket keeps",
    "exports and archives that were downloaded, written to a folder or sent to a bucket",
    "files that were registered in place, which stay where they lie",
    "models that have already learned from them, and what a hosted model's service keeps",
)


@dataclass(frozen=True)
class Consequences:
    images: int
    takes: int  # other images, which go with them
    copies: int  # other images of the project with the same bytes, which keep those
    copy: str  # the name of one
    models: list[int]  # the numbers of those that learned from any of them


def consequences_of(project: Project, images: QuerySet[Image]) -> Consequences:
    others = Image.with_deleted.filter(project=project, is_erased=False).exclude(pk__in=images.values("pk"))
    takes = others.filter(pk__in=Take.with_deleted.filter(image__in=images.values("pk")).values("picture"))
    copies = others.filter(sha256__in=images.values("sha256"))
    copy = copies.values_list("name", flat=True).first() or ""
    taught = project.learned_models.filter(images__in=images.values("pk")).values_list("number", flat=True)
    return Consequences(images.count(), takes.count(), copies.count(), copy, sorted(set(taught)))


def start_erasing(project: Project, images: QuerySet[Image], user: User | None) -> Job:
    """Starts erasing images that are in the bin. Any that is restored before its turn is spared."""
    if not (ids := in_stored_order(images)):
        raise Refused("No image in the bin matches.")
    return start_job(project, ERASE, f"Erase {count_images(len(ids))}", items_of(ids, ERASED_AT_ONCE), user)


def in_stored_order(images: QuerySet[Image]) -> list[int]:
    """Their ids by hash, so that each batch has to list only a few of the storage's folders."""
    return list(images.order_by("sha256", "pk").values_list("pk", flat=True))


def erase_item(item: Item) -> Store:
    if "doomed" in item.payload:
        return finish_erasing(item)
    return lambda: begin_erasing(item, item.payload["ids"])


def begin_erasing(item: Item, image_ids: Sequence[int]) -> NextStep:
    """Empties the rows of images and their takes, in the item's transaction. Its next step removes the files."""
    job, project = item.job, item.job.project
    chosen = [image.pk for image in _locked(image_ids) if image.binned]
    takes = set(Take.with_deleted.filter(image__in=chosen).values_list("picture", flat=True)) - set(chosen)
    delete_images(project, sorted(takes), job.user, job)
    images = _locked([*chosen, *takes])
    ids, hashes = [image.pk for image in images], {image.sha256 for image in images}
    others = Image.with_deleted.filter(sha256__in=hashes).exclude(pk__in=ids)
    shared = set(others.values_list("sha256", flat=True))
    erasing = Erasing(project, images, hashes - shared)
    if images:
        run_erasers(erasing)
        empty_rows(images)
        record_event(project.pk, "images.erased", job.user, images=ids, job=job.pk)
    told = f"{count_images(len(images))} erased"
    if among_them := len(takes & set(ids)):
        told += f", {among_them:,} of them as takes of the others"
    if kept := sum(image.sha256 in shared for image in images):
        told += f"; the picture of {kept:,} stays, since another image has the same bytes"
    # Shared pictures are asked about again, in case their other images are being erased at this moment.
    doomed = Doomed(pictures=sorted(hashes), originals=sorted(erasing.originals), names=sorted(erasing.files))
    return NextStep("removing files", item.lane, {"doomed": doomed.model_dump(), "told": told})


def finish_erasing(item: Item) -> Store:
    remove_files(Doomed.model_validate(item.payload["doomed"]))

    def compact_if_last() -> None:
        if not is_unfinished(item.job_id):
            compact_database()

    def store() -> str:
        Item.objects.filter(pk=item.pk).update(payload={})
        transaction.on_commit(compact_if_last, robust=True)
        return str(item.payload["told"])

    return store


def run_erasers(erasing: Erasing) -> None:
    autodiscover_modules("erasers")
    for erase in ERASERS:
        erase(erasing)


def _locked(image_ids: Sequence[int]) -> list[Image]:
    found = Image.with_deleted.filter(pk__in=image_ids).select_for_update(no_key=True).order_by("pk")
    return [image for image in found if not image.is_erased]
