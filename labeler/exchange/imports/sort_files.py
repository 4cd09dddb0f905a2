"""Sorts incoming files by content, stores them, and makes a job item of each."""

import io
import shutil
import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from judging import pictures
from judging.errors import Refused
from labeler.datasets.files import content_hash, stamp_of, store_original
from labeler.datasets.images import clean_name
from labeler.exchange.formats import READERS, recognise, why_skipped
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.find_files import Source
from labeler.exchange.imports.stages import Stage
from labeler.exchange.imports.unpack_archives import MAX_NESTING, READ_ERRORS, Allowance, is_archive, sources_in_archive
from labeler.jobs.models import Item, Job

MAX_IMAGE_BYTES = 2**30
MAX_FILE_BYTES = 64 * 2**30
WRITERS = 4  # threads, which hash and wait for the disk or the bucket without Python's lock
MOST_IN_MEMORY = 8 * 2**20
NEVER_EMPTY = {".json", ".xml", ".zip", ".tar", ".parquet", *pictures.SUFFIXES}
ARCHIVES = (".zip", ".tar", ".tgz", ".gz")


@dataclass(frozen=True)
class Intake:
    job: Job
    in_place: bool = False
    scratch: Path | None = None  # where a dry run unpacks archives, so that it stores nothing
    _writers: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(WRITERS))

    def items(self, sources: Iterable[Source]) -> Iterator[Item]:
        """One bad file becomes one failed item, and the rest go on. Files are stored while the next are sorted."""
        ahead: deque[Item] = deque()
        for item in self._sorted(sources):
            ahead.append(item)
            if len(ahead) > 2 * WRITERS:
                yield _once_stored(ahead.popleft())
        yield from map(_once_stored, ahead)

    def _sorted(self, sources: Iterable[Source], depth: int = 0, allowance: Allowance | None = None) -> Iterator[Item]:
        for source in sources:
            try:
                document = Document(source.name, source.open, source.size, self.job, source.chosen, source.within)
                if not is_archive(source.name, document.start):
                    document.name = clean_name(source.name)
                    yield self._item(source, document)
                elif depth == MAX_NESTING:
                    raise Refused("archives this deep inside others are not unpacked; import it by itself")
                else:
                    shared = allowance or Allowance(source.size)
                    yield from self._sorted(
                        sources_in_archive(source, shared, document.options.encoding), depth + 1, shared
                    )
                    for used in sorted(shared.encodings - {"utf_8"}) if not depth else ():
                        yield skipped_item(source.name, f"its names were read as {used}; --encoding gives another")
            except Refused as cause:
                yield failed_item(source.name, str(cause), Stage.IMAGE)
            except READ_ERRORS as error:
                detail = getattr(error, "strerror", None) or error
                yield failed_item(source.name, f"it could not be read or stored: {detail}", Stage.IMAGE)

    def again(self, earlier: Job) -> Iterator[Item]:
        """An earlier import's stored files, sorted by this one's options."""
        for item in earlier.items.filter(payload__has_key="sha256", stage__lt=Stage.LAST).order_by("pk").iterator():
            document = Document.of(Item(job=self.job, name=item.name, payload=item.payload))
            kept = {key: value for key, value in item.payload.items() if key in ("path", "stamp", "sha256")}
            try:
                yield self._item(
                    Source(item.name, document.open, document.size, document.chosen, document.within), document, kept
                )
            except Refused as cause:
                yield failed_item(item.name, str(cause), Stage.IMAGE)

    def _item(self, source: Source, document: Document, kept: dict[str, Any] | None = None) -> Item:
        if source.size == 0 and document.suffix in NEVER_EMPTY:
            raise Refused("the file is empty")
        if reason := why_skipped(document):
            return skipped_item(document.name, reason)
        if format_name := recognise(document):
            stage, limit = READERS[format_name].stage, MAX_FILE_BYTES
        elif document.suffix in pictures.SUFFIXES or pictures.is_picture(io.BytesIO(document.start)):
            stage, limit = Stage.IMAGE, MAX_IMAGE_BYTES
        elif document.suffix in ARCHIVES:
            raise Refused("not a zip or a tar, or its start is damaged")
        elif source.chosen:
            raise Refused("not an image, an archive or an annotation format that Truemark reads")
        else:
            return skipped_item(document.name, "not an image or an annotation format that Truemark reads")
        if source.size > limit:
            raise Refused(f"the file is over the limit of {limit // 2**30} GiB")
        payload = {"format": format_name, "size": source.size, "chosen": source.chosen, "within": source.within}
        if format_name and (survey := READERS[format_name].survey):
            payload["survey"] = survey(document)
        return Item(name=document.name, stage=stage, payload=payload | (kept or self._keep(source, stage)))

    def _keep(self, source: Source, stage: Stage) -> dict[str, Any]:
        path = source.path if source.path and str(source.path).isprintable() else None
        with source.open() as file:
            if source.link and stage == Stage.IMAGE:
                return {"path": source.link[0], "stamp": source.link[1], "sha256": content_hash(file)}
            if path and (self.job.settings["dry_run"] or (self.in_place and stage == Stage.IMAGE)):
                return _link_to(path, file)
            if self.scratch:
                copy = self.scratch / str(uuid.uuid4())
                with copy.open("wb") as target:
                    shutil.copyfileobj(file, target)
                file.seek(0)
                return _link_to(copy, file)
            # A source can be read only until the next is asked for, so a writer gets a copy in memory.
            is_small = source.size <= MOST_IN_MEMORY
            stored = self._writers.submit(store_original, io.BytesIO(file.read())) if is_small else store_original(file)
            return ({"path": str(path)} if path else {}) | {"sha256": stored}


def _once_stored(item: Item) -> Item:
    if isinstance(stored := item.payload.get("sha256"), Future):
        item.payload["sha256"] = stored.result()
    return item


def _link_to(path: Path, file: IO[bytes]) -> dict[str, Any]:
    return {"path": str(path), "stamp": stamp_of(path), "sha256": content_hash(file)}


def failed_item(name: str, cause: str, stage: Stage = Stage.MARKS) -> Item:
    cause = _storable(cause)
    return Item(name=_storable(name), stage=stage, payload={"refused": cause}, state=Item.State.FAILED, outcome=cause)


def skipped_item(name: str, reason: str) -> Item:
    return Item(name=name, stage=Stage.MARKS, state=Item.State.SKIPPED, outcome=_storable(reason))


def _storable(text: str) -> str:
    return text[:600].encode(errors="replace").decode().replace("\0", "?")
