"""Plain SQL for the two places where the ORM costs too much: each decision, and imports.

Building and planning a query takes several times as long as running it. These statements are built once from a model's
columns, and prepared on the server. They bypass managers and signals, so use them only where a profile calls for it.
"""

import functools
import itertools
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from select import POLLIN, poll
from typing import Any, TypeVar
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import BooleanField, DateTimeField, Field, Func, JSONField, Model, QuerySet, UUIDField
from django.db.models.base import ModelState
from psycopg import adapters, errors
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus, Format, TransactionStatus
from psycopg.sql import quote
from pydantic_core import from_json, to_json

M = TypeVar("M", bound=Model)
Fields = Sequence["Field[Any, Any]"]
Where = tuple[tuple[str, bool], ...]  # each lookup, and whether its value is None

# A plan that was made while a table was small scans all of it, and PostgreSQL may take a minute to see that it grew.
PLAN_SECONDS = 5
ROWS_AT_ONCE = 250  # that are converted together. PostgreSQL stores one part while the next is converted.
TIME = adapters.types["timestamptz"].oid
TRUSTED_SECONDS = 1  # for which a connection that answered needs no health check
MOST_PREPARED = 300  # statements on one connection. Each queue has its own.


@functools.cache
def is_postgresql() -> bool:
    """Each use of `connection` looks it up again, which adds up over a request's statements."""
    return connection.vendor == "postgresql"


def select(
    model: type[M],
    *related: str,
    order: str = "",
    omit: tuple[str, ...] = (),
    limit: int = 0,
    lock: bool = False,
    **where: Any,
) -> list[M]:
    """Like `filter(**where).select_related(*related).defer(*omit)`.

    A lookup is a column, alone or after a related name. It may end in `__gt`, or in `__in` for a list of ids.
    `order` names columns of numbers, with spaces between them.
    """
    lookups, values = _split(model, where)
    sql, read = _select(model, related, order, omit, limit, lock, lookups)
    return [read(row) for row in _run(sql, values)]


def unsaved(model: type[M], **values: Any) -> M:
    """Like `model(**values)`, and much faster."""
    row = _instance(model, _defaults(model), is_new=True)
    for name, key in _foreign_keys(model):
        if name in values:
            key.set_cached_value(row, other := values.pop(name))
            values[key.attname] = other and other.pk
    vars(row).update(values)
    return row


@functools.cache
def _foreign_keys(model: type[Model]) -> list[tuple[str, Any]]:
    return [(field.name, field) for field in model._meta.concrete_fields if field.is_relation]


def update(model: type[Model], changes: dict[str, Any], **where: Any) -> int:
    """Like `filter(**where).update(**changes)`, for columns that hold no JSON."""
    lookups, values = _split(model, where)
    sql = _update(model._meta.db_table, tuple(changes), lookups)
    return len(_run(sql, [*(_stored(model, *change) for change in changes.items()), *values]))


@functools.cache
def _update(table: str, names: tuple[str, ...], lookups: Where) -> str:
    columns = ", ".join(f'"{name}" = %s' for name in names)
    return f"UPDATE {table} SET {columns} WHERE {_conditions(table, lookups)} RETURNING id"


def insert(*rows: Model) -> None:
    """Like `bulk_create`, for rows of one model. Each value must have its column's type already."""
    if not rows:
        return
    model = type(rows[0])
    if not is_postgresql():
        model._default_manager.bulk_create(rows)
        return
    sql, columns, stamped = _insert(model)
    for field, row in itertools.product(stamped, rows):
        field.pre_save(row, add=True)
    given = _as_json([{column: vars(row)[name] for column, name in columns} for row in rows])
    for row, (pk,) in zip(rows, _run(sql, [given]), strict=True):
        row.pk, row._state.adding, row._state.db = pk, False, DEFAULT_DB_ALIAS


