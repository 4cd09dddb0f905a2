"""Takes a file's entries a batch at a time: finds their images, checks their marks, and has them stored."""

import functools
import hashlib
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from django.db import transaction

from judging.errors import Refused
from judging.marks import MAX_MARKS
from judging.masks import require_fitting_masks
from labeler.datasets.files import store_original
from labeler.datasets.images import clean_name
from labeler.datasets.labels import lock_project
from labeler.datasets.models import Image
from labeler.exchange.imports import await_images
from labeler.exchange.imports.add_images import Incoming, prepare_images
from labeler.exchange.imports.assign_splits import split_of_new_image
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.pair_images import Nearby, Reference, find_images, images_near, refused_among
from labeler.exchange.imports.store_marks import Ready, Storing, refuse_entry, store_together
from labeler.exchange.overlap import Overlap
from labeler.exchange.spool import Spool
from labeler.jobs.kinds import Skipped
from labeler.jobs.models import Item

BATCH = 500
SHOWN = 6
BATCH_BYTES = 32 * 2**20
MARK_BYTES = 6000  # of memory, for a polygon as it was read and as a mark


@dataclass
class Reading:
    """One pass over a file. `origin` is the file's own item, and `item` the one that is running."""

    document: Document
    item: Item
    origin: Item
    counts: Counter[str] = field(default_factory=Counter)
    first_waiting: str = ""
    awaited: str = ""  # what entries wait for, if not their images
    labels: Counter[str] = field(default_factory=Counter)
    shown: list[int] = field(default_factory=list)  # a few images that got marks, for the report to draw
    nearby: Nearby | None = None  # if the images that it may be about were fetched with other files'
    _seen: Spool = field(default_factory=Spool)

    @property
    def is_dry_run(self) -> bool:
        return bool(self.item.job.settings["dry_run"])

    @property
    def is_first(self) -> bool:
        """Later passes are for the entries that had to wait for their image."""
        return self.item == self.origin

    @property
    def storing(self) -> Storing:
        return Storing(self.document, self.item, self.origin, self.counts)

    def store(self, entries: Iterable[Entry]) -> None:
        if self.is_first:  # from an attempt that was cut short
            self.item.waiting.all().delete()
        storing = self.storing
        with Overlap() as overlap:
            for batch, is_full in _batches(entries):
                if not Item.objects.filter(pk=self.item.pk, lease=self.item.lease).exists():
                    raise Skipped("cancelled")
                ready = list(self.check(batch if self.is_first else await_images.among(self.origin, batch)))
                if self.is_dry_run:
                    storing.count(ready)
                else:
                    # A reader may look up what an earlier entry's `then` stored. Pictures are too large to read ahead.
                    meanwhile = is_full and not any(entry.then or entry.picture for entry in batch)
                    overlap.run(functools.partial(storing.store, ready), meanwhile=meanwhile)

    def check(self, batch: list[Entry]) -> Iterator[Ready]:
        for entry, found in self._pair(batch):
            try:
                if isinstance(found, Refused):
                    raise found
                image = found or self._add_picture(entry)
                if image.name in self._seen and not entry.may_repeat:
                    raise Refused(f"an earlier entry is about {image.name} too")
                self._seen.add(image.name)
                marks = entry.marks(image)
                if len(marks or ()) > MAX_MARKS:
                    raise Refused(f"an image takes at most {MAX_MARKS:,} marks")
                require_fitting_masks(marks or (), image.size)
                self.labels.update([mark.label or "" for mark in marks or ()])
                if marks and image.pk and len(self.shown) < SHOWN:
                    self.shown.append(image.pk)
                yield Ready.of(entry, image, marks)
            except await_images.NotYet as reason:
                self.awaited = str(reason)
                self._wait([entry])
            except Refused as cause:
                refuse_entry(self.document, entry, cause)

    def _pair(self, batch: list[Entry]) -> list[tuple[Entry, Image | Refused | None]]:
        """Leaves out the entries that have to wait for their image."""
        job = self.item.job
        pairs = list(zip(batch, find_images(self.document, batch, job, self.nearby), strict=True))
        if missing := [entry for entry, found in pairs if not (found or entry.picture)]:
            pairs = [(entry, found) for entry, found in pairs if found or entry.picture]
            with transaction.atomic():
                lock_project(job.project_id)  # as adding an image does, so that none slips in unnoticed
                again = list(zip(missing, find_images(self.document, missing, job), strict=True))
                self._wait([entry for entry, found in again if not found])
            pairs += [(entry, found) for entry, found in again if found]
        names = [found.name for _, found in pairs if isinstance(found, Image)]
        refused = (
            self.nearby.refused if self.nearby else refused_among(self.origin.job, names) if self.is_first else set()
        )
        return [
            (entry, Refused(f"its image was refused, and the {found.name} in the project is a different one"))
            if isinstance(found, Image) and found.name in refused
            else (entry, found)
            for entry, found in pairs
        ]

    def _wait(self, entries: list[Entry]) -> None:
        self.counts["waiting"] += len(entries)
        if entries and not self.first_waiting:
            self.first_waiting = Reference.parse(entries[0].names[0]).path
        if self.is_first and not self.is_dry_run:
            await_images.keep(self.origin, entries)

    def _add_picture(self, entry: Entry) -> Image:
        assert entry.picture is not None
        reference = Reference.parse(entry.names[0])
        is_outside = reference.is_foreign or ".." in reference.path.split("/")
        name = clean_name(self.document.folder + (reference.path.rpartition("/")[2] if is_outside else reference.path))
        content = functools.partial(io.BytesIO, entry.picture)
        sha256 = hashlib.sha256(entry.picture).hexdigest() if self.is_dry_run else store_original(content())
        add = prepare_images(self.item.job, [Incoming(name, sha256, content, split_of_new_image(self.document, name))])
        with transaction.atomic():
            [added] = add()
        if isinstance(added, Refused):
            raise added
        self.counts["pictures"] += 1
        return added.image


def store_sidecars(files: list[tuple[Reading, list[Entry]]]) -> None:
    """Files about one image each. They share their queries, unless they are read again or only tried."""
    if len(files) < 2 or files[0][0].is_dry_run:
        for reading, entries in files:
            reading.store(entries)
        return
    nearby = images_near(files[0][0].item.job, [entry for _, entries in files for entry in entries])
    checked = []
    for reading, entries in files:
        reading.nearby = nearby
        checked += [(reading.storing, ready) for ready in reading.check(entries)]
    store_together(checked)


def _batches(entries: Iterable[Entry]) -> Iterator[tuple[list[Entry], bool]]:
    """Each with whether it is full, and so may not be the last."""
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.picture or b"") + entry.objects * MARK_BYTES
        if len(batch) == BATCH or size > BATCH_BYTES:
            yield batch, True
            batch, size = [], 0
    if batch:
        yield batch, False
