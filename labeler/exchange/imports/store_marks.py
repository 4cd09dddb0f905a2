"""Stores a batch of a file's marks. Doing it again changes nothing."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from django.db import connection, transaction
from pydantic import TypeAdapter

from judging.errors import Refused
from judging.marks import Mark
from labeler.datasets.change_images import Change, NewMark, change_image, is_reviewed
from labeler.datasets.first_marks import FirstMarks, add_first_marks, lock_unmarked
from labeler.datasets.models import Annotation, Image, Kind, State, Who
from labeler.exchange.imports import await_images
from labeler.exchange.imports.assign_splits import store_splits
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.pair_images import Reference
from labeler.exchange.models import ImageFields
from labeler.jobs.models import Item
from labeler.review.record_reviews import accept_undecided
from labeler.statements import update_rows

ON_IMPORT = Who(Kind.RULE, "accepted on import")
MARKS = TypeAdapter(list[Mark])
MOST_ALONE = 50  # images in one transaction that are stored one by one. Each holds the locks for about 10 ms.
SQLITE_RETRY = 0.1  # seconds between a waiting writer's tries


class Ready(NamedTuple):
    """An entry with its image, and with marks that have been checked."""

    entry: Entry
    image: Image
    marks: list[Mark]
    source: str  # a hash of what is stored. It is empty if the entry only lists its image, and stores no annotation.

    @classmethod
    def of(cls, entry: Entry, image: Image, marks: Sequence[Mark] | None) -> Self:
        if marks is None:
            return cls(entry, image, [], "")
        content = MARKS.dump_json(list(marks), exclude_defaults=True)
        scene = entry.scene.model_dump_json() if entry.scene else ""
        return cls(entry, image, list(marks), hashlib.sha256(content + scene.encode()).hexdigest())


def refuse_entry(document: Document, entry: Entry, cause: Refused) -> None:
    document.refuse("" if entry.is_sidecar else Reference.parse(entry.names[0]).path, str(cause))


def store_together(batch: list[tuple["Storing", Ready]]) -> None:
    """Those of many files, in order. Images that get their first marks share one transaction."""
    first: list[tuple[Storing, Ready]] = []
    later: list[tuple[Storing, Ready]] = []
    with transaction.atomic():
        unmarked = lock_unmarked([ready.image.pk for storing, ready in batch if not storing.document.options.beside])
        free = set(unmarked)
        for storing, ready in batch:
            is_first = ready.source and ready.image.pk in free and not ready.entry.then
            (first if is_first else later).append((storing, ready))
            free.discard(ready.image.pk)
        _store_first(first, unmarked)
        _store_details(first)
    for storing, ready in later:
        storing.store([ready])


def _store_first(batch: list[tuple["Storing", Ready]], coco_ids: dict[int, int | None]) -> None:
    if not batch:
        return
    first, is_accepted, job = [], batch[0][0].document.options.accepted, batch[0][0].item.job_id
    for storing, (entry, image, marks, source) in batch:
        # Set with the state, since writing an image's row is slow.
        image.coco_id = entry.coco_id if coco_ids[image.pk] is None else coco_ids[image.pk]
        first.append(FirstMarks(image, marks, entry.scene, source, storing.document.name))
        storing.counts.update(images=1, marks=len(marks), accepted=is_accepted)
    add_first_marks(first, Who(Kind.IMPORT, batch[0][0].document.name), ON_IMPORT if is_accepted else None, job=job)


def _store_details(batch: list[tuple["Storing", Ready]]) -> None:
    """The images' own fields and splits, and the count of those with rule findings."""
    if inventories := {ready.image.pk: storing for storing, ready in batch if ready.entry.scene}:
        for pk in Image.objects.filter(pk__in=inventories).exclude(findings="").values_list("pk", flat=True):
            inventories[pk].counts["findings"] += 1
    if described := {ready.image.pk: dict(ready.entry.fields) for _, ready in batch if ready.entry.fields}:
        _store_fields(described)
    store_splits((storing.document, ready.entry, ready.image) for storing, ready in batch)


def _store_fields(described: dict[int, dict[str, Any]]) -> None:
    earlier = dict(ImageFields.objects.filter(image__in=described).values_list("image", "values"))
    rows = [ImageFields(image_id=pk, values=earlier.get(pk, {}) | values) for pk, values in described.items()]
    changed = [row for row in rows if row.values != earlier.get(row.image_id)]
    ImageFields.objects.bulk_create(changed, update_conflicts=True, update_fields=["values"], unique_fields=["image"])


def _parts(batch: list[Ready], *, is_beside: bool) -> Iterator[list[Ready]]:
    part: list[Ready] = []
    alone = 0
    for ready in batch:
        if alone == MOST_ALONE:
            yield part
            part, alone = [], 0
        part.append(ready)
        alone += bool(ready.image.annotation_id or ready.entry.then or is_beside)
    yield part


