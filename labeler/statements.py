"""Plain SQL for the two places where the ORM costs too much: each decision, and imports.

Building and planning a query takes several times as long as running it. These statements are built once from a model's
columns, and psycopg prepares them. They bypass managers and signals, so use them only where a profile calls for it.
"""

import functools
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC
from typing import Any, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import BooleanField, DateTimeField, Field, Func, JSONField, Model, UUIDField, Value
from pydantic_core import from_json, to_json

M = TypeVar("M", bound=Model)
Where = tuple[tuple[str, bool], ...]  # each lookup, and whether its value is None

# A plan that was made while a table was small scans all of it, and PostgreSQL may take a minute to see that it grew.
PLAN_SECONDS = 5


def select(
    model: type[M],
    *related: str,
    order: str = "id",
    omit: tuple[str, ...] = (),
    limit: int = 0,
    lock: bool = False,
    **where: Any,
) -> list[M]:
    """Like `filter(**where).select_related(*related).defer(*omit)`.

    A lookup is a column, alone or with `__gt`. `order` names columns of numbers, with spaces between them.
    """
    lookups, values = _split(model, where)
    sql, read = _select(model, related, order, omit, limit, lock, lookups)
    return [read(row) for row in _run(sql, values)]


def update(model: type[Model], changes: dict[str, Any], **where: Any) -> int:
    """Like `filter(**where).update(**changes)`, for columns that hold no JSON."""
    lookups, values = _split(model, where)
    table, columns = model._meta.db_table, ", ".join(f'"{name}" = %s' for name in changes)
    sql = f"UPDATE {table} SET {columns} WHERE {_conditions(table, lookups)} RETURNING id"
    return len(_run(sql, [*(_stored(model, *change) for change in changes.items()), *values]))


def insert(*rows: Model) -> None:
    """Like `bulk_create`, for rows of one model. Each value must have its column's type already."""
    if not rows:
        return
    model = type(rows[0])
    if connection.vendor != "postgresql":
        model._default_manager.bulk_create(rows)
        return
    table, fields = model._meta.db_table, [field for field in model._meta.concrete_fields if not field.primary_key]
    given = _as_json([{field.column: field.pre_save(row, add=True) for field in fields} for row in rows])
    names = ", ".join(f'"{field.column}"' for field in fields)
    sql = f"INSERT INTO {table} ({names}) SELECT {names} FROM json_populate_recordset(NULL::{table}, %s) RETURNING id"
    for row, (pk,) in zip(rows, _run(sql, [given]), strict=True):
        row.pk, row._state.adding, row._state.db = pk, False, DEFAULT_DB_ALIAS


def insert_rows(model: type[Model], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Inserts thousands of rows, each with the named columns' values. The other columns get their defaults."""
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name.pop(name) for name in names]
    rest = [field for field in by_name.values() if not field.primary_key and field.get_default() is not None]
    defaults = [(_writer(field) or (lambda value: value))(field.get_default()) for field in rest]
    writers = [(place, write) for place, field in enumerate(fields) if (write := _writer(field))]
    complete = (_converted([*row, *defaults], writers) for row in rows)
    columns = [f'"{field.column}"' for field in (*fields, *rest)]
    target = f"{model._meta.db_table} ({', '.join(columns)})"
    with connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", list(complete))
            return
        cursor.execute("DISCARD PLANS")  # foreign keys are checked by kept plans too
        with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in complete:
                copy.write_row(row)


