"""Runs a statement on Django's connection. PostgreSQL keeps its plan, and its values are written $1, $2 and so on."""

import threading
import time
from collections.abc import Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections

# A plan that was made while a table was small scans all of it, and PostgreSQL may take a minute to see that it grew.
PLAN_SECONDS = 5


class _Kept(threading.local):
    """For one of psycopg's connections. Each thread has its own."""

    connection: Any = None
    cursors: dict[str, Any]  # one a statement, since a cursor remembers how to read its columns
    plans_expire: float


_kept = _Kept()


def run(sql: str, values: Sequence[Any]) -> list[Any]:
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.vendor != "postgresql":
        with database.cursor() as cursor:
            return list(cursor.execute(sql, values).fetchall())

    database.close_if_health_check_failed()
    database.ensure_connection()
    with database.wrap_database_errors:
        cursor = database.make_cursor(_cursor_for(sql, database))
    # Only for now, or psycopg would keep the text of other statements too, and an import's are large.
    _kept.connection.prepare_threshold = 0
    try:
        cursor.execute(sql, values)
    finally:
        _kept.connection.prepare_threshold = None
    if database.queries_logged:  # Django's debug cursor cannot tell the text of a prepared statement
        database.queries_log.append({"sql": sql, "time": "0"})
    return list(cursor.fetchall())


def _cursor_for(sql: str, database: Any) -> Any:
    if _kept.connection is not database.connection:
        _kept.connection, _kept.cursors, _kept.plans_expire = database.connection, {}, 0
    if time.monotonic() > _kept.plans_expire:
        _kept.connection.execute("SET plan_cache_mode = force_generic_plan; DISCARD PLANS")
        _kept.plans_expire = time.monotonic() + PLAN_SECONDS
    if sql not in _kept.cursors:  # Django's own put the values into the text, which leaves nothing to prepare
        _kept.cursors[sql] = database.Database.RawCursor(_kept.connection)
    return _kept.cursors[sql]