@functools.cache
def _insert(model: type[Model]) -> tuple[str, list[tuple[str, str]], list["Field[Any, Any]"]]:
    """The statement, each column with its attribute, and the fields that may stamp a row with the time."""
    table, fields = model._meta.db_table, [field for field in model._meta.concrete_fields if not field.primary_key]
    names = ", ".join(f'"{field.column}"' for field in fields)
    sql = f"INSERT INTO {table} ({names}) SELECT {names} FROM json_populate_recordset(NULL::{table}, %s) RETURNING id"
    times = [field for field in fields if isinstance(field, DateTimeField)]
    return sql, [(field.column, field.attname) for field in fields], list(times)


def insert_rows(model: type[Model], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Inserts thousands of rows, each with the named columns' values. The other columns get their defaults."""
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name.pop(name) for name in names]
    rest = [field for field in by_name.values() if not field.primary_key and field.get_default() is not None]
    complete = _written(rows, fields, rest)
    columns = [f'"{field.column}"' for field in (*fields, *rest)]
    target = f"{model._meta.db_table} ({', '.join(columns)})"
    with connection.cursor() as cursor:
        if not is_postgresql():
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", list(complete))
            return
        cursor.execute("DISCARD PLANS")  # foreign keys are checked by kept plans too
        with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in complete:
                copy.write_row(row)


def _written(rows: Iterable[Sequence[Any]], fields: Fields, rest: Fields) -> Iterator[Sequence[Any]]:
    """The rows as the database takes them, with the defaults of the `rest`. It converts a column at a time."""
    remaining, writers = iter(rows), [_writer(field) for field in fields]
    defaults = [itertools.repeat(_each(_writer(field), [field.get_default()])[0]) for field in rest]
    while part := list(itertools.islice(remaining, ROWS_AT_ONCE)):
        yield from zip(*map(_each, writers, zip(*part, strict=True)), *defaults, strict=False)


def _each(convert: Callable[[Any], Any] | None, column: Sequence[Any]) -> Sequence[Any]:
    return [None if value is None else convert(value) for value in column] if convert else column


def fetch(rows: "QuerySet[M]", *related: str) -> list[M]:
    """Like `list(rows.select_related(*related))`, at a third of the cost for hundreds of rows."""
    keys: list[Any] = [rows.model._meta.get_field(name) for name in related]
    parts = [("", rows.model), *((f"{key.name}__", key.related_model) for key in keys)]
    names = [prefix + field.attname for prefix, model in parts for field in model._meta.concrete_fields]
    try:
        sql, values = rows.values_list(*names).query.sql_with_params()
    except EmptyResultSet:
        return []
    with connection.cursor() as cursor:
        if not (found := cursor.execute(sql, values).fetchall()):
            return []
    columns = zip(*found, strict=True)
    own, *joined = (_instances(model, columns) for _, model in parts)
    for key, others in zip(keys, joined, strict=True):
        for instance, other in zip(own, others, strict=True):
            key.set_cached_value(instance, other)
    return own


def _instances(model: type[Model], columns: Iterator[Sequence[Any]]) -> list[Any]:
    """Takes as many columns as the model has. A row with no id, from a join that found nothing, gives None."""
    fields = model._meta.concrete_fields
    names, key = [field.attname for field in fields], fields.index(model._meta.pk)
    rows = zip(*[_each(_reader(field), next(columns)) for field in fields], strict=True)
    return [None if row[key] is None else _instance(model, zip(names, row, strict=True), is_new=False) for row in rows]


