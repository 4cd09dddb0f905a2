"""Stores what a file holds. It goes a batch at a time, and doing any of it again changes nothing."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from django.db import transaction
from django.template.defaultfilters import pluralize
from pydantic import TypeAdapter

from judging.errors import Refused
from judging.marks import MAX_MARKS, Mark
from judging.masks import require_fitting_masks
from labeler.datasets.annotations import NewMark, is_reviewed, propose_marks, write_annotation
from labeler.datasets.files import store_original
from labeler.datasets.first_marks import FirstMarks, add_first_marks, lock_unmarked
from labeler.datasets.images import clean_name
from labeler.datasets.labels import lock_project
from labeler.datasets.models import Annotation, Image, Kind, State, Who
from labeler.datasets.plain_sql import update_rows
from labeler.datasets.state import lock_image
from labeler.exchange import waiting
from labeler.exchange.adding import prepare_image
from labeler.exchange.documents import Document
from labeler.exchange.entries import Entry
from labeler.exchange.pairing import Reference, find_images
from labeler.exchange.spool import Spool
from labeler.exchange.stages import Stage
from labeler.jobs.kinds import Skipped
from labeler.jobs.models import Item
from labeler.review.recording import accept_undecided

ON_IMPORT = Who(Kind.RULE, "accepted on import")
MARKS = TypeAdapter(list[Mark])
BATCH = 250
BATCH_BYTES = 32 * 2**20


@dataclass
class Reading:
    """One pass over a file. `origin` is the file's own item, and `item` the one that is running."""

    document: Document
    item: Item
    origin: Item
    counts: Counter[str] = field(default_factory=Counter)
    first_waiting: str = ""
    _seen: Spool = field(default_factory=Spool)

    @property
    def is_dry_run(self) -> bool:
        return bool(self.item.job.settings["dry_run"])

    def store(self, entries: Iterable[Entry]) -> None:
        if self.item == self.origin:  # from an attempt that was cut short
            self.item.waiting.all().delete()
        for batch in _batches(entries):
            if not Item.objects.filter(pk=self.item.pk, lease=self.item.lease).exists():
                raise Skipped("cancelled")
            self._store_batch(batch if self.item == self.origin else waiting.among(self.origin, batch))

    def _store_batch(self, batch: list[Entry]) -> None:
        ready = []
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
                ready.append((entry, image, None if marks is None else list(marks)))
            except Refused as cause:
                self._refuse(entry, cause)
        if self.is_dry_run:
            for entry, image, marks in ready:
                self._count(entry, image, marks)
            return
        with transaction.atomic():
            unmarked = lock_unmarked([image.pk for _, image, _ in ready])
            first = [(e, image, marks) for e, image, marks in ready if image.pk in unmarked and marks is not None]
            self._store_first(first)
            for entry, image, marks in ready:
                if entry.then or (marks is not None and image.pk not in unmarked):
                    self._store_rest(entry, image, None if image.pk in unmarked else marks)
            self.counts["listed"] += sum(marks is None for _, _, marks in ready)
            self._keep_coco_ids(ready)
            if self.item != self.origin:
                waiting.end(self.origin, [entry for entry, _, _ in ready])

    def _store_first(self, ready: list[tuple[Entry, Image, list[Mark]]]) -> None:
        batch = [FirstMarks(image, marks, entry.scene, _content_hash(entry, marks)) for entry, image, marks in ready]
        is_accepted = self.document.options.accepted
        add_first_marks(batch, Who(Kind.IMPORT, self.document.name), ON_IMPORT if is_accepted else None)
        self.counts.update(
            images=len(batch), marks=sum(len(one.marks) for one in batch), accepted=is_accepted * len(batch)
        )

    def _store_rest(self, entry: Entry, image: Image, marks: list[Mark] | None) -> None:
        try:
            with transaction.atomic():
                image = lock_image(image.pk)
                if marks is not None:
                    self._store_marks(entry, image, marks)
                if entry.then:
                    entry.then(image)
        except Refused as cause:
            self._refuse(entry, cause)

    def _count(self, entry: Entry, image: Image, marks: list[Mark] | None) -> None:
        if marks is None:
            self.counts["listed"] += 1
        else:
            self._store_marks(entry, image, marks)

    def _keep_coco_ids(self, ready: list[tuple[Entry, Image, list[Mark] | None]]) -> None:
        if ids := [(image.pk, e.coco_id) for e, image, _ in ready if e.coco_id is not None and image.coco_id is None]:
            update_rows(Image, ["coco_id"], ids)

    def _refuse(self, entry: Entry, cause: Refused) -> None:
        self.document.refuse("" if entry.is_sidecar else Reference.parse(entry.names[0]).path, str(cause))

    def _pair(self, batch: list[Entry]) -> list[tuple[Entry, Image | Refused | None]]:
        """Leaves out the entries that have to wait for their image."""
        job = self.item.job
        pairs = list(zip(batch, find_images(self.document, batch, job), strict=True))
        if missing := [entry for entry, found in pairs if not (found or entry.picture)]:
            pairs = [(entry, found) for entry, found in pairs if found or entry.picture]
            with transaction.atomic():
                lock_project(job.project_id)  # as adding an image does, so that none slips in unnoticed
                again = list(zip(missing, find_images(self.document, missing, job), strict=True))
                self._wait([entry for entry, found in again if not found])
            pairs += [(entry, found) for entry, found in again if found]
        names = [found.name for _, found in pairs if isinstance(found, Image)]
        failed = self.origin.job.items.filter(name__in=names, stage=Stage.IMAGE, state=Item.State.FAILED)
        refused = set(failed.values_list("name", flat=True)) if self.item == self.origin else set()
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
        if self.item == self.origin and not self.is_dry_run:
            waiting.keep(self.origin, entries)

    def _add_picture(self, entry: Entry) -> Image:
        assert entry.picture is not None
        reference = Reference.parse(entry.names[0])
        is_outside = reference.is_foreign or ".." in reference.path.split("/")
        name = clean_name(self.document.folder + (reference.path.rpartition("/")[2] if is_outside else reference.path))
        file = io.BytesIO(entry.picture)
        sha256 = hashlib.sha256(entry.picture).hexdigest() if self.is_dry_run else store_original(file)
        add = prepare_image(self.item.job, name, sha256, file)
        with transaction.atomic():
            image, _ = add()
        self.counts["pictures"] += 1
        return image

    def _store_marks(self, entry: Entry, image: Image, marks: list[Mark]) -> None:
        source = _content_hash(entry, marks)
        annotation = self._stored_before(image, source)
        if annotation:
            self.counts["unchanged"] += 1
        else:
            self.counts.update(images=1, marks=len(marks))
            annotation = self._propose(entry, image, marks, source)
        if annotation and self.document.options.accepted and not self.is_dry_run:
            image.refresh_from_db()
            if image.annotation_id == annotation.pk and image.state == State.UNREVIEWED:
                accept_undecided(image, ON_IMPORT)
                self.counts["accepted"] += 1

    def _stored_before(self, image: Image, source: str) -> Annotation | None:
        """It is known by its content, so another name or encoding does not make a file new."""
        imported = image.annotations.filter(author_kind=Kind.IMPORT).order_by("-pk") if image.annotation_id else None
        if imported is None:
            return None
        latest = imported.filter(author=self.document.name).first(), imported.first()
        same = next((annotation for annotation in latest if annotation and annotation.source == source), None)
        # Marks that gave way to another file's become current when their file is imported by itself.
        if same and same.aside and not is_reviewed(image) and self.origin.job.items.all()[:2].count() == 1:
            return None
        return same

    def _propose(self, entry: Entry, image: Image, marks: list[Mark], source: str) -> Annotation | None:
        author, current, notes = Who(Kind.IMPORT, self.document.name), image.annotation, self.document.notes
        over = ON_IMPORT.name if self.document.options.accepted else ""
        if current and is_reviewed(image, over):
            notes["kept in the history only, since the image was already reviewed"] += 1
        elif current and entry.gives_way and current.created > self.item.job.created:
            notes[f"kept in the history only, behind the marks from {current.author}"] += 1
            if not self.is_dry_run:
                write_annotation(image, author, [NewMark(m) for m in marks], entry.scene, aside=True, source=source)
            return None
        elif current:
            notes[f"the marks from {current.author} move to the history"] += 1
        return None if self.is_dry_run else propose_marks(image.pk, marks, entry.scene, author, source, over=over)

    def summary(self) -> str:
        counts = self.counts
        parts = {
            "pictures": f"{_many(counts['pictures'], 'image')} inside it",
            "images": _many(counts["marks"], "mark") + f" on {_many(counts['images'], 'image')}" * (self._is_many),
            "unchanged": f"{_many(counts['unchanged'], 'image')} " * self._is_many + "already in the project",
            "listed": f"{_many(counts['listed'], 'image')} listed",
            "accepted": "accepted",
        }
        told = [text for name, text in parts.items() if counts[name]]
        told += [note + f" ({count:,})" * (count > 1) for note, count in self.document.notes.items()]
        return "; ".join(told) or "no marks"

    @property
    def _is_many(self) -> bool:
        return self.counts["images"] + self.counts["unchanged"] > 1


def _content_hash(entry: Entry, marks: list[Mark]) -> str:
    content = (
        MARKS.dump_json(marks, exclude_defaults=True) + (entry.scene.model_dump_json() if entry.scene else "").encode()
    )
    return hashlib.sha256(content).hexdigest()


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{pluralize(count)}"


def _batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.picture or b"")
        if len(batch) == BATCH or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
