"""Lets PostgreSQL store or fetch one batch of an import or an export while Python works on another."""

import itertools
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

from django.db import connection, connections

# After each answer from the database, its thread has to get Python's lock back, which by default takes 5 ms.
SWITCH_SECONDS = 0.0005
Batch = TypeVar("Batch")


class Overlap:
    """Steps run in order and one at a time. One that fails raises at the next call, and none runs after it."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)  # which starts with its first step
        self._last: Future[None] | None = None
        self._usual_switch = sys.getswitchinterval()

    def run(self, step: Callable[[], None], *, meanwhile: bool) -> None:
        """With `meanwhile`, it may run on a connection of its own, and this returns at once."""
        self.wait()
        # A second connection could not see an open transaction's rows, and on SQLite the first would wait for it.
        if meanwhile and connection.vendor == "postgresql" and not connection.in_atomic_block:
            sys.setswitchinterval(SWITCH_SECONDS)
            self._last = self._thread.submit(step)
        else:
            step()

    def wait(self) -> None:
        if self._last:
            self._last.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._last:
            self._thread.submit(connections.close_all)
            self._thread.shutdown()
            sys.setswitchinterval(self._usual_switch)
        if not failure:
            self.wait()


def read_ahead(batches: Iterator[Batch], singly: int) -> Iterator[Batch]:
    """Each is fetched while the one before is used. The first few are not, so a small export needs one connection."""
    yield from itertools.islice(batches, singly)
    fetched: list[Batch] = []
    with Overlap() as overlap:
        fetched += itertools.islice(batches, 1)
        while fetched:
            batch = fetched.pop()
            overlap.run(lambda: fetched.extend(itertools.islice(batches, 1)), meanwhile=True)
            yield batch
            overlap.wait()
