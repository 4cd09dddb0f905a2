"""Makes a version: notes all that an export would read at one moment, while people go on working."""

import marshal
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import IO, Any

from django.db import transaction
from django.utils import timezone

from judging.errors import Refused
from labeler.datasets.images import in_name_order
from labeler.datasets.models import Image, Mark, State
from labeler.events.record_events import record_event
from labeler.exchange.exports.snapshot import snapshot
from labeler.exchange.exports.sources import Today, open_verdicts
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item
from labeler.statements import insert_rows
from labeler.versions.make_versions import AUDITORS, describe_version
from labeler.versions.models import Version, VersionImage
from labeler.versions.read_versions import LETTERS, freeze_labels, lock_unerased

BATCH = 500
Row = dict[str, Any]


def freeze_item(item: Item) -> Store:
    """The rows wait in a file, since the reading takes one long transaction and the writing many short ones."""
    if (version := Version.objects.filter(job=item.job).select_related("project").first()) is None:
        raise Refused("This version was deleted, or made again by another job.")
    with tempfile.TemporaryFile() as file:
        with snapshot():
            today = Today(version.project, version.filters)
            _describe(version, today)
            for images in in_name_order(today.images, BATCH):
                marshal.dump(list(_rows(today, images)), file)
        version.images.all().delete()  # those of an attempt that did not finish
        done = 0
        for rows in _read_back(file):
            done += len(rows)
            _store(item, version, rows, f"{done:,} of {version.counts.total_images:,} images")

    def finish() -> str:
        version.save(force_update=True)
        images = version.counts.total_images
        record_event(
            version.project_id, "version.made", version.user, version=version.pk, name=version.name, images=images
        )
        return describe_version(version)

    return finish


def _describe(version: Version, today: Today) -> None:
    version.made = timezone.now()
    version.project_names = {"name": today.project.name, "slug": today.project.slug}
    freeze_labels(version)
    version.keypoints = list(today.keypoints())
    version.groups = asdict(today.counts())
    version.certificates = today.certificates()
    version.audit = next(filter(None, (audit(version) for audit in AUDITORS)), None)


def _rows(today: Today, images: list[Image]) -> Iterator[Row]:
    marks: dict[int, list[Any]] = defaultdict(list)
    verdicts: dict[int, list[Any]] = defaultdict(list)
    current = Mark.objects.filter(image__in=images, is_current=True).order_by("position", "pk")
    for image_id, *mark in current.values_list("image", "pk", "decision", "judge_score"):
        marks[image_id].append(mark)
    for image_id, *verdict in open_verdicts(images).order_by("pk").values_list("image", "pk", "is_revoked"):
        verdicts[image_id].append(verdict)
    places, fields, coco_ids = today.places(images), today.fields(images), today.coco_ids(images)
    asked = set(today.questions(images).values_list("image", flat=True))
    for image in images:
        scores = [score for _, _, score in marks[image.pk]]
        yield {
            "image_id": image.pk,
            "name": image.name,
            "state": image.state,
            "is_rejected": image.state in (State.COLLECTING, State.DISPUTED) and today.stands_rejected(image),
            "has_question": image.pk in asked,
            **places[image.pk]._asdict(),
            "coco_id": coco_ids[image.pk],
            "fields": fields.get(image.pk),
            "annotation": image.annotation_id,
            "marks": [pk for pk, _, _ in marks[image.pk]],
            "decisions": "".join([LETTERS[decision] for _, decision, _ in marks[image.pk]]),
            "judge_scores": scores if any(score is not None for score in scores) else None,
            "verdicts": [pk for pk, _ in verdicts[image.pk]],
            "revoked": [pk for pk, is_revoked in verdicts[image.pk] if is_revoked] or None,
        }


def _read_back(file: IO[bytes]) -> Iterator[list[Row]]:
    file.seek(0)
    with suppress(EOFError):
        while True:
            yield marshal.load(file)


@transaction.atomic
def _store(item: Item, version: Version, rows: list[Row], progress: str) -> None:
    if not Item.objects.filter(pk=item.pk, lease=item.lease).update(outcome=progress):
        raise Skipped("it was cancelled")
    left = lock_unerased(row["image_id"] for row in rows)
    kept = [(version.pk, *row.values()) for row in rows if row["image_id"] in left]
    insert_rows(VersionImage, ("version_id", *rows[0]), kept)
