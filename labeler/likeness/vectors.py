"""Reads and writes stored vectors. Any process may, since no model is needed."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from django.db import transaction
from django.db.models import Model, QuerySet
from numpy.typing import NDArray

from labeler.datasets.models import Mark
from labeler.datasets.state import lock_image
from labeler.likeness.models import Vector

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]
M = TypeVar("M", bound=Model)
BATCH = 5000


def packed(vector: NDArray[Any]) -> bytes:
    """A byte a number. Only the direction is kept."""
    return bytes(np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8).tobytes())


def unpacked(rows: Iterable[tuple[int, Any]]) -> tuple[Ids, Floats]:
    """Rows of an id and a packed vector, as the ids and a matrix of unit vectors."""
    rows = list(rows)
    if not rows:
        return np.zeros(0, np.int64), np.zeros((0, 0), np.float32)
    matrix = np.frombuffer(b"".join([row[1] for row in rows]), np.int8).reshape(len(rows), -1).astype(np.float32)
    matrix /= np.maximum(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)), 1)[:, None]
    return np.array([row[0] for row in rows], np.int64), matrix


def mark_vectors(marks: QuerySet[Mark]) -> tuple[Ids, Floats]:
    """The ids of those that have a vector, in order, and their unit vectors."""
    rows = Vector.objects.filter(mark__in=marks.order_by().values("pk")).order_by("mark")
    return unpacked(rows.values_list("mark", "numbers").iterator(BATCH))


def in_batches(rows: QuerySet[M], *fields: str, size: int = BATCH) -> Iterator[list[tuple[Any, ...]]]:
    """Each row's id and these fields, by id. No cursor stays open, so the caller may write meanwhile."""
    last = 0
    while batch := list(rows.filter(pk__gt=last).order_by("pk").values_list("pk", *fields)[:size]):
        yield batch
        last = batch[-1][0]


def carry_over(image_ids: Collection[int]) -> None:
    """Gives the vectors of replaced marks to the current marks that have the same bounds."""
    for image_id in {mark.image_id for mark in _heirs(image_ids).values()}:
        with transaction.atomic():
            lock_image(image_id, even_deleted=True)
            for pk, mark in _heirs([image_id]).items():
                Vector.objects.filter(pk=pk).update(mark=mark, oddness=None)


def _heirs(image_ids: Collection[int]) -> dict[int, Mark]:
    """By the id of the vector that each should get."""
    replaced = Mark.objects.filter(image__in=image_ids, is_current=False, vector__isnull=False).named()
    with_keys = replaced.select_related("vector").defer("vector__numbers")
    spare = {(old.image_id, old.to_mark().bounds): old.vector.pk for old in with_keys}
    bare = Mark.objects.filter(image__in={image for image, _ in spare}, is_current=True, vector=None).named()
    return {pk: mark for mark in bare if (pk := spare.pop((mark.image_id, mark.to_mark().bounds), None))}
