"""An index of vectors by key, which finds a vector's neighbours without looking at all of them. It wraps usearch."""

import functools
import threading
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from usearch.index import Index

Floats = NDArray[np.float32]
Keys = NDArray[np.int64]
EFFORT = 64  # candidates that are weighed as neighbours of each new vector
SPARE_KEYS = 2**62  # above any row's id


class VectorIndex:
    """It keeps only coarse copies, so ask for more than is needed, and rank those by the vectors themselves."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._searching = threading.Lock()  # requests share an index, which has room for one search at a time

    @classmethod
    def empty(cls, width: int) -> Self:
        """Longer vectors are projected down to `width` numbers."""
        return cls(Index(ndim=width, metric="cos", dtype="i8", expansion_add=EFFORT))

    @classmethod
    def read(cls, path: Path, *, only_to_search: bool = False) -> Self | None:
        """None if the file is damaged. To search, it is mapped rather than read, and processes share its memory."""
        try:
            index = Index.restore(
                str(path), view=only_to_search, expansion_add=EFFORT, enable_key_lookups=not only_to_search
            )
        except (RuntimeError, ValueError):
            return None
        return None if index is None else cls(index)

    def write(self, path: Path) -> None:
        self._index.save(str(path))

    def keys(self) -> Keys:
        return np.asarray(self._index.keys[:] if len(self._index) else [], np.int64)

    def add(self, keys: Keys, vectors: Floats) -> None:
        if len(keys):
            self._index.add(keys.astype(np.uint64), self._coarse(vectors))

    def remove(self, keys: Keys) -> None:
        """usearch only marks their places as free, so those are filled with noise and freed again."""
        if not len(keys):
            return
        self._index.remove(keys.astype(np.uint64))
        free = self._index.stats.nodes - len(self._index)
        spare = SPARE_KEYS + np.arange(free, dtype=np.uint64)
        self._index.add(spare, np.random.default_rng(0).integers(-127, 127, (free, self._index.ndim), np.int8))
        self._index.remove(spare)

    def nearest(self, vector: Floats, count: int) -> Keys:
        with self._searching:
            return self._index.search(self._coarse(vector[None])[0], count, threads=1).keys.astype(np.int64)

    def neighbours(self, vectors: Floats, count: int) -> list[tuple[Keys, Floats]]:
        """For each vector, the nearest keys and their likeness."""
        with self._searching:
            found: Any = self._index.search(self._coarse(vectors), count)
        return [(near.keys.astype(np.int64), 1 - near.distances) for near in ([found] if len(vectors) == 1 else found)]

    def _coarse(self, vectors: Floats) -> NDArray[np.int8]:
        if vectors.shape[1] != self._index.ndim:
            vectors = vectors @ _projection(vectors.shape[1], self._index.ndim)
        coarse: NDArray[np.int8] = np.rint(vectors * (127 / np.abs(vectors).max(1, keepdims=True))).astype(np.int8)
        return coarse


@functools.cache
def _projection(size: int, width: int) -> Floats:
    """Stored indexes depend on it, and NumPy promises that `RandomState` never changes."""
    return np.random.RandomState(0).standard_normal((size, width)).astype(np.float32)