@dataclass
class Storing:
    """`origin` is the file's own item, and `item` the one that is running."""

    document: Document
    item: Item
    origin: Item
    counts: Counter[str]

    def count(self, batch: list[Ready]) -> None:
        """For a dry run: what `store` would say."""
        for ready in batch:
            if not ready.source:
                self.counts["listed"] += 1
            elif not self._stored_before(ready):
                self._note_what_becomes_of(ready)

    def store(self, batch: list[Ready]) -> None:
        for part in _parts(batch, is_beside=self.document.options.beside):
            started = time.monotonic()
            self._store_part(part)
            # SQLite keeps no line of writers, so without a pause the next part would take the lock again.
            if connection.vendor == "sqlite" and len(part) < len(batch) and time.monotonic() - started > SQLITE_RETRY:
                time.sleep(SQLITE_RETRY)

    @transaction.atomic
    def _store_part(self, batch: list[Ready]) -> None:
        is_beside = self.document.options.beside
        unmarked = {} if is_beside else lock_unmarked([ready.image.pk for ready in batch])
        _store_first([(self, ready) for ready in batch if ready.source and ready.image.pk in unmarked], unmarked)
        settled = unmarked.keys() | self._repeated([ready for ready in batch if ready.image.pk not in unmarked])
        for ready in batch:
            has_news = bool(ready.source) and ready.image.pk not in settled
            if has_news or ready.entry.then:
                self._store_alone(ready, with_marks=has_news)
        self.counts["listed"] += sum(not ready.source for ready in batch)
        given = [(entry.coco_id, image.pk) for entry, image, *_ in batch if image.coco_id is None]
        if coco_ids := [row for row in given if row[0] is not None]:
            update_rows(Image, ["coco_id"], coco_ids)
        _store_details([(self, ready) for ready in batch])
        if self.item != self.origin:
            await_images.end(self.origin, [ready.entry for ready in batch])

    def _repeated(self, batch: list[Ready]) -> set[int]:
        """The images whose last import was of these very marks. It makes importing a file again quick."""
        if not batch:
            return set()
        imported = Annotation.objects.filter(image__in=[ready.image.pk for ready in batch], author_kind=Kind.IMPORT)
        rows = imported.order_by("pk").values_list("image", "source", "aside", "image__state")
        latest = {image: rest for image, *rest in rows}
        repeated = set()
        for ready in batch:
            source, is_aside, state = latest.get(ready.image.pk, (None, False, ""))
            is_to_accept = self.document.options.accepted and state == State.UNREVIEWED
            if ready.source == source and not is_aside and not is_to_accept:
                repeated.add(ready.image.pk)
        self.counts["unchanged"] += len(repeated)
        return repeated

    def _store_alone(self, ready: Ready, *, with_marks: bool) -> None:
        try:
            with change_image(ready.image.pk, job=self.item.job_id) as change:
                if with_marks:
                    self._store_marks(change, ready._replace(image=change.image))
                if ready.entry.then:
                    ready.entry.then(change)
        except Refused as cause:
            refuse_entry(self.document, ready.entry, cause)

    def _store_marks(self, change: Change, ready: Ready) -> None:
        entry, _, marks, source = ready
        if (annotation := self._stored_before(ready)) is None:
            if self._note_what_becomes_of(ready):
                new = [NewMark(mark) for mark in marks]
                change.add_annotation(self._author, new, entry.scene, aside=True, source=source)
                return
            annotation = change.propose(marks, entry.scene, self._author, source, over=self._overruled)
        is_undecided = change.image.annotation_id == annotation.pk and change.image.state == State.UNREVIEWED
        if self.document.options.accepted and is_undecided:
            accept_undecided(change, ON_IMPORT)
            self.counts["accepted"] += 1

    def _stored_before(self, ready: Ready) -> Annotation | None:
        """It is known by its content, so another name or encoding does not make a file new."""
        image, is_beside = ready.image, self.document.options.beside
        if image.pk is None or (image.annotation_id is None and not is_beside):
            return None
        imported = image.annotations.filter(author_kind=Kind.IMPORT).order_by("-pk")
        latest = imported.filter(author=self.document.name).first(), imported.first()
        same = next((annotation for annotation in latest if annotation and annotation.source == ready.source), None)
        # Marks that gave way to another file's become current when their file is imported by itself.
        if (
            same
            and same.aside
            and not is_beside
            and not is_reviewed(image)
            and self.origin.job.items.all()[:2].count() == 1
        ):
            return None
        self.counts["unchanged"] += bool(same)
        return same

    def _note_what_becomes_of(self, ready: Ready) -> bool:
        """Returns whether they are stored aside, by choice or behind the marks of another file in this import."""
        current, notes = ready.image.annotation, self.document.notes
        self.counts.update(images=1, marks=len(ready.marks))
        if self.document.options.beside:
            notes["kept beside the labels, to compare"] = 1
            return True
        if current and is_reviewed(ready.image, self._overruled):
            notes["kept in the history only, since the image was already reviewed"] += 1
        elif current and ready.entry.gives_way and current.created > self.item.job.created:
            notes[f"kept in the history only, behind the marks from {current.author}"] += 1
            return True
        elif current:
            notes[f"the marks from {current.author} move to the history"] += 1
        return False

    @property
    def _author(self) -> Who:
        return Who(Kind.IMPORT, self.document.name)

    @property
    def _overruled(self) -> str:
        """Accepted marks replace those that an earlier import accepted."""
        return ON_IMPORT.name if self.document.options.accepted else ""
