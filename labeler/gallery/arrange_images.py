"""Sets many images' splits or tags, as a job that can be undone."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet, TextChoices
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.clips.models import Frame
from labeler.datasets.filters import NO_SPLIT
from labeler.datasets.labels import lock_project
from labeler.datasets.models import Image, Split
from labeler.datasets.models.images import ImageTag
from labeler.errors import Conflict
from labeler.events.record_events import record_event
from labeler.exchange.exports.deal_splits import splits_of
from labeler.exchange.options import ExportOptions, shares_in
from labeler.gallery.job_kinds import ARRANGE
from labeler.jobs.control import start_job
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import UNFINISHED, Item, Job
from labeler.pipelines.models import Take
from labeler.projects.models import Project

BATCH = 1000  # images in an item
MAX_TAG = 80


class Arrangement(TextChoices):
    SET_SPLIT = "set-split", "Put in a split"
    DEAL_SPLITS = "deal-splits", "Deal to train, val and test"
    ADD_TAG = "add-tag", "Add a tag"
    REMOVE_TAG = "remove-tag", "Remove a tag"


def start_arranging(project: Project, user: User, images: QuerySet[Image], action: Arrangement, value: str) -> Job:
    """Starts the job. `value` is a split, shares such as 80/10/10, or a tag."""
    value = unicodedata.normalize("NFC", value).strip()
    if action == Arrangement.SET_SPLIT:
        if value not in (*Split.values, NO_SPLIT):
            raise Refused(f"A split is one of {', '.join(Split.values)} and {NO_SPLIT}.")
        title = "Take images out of their split" if value == NO_SPLIT else f"Put images in {value}"
        images = _with_companions(project, images)
    elif action == Arrangement.DEAL_SPLITS:
        if not _dealing(value).split:
            raise Refused("Give the shares of train, val and test, such as 80/10/10.")
        title, images = f"Deal images {value}", images.filter(split="")
        if not images.exists():
            raise Refused("They all have a split, and dealing moves none. To deal again, first put them in no split.")
    else:
        if not 0 < len(value) <= MAX_TAG or any(unicodedata.category(one) in ("Cc", "Cs") for one in value):
            raise Refused(f"Give a tag of 1 to {MAX_TAG} characters.")
        title = f"{'Tag images' if action == Arrangement.ADD_TAG else 'Remove the tag'} “{value}”"
    return start_job(project, ARRANGE, title, _items(images), user, action=action, value=value)


def _dealing(shares: str) -> ExportOptions:
    return ExportOptions.read(format="", split=shares_in(shares))


def _with_companions(project: Project, images: QuerySet[Image]) -> QuerySet[Image]:
    """Adds the other frames of their clips and the other takes of their pictures, which would leak across splits.

    Those in the bin come along, since they may be restored.
    """
    firsts = Take.with_deleted.filter(Q(picture__in=images) | Q(image__in=images)).values("image")
    clips = Frame.with_deleted.filter(Q(image__in=images) | Q(image__in=firsts)).values("clip__name")
    frames = Frame.with_deleted.filter(clip__project=project, clip__name__in=clips).values("image")
    if not (frames.exists() or firsts.exists()):
        return images
    takes = Take.with_deleted.filter(Q(image__in=firsts) | Q(image__in=frames)).values("picture")
    chosen = Q(pk__in=images) | Q(pk__in=frames) | Q(pk__in=firsts) | Q(pk__in=takes)
    return Image.with_deleted.filter(chosen, project=project)


def _items(images: QuerySet[Image]) -> Iterator[Item]:
    ids = list(images.order_by("name").values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        batch = ids[start : start + BATCH]
        yield Item(name=f"Images {start + 1:,} to {start + len(batch):,}", payload={"images": batch})


def arrange_item(item: Item) -> Store:
    def store() -> str:
        job, changes = item.job, item.payload.get("changes")
        ids = item.payload["images"] if changes is None else [pk for pk, _, _ in changes]
        rows = Image.with_deleted.filter(project=job.project, pk__in=ids, is_erased=False)
        images = list(rows.select_for_update(no_key=True).order_by("pk"))
        is_of_splits = job.settings["action"] in (Arrangement.SET_SPLIT, Arrangement.DEAL_SPLITS)
        now = {image.pk: image.split for image in images} if is_of_splits else _tagged(images, job.settings["value"])
        if changes is None:
            changes = [(pk, now[pk], new) for pk, new in _wanted(images, **job.settings).items()]
        # An undoing spares what someone has changed since.
        done = [(pk, old, new) for pk, old, new in changes if now.get(pk) == old != new]
        if not done:
            raise Skipped("there was nothing to change")
        by_value = defaultdict(list)
        for pk, _, new in done:
            by_value[new].append(pk)
        for new, own in by_value.items():
            _set_split(own, new) if is_of_splits else _set_tag(own, job.settings["value"], new)
        Item.objects.filter(pk=item.pk).update(payload=item.payload | {"done": done})
        record_event(job.project_id, "images.arranged", job.user, images=[pk for pk, _, _ in done], job=job.pk)
        return f"{len(done):,} image{pluralize(len(done))} changed"

    return store


def _tagged(images: list[Image], tag: str) -> dict[int, Any]:
    have = set(ImageTag.objects.filter(image__in=images, name=tag).values_list("image", flat=True))
    return {image.pk: image.pk in have for image in images}


def _wanted(images: list[Image], action: str, value: str) -> dict[int, Any]:
    if action == Arrangement.DEAL_SPLITS:
        return splits_of(images, _dealing(value))
    new = ("" if value == NO_SPLIT else value) if action == Arrangement.SET_SPLIT else action == Arrangement.ADD_TAG
    return {image.pk: new for image in images}


def _set_split(ids: list[int], split: str) -> None:
    Image.with_deleted.filter(pk__in=ids).update(split=split)


def _set_tag(ids: list[int], tag: str, is_wanted: bool) -> None:
    if is_wanted:
        ImageTag.objects.bulk_create(ImageTag(image_id=pk, name=tag) for pk in ids)
    else:
        ImageTag.objects.filter(image__in=ids, name=tag).delete()


@transaction.atomic
def undo_arranging(job: Job, user: User) -> Job:
    """Gives its images back their splits or tags, but not those that have been changed again."""
    lock_project(job.project_id)
    if earlier := job.project.jobs.filter(kind=ARRANGE.name, settings__undoes=job.pk).first():
        return earlier
    if job.items.filter(state__in=UNFINISHED).exists():
        raise Conflict("Wait for the job to end, or cancel it.")
    items = [
        Item(name=item.name, payload={"changes": [(pk, new, old) for pk, old, new in item.payload["done"]]})
        for item in job.items.filter(payload__has_key="done").order_by("pk")
    ]
    if not items:
        raise Refused("It changed nothing that can be taken back.")
    return start_job(job.project, ARRANGE, f"Undo: {job.title}", items, user, **job.settings | {"undoes": job.pk})
