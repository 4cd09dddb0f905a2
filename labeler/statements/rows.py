"""Reads and writes a model's rows, by statements that are built once from its columns."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC
from typing import Any, TypeVar
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import DateTimeField, Field, JSONField, Model, QuerySet, UUIDField
from django.db.models.base import ModelState
from pydantic_core import from_json, to_json

from labeler.statements.running import is_postgresql, run

M = TypeVar("M", bound=Model)
Fields = Sequence["Field[Any, Any]"]
Where = tuple[tuple[str, bool], ...]  # each lookup, and whether its value is None

ROWS_AT_ONCE = 250  # that are converted together. PostgreSQL stores one part while the next is converted.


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
    sql, read = select_statement(model, related, order, omit, limit, lock, lookups)
    return [read(row) for row in run(sql, values)]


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
    return len(run(sql, [*(_stored(model, *change) for change in changes.items()), *values]))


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
    for row, (pk,) in zip(rows, run(sql, [given]), strict=True):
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
        run(f"UPDATE {table} SET {changes} FROM {given} WHERE {which} RETURNING 1", [records, ids])
    elif rows:
        changes = ", ".join(f'"{name}" = %s' for name in names)
        with connection.cursor() as cursor:
            cursor.executemany(f"UPDATE {table} SET {changes} WHERE id = %s", rows)


def reserve_ids(model: type[Model], count: int) -> list[int]:
    """The ids that its next rows would have had. No row will have them."""
    table = model._meta.db_table
    if is_postgresql():
        taken = run("SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s::int)", [table, count])
        return [pk for (pk,) in taken]
    run("INSERT INTO sqlite_sequence SELECT %s, 0 WHERE %s NOT IN (SELECT name FROM sqlite_sequence)", [table, table])
    [(last,)] = run("UPDATE sqlite_sequence SET seq = seq + %s WHERE name = %s RETURNING seq", [count, table])
    return list(range(last - count + 1, last + 1))


@functools.cache
def select_statement(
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
