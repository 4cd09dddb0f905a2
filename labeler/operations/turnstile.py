"""Makes SQLite's writers take turns.

By itself, a writer that finds the database busy sleeps and looks again, by when a busy web server has the lock once
more. A worker then starves. Here writers wait in the kernel, and only the one at the front looks.
"""

import fcntl
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db.backends.base.base import BaseDatabaseWrapper

WRITES = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")


def add_turnstile(connection: BaseDatabaseWrapper, **_: Any) -> None:
    if connection.vendor == "sqlite" and _in_turn not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _in_turn)


def _in_turn(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    if not sql.startswith(WRITES) or context["connection"].connection.in_transaction:
        return execute(sql, params, many, context)
    with (settings.DATA_DIR / "writers.lock").open("a") as turnstile:
        fcntl.flock(turnstile, fcntl.LOCK_EX)
        return execute(sql, params, many, context)
