"""Runs one statement. On PostgreSQL it is prepared, once for each connection."""

import functools
import itertools
import re
import threading
import time
from collections.abc import Sequence
from select import POLLIN, poll
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections
from psycopg import adapters, errors
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus, Format, TransactionStatus

# A plan that was made while a table was small scans all of it, and PostgreSQL may take a minute to see that it grew.
PLAN_SECONDS = 5
TIME = adapters.types["timestamptz"].oid
TRUSTED_SECONDS = 1  # for which a connection that answered needs no health check
MOST_PREPARED = 300  # statements on one connection. Each queue has its own.


@functools.cache
def is_postgresql() -> bool:
    """Each use of `connection` looks it up again, which adds up over a request's statements."""
    return connection.vendor == "postgresql"


class _Kept(threading.local):
    """What a thread keeps for its PostgreSQL connection."""

    connection: Any = None
    context: Any  # the connection's adapters, as these statements want them
    adapters: dict[str, Any]  # one a statement, since it remembers how to write its values and read its columns
    names: dict[tuple[str, tuple[int, ...]], bytes]  # of prepared statements, by their text and their values' types
    plans_expire: float
    is_pooled: bool
    last_used = 0.0


_kept = _Kept()


def run(sql: str, values: Sequence[Any]) -> list[Any]:
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.vendor != "postgresql":
        with database.cursor() as cursor:
            return list(cursor.execute(sql, values).fetchall())
    database.validate_no_broken_transaction()
    if not database.health_check_done:
        database.health_check_done = _was_just_used(database.connection)
        database.close_if_health_check_failed()
    if database.connection is None:
        database.ensure_connection()
    if database.queries_logged:
        database.queries_log.append({"sql": sql, "time": "0"})
    with database.wrap_database_errors:
        return _run_prepared(database.connection, sql, values)


def _was_just_used(raw: Any) -> bool:
    """Whether the connection answered a moment ago, and the server has not hung up since. Then it needs no check."""
    if raw is None or raw is not _kept.connection or raw.closed or time.monotonic() > _kept.last_used + TRUSTED_SECONDS:
        return False
    socket = poll()
    socket.register(raw.pgconn.socket, POLLIN)
    return not socket.poll(0)


def _run_prepared(raw: Any, sql: str, values: Sequence[Any]) -> list[Any]:
    """Through psycopg's binding of libpq, since a cursor takes longer than the server does over such a statement."""
    _keep_fresh(raw)
    server = raw.pgconn
    if not raw.autocommit and server.transaction_status == TransactionStatus.IDLE:
        _checked(raw, server.exec_(b"BEGIN"))
    if sql not in _kept.adapters:
        _kept.adapters[sql] = Transformer(_kept.context)
    adapter = _kept.adapters[sql]
    given = adapter.dump_sequence(values, [PyFormat.TEXT] * len(values))
    key = sql, adapter.types
    if _kept.is_pooled:
        result = server.exec_params(_numbered(sql), given, adapter.types)
    else:
        if key not in _kept.names:
            name = b"truemark_%d" % len(_kept.names)
            _checked(raw, server.prepare(name, _numbered(sql), adapter.types))
            _kept.names[key] = name
        result = server.exec_prepared(_kept.names[key], given)
    adapter.set_pgresult(_checked(raw, result), set_loaders=adapter.pgresult is None)
    rows: list[Any] = adapter.load_rows(0, result.ntuples, tuple)
    result.clear()
    _kept.last_used = time.monotonic()
    return rows


def _keep_fresh(raw: Any) -> None:
    if _kept.connection is not raw:
        # A pooler such as PgBouncer gives a process id of its own. Its next server may lack what we prepared.
        _kept.is_pooled = raw.execute("SELECT pg_backend_pid()").fetchone()[0] != raw.info.backend_pid
        _kept.connection, _kept.plans_expire, _kept.context = raw, 0, raw.cursor()
        # Django's loader of times is in Python. psycopg's own is in C, and gives UTC too, as the session is set to it.
        _kept.context.adapters.register_loader(TIME, adapters.get_loader(TIME, Format.TEXT))
        _forget(raw)
    elif len(_kept.adapters) > MOST_PREPARED:
        _forget(raw)
    if time.monotonic() > _kept.plans_expire:
        raw.execute("DISCARD PLANS")
        _kept.plans_expire = time.monotonic() + PLAN_SECONDS


def _forget(raw: Any) -> None:
    if not _kept.is_pooled:
        raw.execute("DEALLOCATE ALL")
    _kept.adapters, _kept.names = {}, {}


def _checked(raw: Any, result: Any) -> Any:
    if result.status in (ExecStatus.TUPLES_OK, ExecStatus.COMMAND_OK):
        return result
    if raw.closed:
        raise errors.OperationalError(result.error_message.decode(errors="replace"))
    raise errors.error_from_result(result)


def _numbered(sql: str) -> bytes:
    """With $1, $2 and so on for each %s."""
    numbers = itertools.count(1)
    return re.sub("%[%s]", lambda found: "%" if found[0] == "%%" else f"${next(numbers)}", sql).encode()
