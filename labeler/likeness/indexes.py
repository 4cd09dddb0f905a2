"""Keeps each space's index, which is one stored file, in step with its vectors."""

import functools
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db.models import F

from judging.likeness.index import VectorIndex
from labeler.likeness.models import IMAGES, MARKS, Space, Vector
from labeler.likeness.vectors import BATCH, Ids, in_batches, unpacked

WIDTH = 256  # of the coarse copies. Words lie too far from pictures for that, so their spaces keep every number.


def index_to_search(space: Space) -> VectorIndex | None:
    """None until it has been written, or if its file is lost, as after a restore from a backup."""
    if not space.revision:
        return None
    mapped = _mapped(space.file_name)
    if (known := mapped.get("latest")) is None or known[0] != space.revision:
        known = mapped["latest"] = space.revision, _read(space.file_name, only_to_search=True)
    return known[1]


@functools.lru_cache(maxsize=32)
def _mapped(name: str) -> dict[str, tuple[int, VectorIndex | None]]:
    """A place for one revision, so that a replaced file is let go of."""
    return {}


def update_index(space: Space) -> None:
    """Adds new vectors, and wipes those that are gone.

    Two workers may do this at once. Each checks the rows again after it has written, so the last file is right.
    """
    index, is_written = _read(space.file_name), False
    while Space.objects.filter(pk=space.pk).exists():
        wanted = np.fromiter((row[0] for batch in in_batches(space.vectors.all()) for row in batch), np.int64)
        held = index.keys() if index else wanted[:0]
        new, gone = np.setdiff1d(wanted, held), np.setdiff1d(held, wanted)
        if not len(new) and not len(gone):
            if index and (is_written or space.indexed != wanted.max(initial=0)):
                Space.objects.filter(pk=space.pk).update(revision=F("revision") + 1, indexed=wanted.max(initial=0))
            return
        if index := _added(space, index, new):
            index.remove(gone)
            _write(space, index)
            is_written = True
    default_storage.delete(space.file_name)  # its project was deleted meanwhile


def _added(space: Space, index: VectorIndex | None, new: Ids) -> VectorIndex | None:
    for start in range(0, len(new), BATCH):
        rows = Vector.objects.filter(pk__in=new[start : start + BATCH].tolist()).order_by("pk")
        keys, vectors = unpacked(rows.values_list("pk", "numbers"))
        if len(keys):
            index = index or VectorIndex.empty(WIDTH if space.name in (MARKS, IMAGES) else vectors.shape[1])
            index.add(keys, vectors)
    return index


def _read(name: str, *, only_to_search: bool = False) -> VectorIndex | None:
    try:
        with _on_disk(name) as path:
            return VectorIndex.read(path, only_to_search=only_to_search) if path.exists() else None
    except FileNotFoundError:
        return None


@contextmanager
def _on_disk(name: str) -> Iterator[Path]:
    """A file in a bucket is copied. One that is mapped stays readable once it is removed or replaced."""
    if isinstance(default_storage, FileSystemStorage):
        yield Path(default_storage.path(name))
        return
    with default_storage.open(name) as stored, tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(stored, copy)
        copy.flush()
        yield Path(copy.name)


def _write(space: Space, index: VectorIndex) -> None:
    with tempfile.TemporaryDirectory() as folder:
        index.write(path := Path(folder, "index"))
        with path.open("rb") as file:
            default_storage.save(space.file_name, File(file))