def update_rows(model: type[Model], names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Each row has the named columns' values, and then its id. They are numbers, truth values, text or None."""
    table = model._meta.db_table
    if rows and connection.vendor == "postgresql":
        changes = ", ".join(f'"{name}" = given."{name}"' for name in names)
        given = f"json_populate_recordset(NULL::{table}, %s) AS given"
        # Naming the ids too keeps PostgreSQL, which cannot count the records, from reading the whole table.
        which = f"{table}.id = given.id AND {table}.id = ANY(%s)"
        records = _as_json([dict(zip((*names, "id"), row, strict=True)) for row in rows])
        ids = "{" + ",".join(str(row[-1]) for row in rows) + "}"
        _run(f"UPDATE {table} SET {changes} FROM {given} WHERE {which} RETURNING 1", [records, ids])
    elif rows:
        changes = ", ".join(f'"{name}" = %s' for name in names)
        with connection.cursor() as cursor:
            cursor.executemany(f"UPDATE {table} SET {changes} WHERE id = %s", rows)


def reserve_ids(model: type[Model], count: int) -> list[int]:
    """The ids that its next rows would have had. No row will have them."""
    table = model._meta.db_table
    if connection.vendor == "postgresql":
        taken = _run(
            "SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s::int)", [table, count]
        )
        return [pk for (pk,) in taken]
    _run("INSERT INTO sqlite_sequence SELECT %s, 0 WHERE %s NOT IN (SELECT name FROM sqlite_sequence)", [table, table])
    [(last,)] = _run("UPDATE sqlite_sequence SET seq = seq + %s WHERE name = %s RETURNING seq", [count, table])
    return list(range(last - count + 1, last + 1))


class Condition(Func):
    """Plain SQL for `filter`. A name in braces is one of `values`, or else a field of the row."""

    output_field = BooleanField()

    def __init__(self, sql: str, **values: Any) -> None:
        self.sql, self.uses = sql, re.findall(r"{(\w+)}", sql)
        self.names = list(dict.fromkeys(self.uses))
        super().__init__(*(Value(values[name]) if name in values else name for name in self.names))

    def as_sql(self, compiler: Any, connection: Any, *_: Any, **__: Any) -> tuple[str, list[Any]]:
        parts = dict(zip(self.names, map(compiler.compile, self.get_source_expressions()), strict=True))
        sql = self.sql.format_map({name: text for name, (text, _) in parts.items()})
        return f"({sql})", [value for name in self.uses for value in parts[name][1]]


class _Kept(threading.local):
    """What a thread keeps for its psycopg connection."""

    connection: Any = None
    cursors: dict[str, Any]  # one a statement, since a cursor remembers how to read its columns
    plans_expire: float
    is_pooled: bool


_kept = _Kept()


@contextmanager
def prepared() -> Iterator[None]:
    """Has psycopg prepare the queries inside. Django's own cursors put values into the text, which rules that out."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.vendor != "postgresql":
        yield
        return
    database.close_if_health_check_failed()
    database.ensure_connection()
    raw = database.connection
    with database.wrap_database_errors:
        if _kept.connection is not raw:
            # A pooler such as PgBouncer gives a process id of its own. Its next server may lack what we prepared.
            _kept.is_pooled = raw.execute("SELECT pg_backend_pid()").fetchone()[0] != raw.info.backend_pid
            _kept.connection, _kept.cursors, _kept.plans_expire = raw, {}, 0
        if time.monotonic() > _kept.plans_expire:
            raw.execute("DISCARD PLANS", prepare=False)
            _kept.plans_expire = time.monotonic() + PLAN_SECONDS
    usual = raw.cursor_factory, raw.prepare_threshold
    raw.cursor_factory, raw.prepare_threshold = database.Database.Cursor, None if _kept.is_pooled else 0
    try:
        yield
    finally:
        raw.cursor_factory, raw.prepare_threshold = usual


def _run(sql: str, values: Sequence[Any]) -> list[Any]:
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.vendor != "postgresql":
        with database.cursor() as cursor:
            return list(cursor.execute(sql, values).fetchall())
    with prepared(), database.wrap_database_errors:
        if sql not in _kept.cursors:
            _kept.cursors[sql] = database.make_cursor(_kept.connection.cursor())
        if database.queries_logged:
            database.queries_log.append({"sql": sql, "time": "0"})
        return list(_kept.cursors[sql].execute(sql, values).fetchall())


@functools.cache
def _select(
    model: type[M], related: tuple[str, ...], order: str, omit: tuple[str, ...], limit: int, lock: bool, lookups: Where
) -> tuple[str, Callable[[Sequence[Any]], M]]:
    columns: list[str] = []
    tables = [f"{model._meta.db_table} t"]

    def reader(of: type[Model], alias: str, paths: Sequence[str], omitted: Sequence[str] = ()) -> Callable[..., Any]:
        fields = [field for field in of._meta.concrete_fields if field.name not in omitted]
        names, own = [field.attname for field in fields], slice(len(columns), len(columns) + len(fields))
        columns.extend(f'{alias}."{field.column}"' for field in fields)
        readers = [(place, read) for place, field in enumerate(fields) if (read := _reader(field))]
        joined = []
        for name in dict.fromkeys(path.partition("__")[0] for path in paths):
            key: Any = of._meta.get_field(name)
            inner = f"{alias}_{name}"
            tables.append(f"{key.related_model._meta.db_table} {inner} ON {inner}.id = {alias}.{key.column}")
            onward = [path.partition("__")[2] for path in paths if path.startswith(f"{name}__")]
            joined.append((name, key.attname, reader(key.related_model, inner, onward)))

        def read_row(row: Sequence[Any]) -> Model:
            instance = of.from_db(DEFAULT_DB_ALIAS, names, _converted(list(row[own]), readers))
            for name, attname, read_other in joined:
                if getattr(instance, attname) is not None:
                    setattr(instance, name, read_other(row))
            return instance

        return read_row

    read = reader(model, "t", related, omit)
    locking = " FOR NO KEY UPDATE OF t" if lock and connection.vendor == "postgresql" else ""
    source = f"{' LEFT JOIN '.join(tables)} WHERE {_conditions('t', lookups)}"
    # Sorted by an expression, or PostgreSQL may walk a whole index in order to find a few rows.
    by = ", ".join(f"t.{name.lstrip('-')} * {-1 if name[0] == '-' else 1}" for name in order.split())
    return f"SELECT {', '.join(columns)} FROM {source} ORDER BY {by}{f' LIMIT {limit}' if limit else ''}{locking}", read


def _split(model: type[Model], where: dict[str, Any]) -> tuple[Where, list[Any]]:
    values = [_stored(model, name.removesuffix("__gt"), value) for name, value in where.items() if value is not None]
    return tuple((name, value is None) for name, value in where.items()), values


def _conditions(table: str, lookups: Where) -> str:
    tests = ((name, "IS NULL" if is_null else "> %s" if name.endswith("__gt") else "= %s") for name, is_null in lookups)
    return " AND ".join(f'{table}."{name.removesuffix("__gt")}" {test}' for name, test in tests)


def _stored(model: type[Model], name: str, value: Any) -> Any:
    if value is None or isinstance(value, int | float | str):
        return value
    field: Any = model._meta.get_field(name)
    return field.get_db_prep_save(value, connection)


def _converted(values: list[Any], converters: Sequence[tuple[int, Callable[[Any], Any]]]) -> list[Any]:
    for place, convert in converters:
        if values[place] is not None:
            values[place] = convert(values[place])
    return values


def _reader(field: "Field[Any, Any]") -> Callable[[Any], Any] | None:
    if isinstance(field, JSONField):
        return from_json
    if connection.vendor != "postgresql" and isinstance(field, DateTimeField):
        return lambda value: value.replace(tzinfo=UTC)
    return UUID if connection.vendor != "postgresql" and isinstance(field, UUIDField) else None


def _writer(field: "Field[Any, Any]") -> Callable[[Any], Any] | None:
    if isinstance(field, DateTimeField | UUIDField):
        return functools.lru_cache(1)(lambda value: field.get_db_prep_save(field.to_python(value), connection))
    return _as_json if isinstance(field, JSONField) else None


def _as_json(value: Any) -> str:
    return to_json(value).decode()
