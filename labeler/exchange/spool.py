"""Scratch space on disk, so that memory stays flat however large a file or a project is."""

import itertools
import marshal
import sqlite3
from collections.abc import Iterator
from typing import Any


class Spool:
    """Plain values filed under keys, in a temporary database that goes when this does."""

    def __init__(self) -> None:
        self._rows = sqlite3.connect("", check_same_thread=False)
        self._rows.executescript("CREATE TABLE rows (key TEXT, value BLOB); CREATE INDEX by_key ON rows (key)")

    def add(self, key: str, value: Any = None) -> None:
        self._rows.execute("INSERT INTO rows VALUES (?, ?)", (key, marshal.dumps(value)))

    def __contains__(self, key: str) -> bool:
        return self._rows.execute("SELECT 1 FROM rows WHERE key = ?", (key,)).fetchone() is not None

    def pop(self, key: str) -> list[Any]:
        """The key's values, in the order that they were added."""
        found = self._rows.execute("SELECT value FROM rows WHERE key = ? ORDER BY rowid", (key,)).fetchall()
        self._rows.execute("DELETE FROM rows WHERE key = ?", (key,))
        return [marshal.loads(value) for (value,) in found]

    def __iter__(self) -> Iterator[tuple[str, list[Any]]]:
        """Each key in order, with its values."""
        rows = self._rows.execute("SELECT key, value FROM rows ORDER BY key, rowid")
        for key, group in itertools.groupby(rows, key=lambda row: row[0]):
            yield key, [marshal.loads(value) for _, value in group]

    def __del__(self) -> None:
        self._rows.close()
