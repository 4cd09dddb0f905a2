"""Lets PostgreSQL store one batch while Python reads the next. Each takes about half of a large import's time."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from django.db import connection, connections

# After each answer from the database, the storing thread has to get Python's lock back, which by default takes 5 ms.
SWITCH_SECONDS = 0.0005


class Overlap:
    """Writes run in order and one at a time. One that fails raises at the next call, and none runs after it."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)  # which starts with its first write
        self._last: Future[None] | None = None
        self._usual_switch = sys.getswitchinterval()

    def write(self, store: Callable[[], None], *, meanwhile: bool) -> None:
        """With `meanwhile`, it may run on a connection of its own, and this returns at once."""
        self._wait()
        # A second connection could not see an open transaction's rows, and on SQLite the first would wait for it.
        if meanwhile and connection.vendor == "postgresql" and not connection.in_atomic_block:
            sys.setswitchinterval(SWITCH_SECONDS)
            self._last = self._thread.submit(store)
        else:
            store()

    def _wait(self) -> None:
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
            self._wait()
