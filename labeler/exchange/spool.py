"""Scratch space that spills to disk, so that memory stays flat however large a file or a project is."""

import itertools
import marshal
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

HELD_BYTES = 4 * 2**20
OVERHEAD = 150  # roughly what Python spends on holding one more list of values


class Spool:
    """Plain values filed under keys. The latest are held in memory, and the rest in a temporary database."""

    def __init__(self) -> None:
        self._held: defaultdict[str, list[bytes]] = defaultdict(list)
        self._size = 0
        self._database: sqlite3.Connection | None = None

    @property
    def _rows(self) -> sqlite3.Connection:
        if self._database is None:
            self._database = sqlite3.connect("", check_same_thread=False)
            self._database.executescript("CREATE TABLE rows (key TEXT, packed BLOB); CREATE INDEX by_key ON rows (key)")
        return self._database

    def add(self, key: str, value: Any = None) -> None:
        self.extend(key, [value])

    def extend(self, key: str, values: list[Any]) -> None:
        self._held[key].append(packed := marshal.dumps(values))
        self._size += len(packed) + OVERHEAD
        if self._size > HELD_BYTES:
            self._spill()

    def __contains__(self, key: str) -> bool:
        if key in self._held or self._database is None:
            return key in self._held
        return bool(self._rows.execute("SELECT 1 FROM rows WHERE key = ?", (key,)).fetchone())

    def get(self, key: str) -> list[Any]:
        """The key's values, in the order that they were added."""
        rows = self._rows.execute("SELECT packed FROM rows WHERE key = ? ORDER BY rowid", (key,)).fetchall()
        groups = [*(marshal.loads(packed) for (packed,) in rows), self._held.get(key, [])]
        return _unpacked(groups)

    def pop(self, key: str) -> list[Any]:
        values = self.get(key)
        self._rows.execute("DELETE FROM rows WHERE key = ?", (key,))
        self._held.pop(key, None)
        return values

    def __iter__(self) -> Iterator[tuple[str, list[Any]]]:
        """Each key in order, with its values."""
        self._spill()
        rows = self._rows.execute("SELECT key, packed FROM rows ORDER BY key, rowid")
        for key, own in itertools.groupby(rows, key=lambda row: row[0]):
            yield key, _unpacked(marshal.loads(packed) for _, packed in own)

    def _spill(self) -> None:
        rows = ((key, marshal.dumps(values)) for key, values in self._held.items())
        self._rows.executemany("INSERT INTO rows VALUES (?, ?)", rows)
        self._held.clear()
        self._size = 0

    def __del__(self) -> None:
        if self._database:
            self._database.close()


def _unpacked(groups: Iterable[list[bytes]]) -> list[Any]:
    return [value for group in groups for packed in group for value in marshal.loads(packed)]