def update_rows(model: type[Model], names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Each row has the named columns' values, and then its id. They are numbers, truth values, text or None."""
    table = model._meta.db_table
    if rows and is_postgresql():
        changes = ", ".join(f'"{name}" = given."{name}"' for name in names)
        given = f"json_populate_recordset(NULL::{table}, %s) AS given"
        # Naming the ids too keeps PostgreSQL, which cannot count the records, from reading the whole table.
        which = f"{table}.id = given.id AND {table}.id = ANY(%s)"
        records = _as_json([dict(zip((*names, "id"), row, strict=True)) for row in rows])
        ids = _id_list(row[-1] for row in rows)
        _run(f"UPDATE {table} SET {changes} FROM {given} WHERE {which} RETURNING 1", [records, ids])
    elif rows:
        changes = ", ".join(f'"{name}" = %s' for name in names)
        with connection.cursor() as cursor:
            cursor.executemany(f"UPDATE {table} SET {changes} WHERE id = %s", rows)


def first_ids(rows: "QuerySet[M]", condition: "Condition", count: int) -> list[int]:
    """The ids of `rows.filter(condition)[:count]`. The SQL of `rows` is kept, so give the same queryset each time."""
    try:
        found, order, values = _search(rows, condition)
    except EmptyResultSet:
        return []
    return [pk for (pk,) in _run(f"{found} ORDER BY {order} LIMIT {count:d}", values)]


def _search(rows: "QuerySet[Any]", condition: "Condition | None") -> tuple[str, str, list[Any]]:
    found, order, values = _written_out(rows)
    also, more = condition.about(rows.model._meta.db_table) if condition else ("TRUE", [])
    return f"{found} AND {also}", order, values + more


def lock_first_row(rows: "QuerySet[M]", condition: "Condition | None", *related: str) -> M | None:
    """Locks the first of `rows.filter(condition)` that nobody else has locked. Call it inside a transaction."""
    try:
        found, order, values = _search(rows, condition)
    except EmptyResultSet:
        return None
    table = rows.model._meta.db_table
    lock = f"FOR NO KEY UPDATE OF {table} SKIP LOCKED" if is_postgresql() else ""
    while first := _run(f"{found} ORDER BY {order} LIMIT 1 {lock}", values):
        # That query may have begun before another taker committed, so ask again under the lock.
        sql, read = _select(rows.model, related, "", (), 0, False, (("id", False),))
        for row in _run(f"{sql} AND EXISTS ({found} AND {table}.id = t.id)", [first[0][0], *values]):
            locked: M = read(row)
            return locked
    return None


@functools.lru_cache(256)
def _written_out(rows: "QuerySet[Any]") -> tuple[str, str, list[Any]]:
    """The SQL of a filtered queryset up to its order, its order, and its values."""
    sql, values = (rows if rows.ordered else rows.order_by("pk")).values("pk").query.sql_with_params()
    if is_postgresql():
        # Text goes into the statement. A kept plan has to know which state it is for, or it may sort the whole table.
        places = (quote(str(value)).replace("%", "%%") if isinstance(value, str) else "%s" for value in values)
        sql, values = sql.replace("%%", "%%%%") % tuple(places), tuple(v for v in values if not isinstance(v, str))
    found, _, order = sql.rpartition(" ORDER BY ")
    return found, order, list(values)


def reserve_ids(model: type[Model], count: int) -> list[int]:
    """The ids that its next rows would have had. No row will have them."""
    table = model._meta.db_table
    if is_postgresql():
        taken = _run(
            "SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s::int)", [table, count]
        )
        return [pk for (pk,) in taken]
    _run("INSERT INTO sqlite_sequence SELECT %s, 0 WHERE %s NOT IN (SELECT name FROM sqlite_sequence)", [table, table])
    [(last,)] = _run("UPDATE sqlite_sequence SET seq = seq + %s WHERE name = %s RETURNING seq", [count, table])
    return list(range(last - count + 1, last + 1))


class Condition(Func):
    """Plain SQL for `filter`. `{row}` stands for the table that is filtered, and any other name for one of `values`."""

    output_field = BooleanField()

    def __init__(self, sql: str, **values: Any) -> None:
        super().__init__("pk")
        self.sql, self.values = sql, values

    def as_sql(self, compiler: Any, connection: Any, *_: Any, **__: Any) -> tuple[str, list[Any]]:
        return self.about(compiler.compile(self.get_source_expressions()[0])[0].rpartition(".")[0])

    def also(self, sql: str, **values: Any) -> "Condition":
        return Condition(f"{self.sql} AND {sql}", **self.values, **values)

    def about(self, row: str) -> tuple[str, list[Any]]:
        sql, values = _filled(self.sql, row, self.values)
        return f"({sql})", values


def run_query(sql: str, **values: Any) -> list[Any]:
    """The rows of a statement in which each `{name}` stands for one of `values`."""
    return _run(*_filled(sql, "", values))


def _filled(sql: str, row: str, values: dict[str, Any]) -> tuple[str, list[Any]]:
    text, names = _with_places(sql, row)
    if is_postgresql():
        return text, [values[name] for name in names]
    adapt = connection.ops.adapt_datetimefield_value
    return text, [adapt(value) if isinstance(value := values[name], datetime) else value for name in names]


@functools.lru_cache(512)
def _with_places(sql: str, row: str) -> tuple[str, list[str]]:
    names = re.findall(r"{(?!row})(\w+)}", sql)
    return sql.format(row=row, **dict.fromkeys(names, "%s")), names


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


def _run(sql: str, values: Sequence[Any]) -> list[Any]:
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
            joined.append((key, reader(key.related_model, inner, onward)))

        def read_row(row: Sequence[Any]) -> Model:
            values = dict(zip(names, _converted(list(row[own]), readers), strict=True))
            instance = _instance(of, values, is_new=False)
            for key, read_other in joined:
                key.set_cached_value(instance, values[key.attname] and read_other(row))
            return instance

        return read_row

    read = reader(model, "t", related, omit)
    locking = " FOR NO KEY UPDATE OF t" if lock and is_postgresql() else ""
    source = f"{' LEFT JOIN '.join(tables)} WHERE {_conditions('t', lookups)}"
    source += " AND NOT t.is_undone" if hasattr(model, "is_undone") else ""  # as its default manager does
    # Sorted by an expression, or PostgreSQL may walk a whole index in order to find a few rows.
    by = ", ".join(f"t.{name.lstrip('-')} * {-1 if name[0] == '-' else 1}" for name in order.split())
    tail = f"{f' ORDER BY {by}' if by else ''}{f' LIMIT {limit}' if limit else ''}{locking}"
    return f"SELECT {', '.join(columns)} FROM {source}{tail}", read


def _instance(model: type[M], values: dict[str, Any] | Iterable[tuple[str, Any]], *, is_new: bool) -> M:
    """Made as unpickling would make it, without `__init__`."""
    instance, state = model.__new__(model), ModelState()
    state.adding, state.db = is_new, None if is_new else DEFAULT_DB_ALIAS
    vars(instance).update(values, _state=state)
    return instance


@functools.cache
def _defaults(model: type[Model]) -> dict[str, Any]:
    """All of its unsaved rows share these, so a list or a dictionary among them must not be changed in place."""
    return {field.attname: field.get_default() for field in model._meta.concrete_fields}


def _split(model: type[Model], where: dict[str, Any]) -> tuple[Where, list[Any]]:
    values = [
        _id_list(value) if name.endswith("__in") else _stored(model, name.removesuffix("__gt"), value)
        for name, value in where.items()
        if value is not None
    ]
    return tuple((name, value is None) for name, value in where.items()), values


def _conditions(table: str, lookups: Where) -> str:
    among = "= ANY(%s)" if is_postgresql() else "IN (SELECT value FROM json_each(%s))"
    tests = []
    for name, is_null in lookups:
        *path, column = name.removesuffix("__gt").removesuffix("__in").split("__")
        test = "IS NULL" if is_null else {"__gt": "> %s", "__in": among}.get(name[-4:], "= %s")
        tests.append(f'{"_".join([table, *path])}."{column}" {test}')
    return " AND ".join(tests)


def _id_list(ids: Iterable[int]) -> str:
    """As one value, so that lists of any length share a statement."""
    return ("{%s}" if is_postgresql() else "[%s]") % ",".join([f"{pk:d}" for pk in ids])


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
    if not is_postgresql() and isinstance(field, DateTimeField):
        return lambda value: value.replace(tzinfo=UTC)
    return UUID if not is_postgresql() and isinstance(field, UUIDField) else None


def _writer(field: "Field[Any, Any]") -> Callable[[Any], Any] | None:
    if isinstance(field, DateTimeField | UUIDField):
        return functools.lru_cache(1)(lambda value: field.get_db_prep_save(field.to_python(value), connection))
    return _as_json if isinstance(field, JSONField) else None


def _as_json(value: Any) -> str:
    return to_json(value).decode()
