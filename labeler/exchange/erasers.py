"""An erased image's traces in imports and exports: the files that brought it or its marks, and zips that hold it."""

from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from labeler.datasets.erasers import Erasing, eraser
from labeler.datasets.models import Annotation, Image, Kind
from labeler.exchange.exports.write_exports import archive_name
from labeler.exchange.imports.stages import Stage
from labeler.exchange.job_kinds import EXPORT
from labeler.exchange.models import Staged, Waiting
from labeler.jobs.kinds import Later
from labeler.jobs.models import UNFINISHED, Item, Job
from labeler.jobs.progress import forget_counts

REMOVED = "Its zip was removed, since it may have held an image that has been erased. Retry to make it again."
OF_THE_FILE = ("sha256", "path", "stamp")  # in an item's payload


@eraser
def erase_exports(erasing: Erasing) -> None:
    items = Item.objects.filter(job__project=erasing.project, job__kind=EXPORT.name).select_related("job")
    if items.filter(state=Item.State.RUNNING).exists():
        raise Later("waiting for an export that may hold it", 2, is_setback=False)
    for item in items.exclude(outcome=REMOVED):
        if erasing.is_whole_project or _may_hold(item.job, erasing.images):
            erasing.files.add(archive_name(item.job))
            if items.filter(pk=item.pk, state=Item.State.DONE).update(state=Item.State.CANCELLED, outcome=REMOVED):
                forget_counts(item.job)


def _may_hold(export: Job, images: list[Image]) -> bool:
    """It goes by time, since a zip may be large and far away. Archives and versions hold images that are in the bin."""
    if not default_storage.exists(name := archive_name(export)):
        return False
    ended = max(export.created, default_storage.get_modified_time(name))
    holds_deleted = export.settings["format"] == "archive" or export.settings.get("from_version")
    return any(
        image.created <= ended and (holds_deleted or export.created <= (image.deleted or ended)) for image in images
    )


@eraser
def erase_imported_files(erasing: Erasing) -> None:
    """A label file can hold the picture itself. It is kept only so that it can be read again with other options."""
    items = Item.objects.filter(job__project=erasing.project).exclude(state__in=UNFINISHED)
    # An uploaded archive is still there if its import was stopped before it was unpacked.
    stopped = items.filter(state__in=[Item.State.FAILED, Item.State.CANCELLED], stage=Stage.ARCHIVE)
    for item in stopped.filter(payload__has_key="upload"):
        erasing.files.add(item.payload["upload"])
        item.payload = {"refused": "the upload was removed when images were erased; upload it again"}
        item.save(update_fields=["payload"])
    stored = items.annotate(file=Cast(KT("payload__sha256"), TextField()))
    if erasing.is_whole_project:
        erasing.originals.update(filter(None, stored.values_list("file", flat=True)))
        items.filter(payload__has_key="sha256").update(payload={})
        return
    names, hashes = {image.name for image in erasing.images}, {image.sha256 for image in erasing.images}
    label_files = _label_files(erasing.images) - hashes
    erasing.originals.update(label_files)
    Staged.objects.filter(job__project=erasing.project, name__in=names).delete()
    is_awaited = Exists(Waiting.objects.filter(item=OuterRef("pk")))
    theirs = Q(file__in=erasing.hashes | label_files) | Q(file__in=hashes, name__in=names)
    _forget_files(stored.filter(theirs, ~is_awaited), {image.stem for image in erasing.images})


def _label_files(images: list[Image]) -> set[str]:
    """The hashes of the files that gave them marks, or that had them inside."""
    annotations = Annotation.with_undone.filter(image__in=images, author_kind=Kind.IMPORT).exclude(job=None)
    named = {*annotations.values_list("job", "author"), *((image.job_id, image.name) for image in images)}
    found = Item.objects.filter(job__in={job for job, _ in named}, name__in={name for _, name in named})
    items = {(item.job_id, item.name): item for item in found if (item.job_id, item.name) in named}
    resumed = [item.payload["resumes"] for item in items.values() if "resumes" in item.payload]
    with_no_file = {image.job_id for image in images if (image.job_id, image.name) not in items}
    holders = Item.objects.filter(Q(pk__in=resumed) | Q(job__in=with_no_file, payload__result__has_key="pictures"))
    return {item.payload["sha256"] for item in (*items.values(), *holders) if item.payload.get("sha256")}


def _forget_files(items: QuerySet[Item], stems: set[str]) -> None:
    """The import's report keeps its counts. A file that is named after an image loses its name."""
    changed = list(items)
    for item in changed:
        item.payload = {key: value for key, value in item.payload.items() if key not in OF_THE_FILE}
        item.payload["refused"] = "the file was removed when an image was erased"
        parts = item.name.rpartition("/")[2].casefold().split(".")
        if any(".".join(parts[:end]) in stems for end in range(1, len(parts) + 1)):
            item.name = "an erased file"
    Item.objects.bulk_update(changed, ["name", "payload"], batch_size=100)
