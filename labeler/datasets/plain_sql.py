"""Writes rows by the thousand, without the cost of a model instance for each."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from django.db import connection
from django.db.models import DateTimeField, Field, JSONField, Model, UUIDField
from pydantic_core import to_json


def insert_rows(model: type[Model], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row has the named columns' values. The others get their defaults."""
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    given = [by_name.pop(name) for name in names]
    rest = [field for field in by_name.values() if not field.primary_key and field.get_default() is not None]
    defaults = [_converter(field)(field.get_default()) for field in rest]
    converted = [(place, convert) for place, field in enumerate(given) if (convert := _converter(field)) is not _as_is]

    def complete(row: Sequence[Any]) -> list[Any]:
        values = [*row, *defaults]
        for place, convert in converted:
            if values[place] is not None:
                values[place] = convert(values[place])
        return values

    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(quote(str(field.column)) for field in (*given, *rest))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Foreign keys are checked by a plan that is kept. One made while the table was small scans all of it.
            cursor.execute("DISCARD PLANS")
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(complete(row))
        else:
            places = ", ".join(["%s"] * (len(given) + len(rest)))
            cursor.executemany(f"INSERT INTO {target} VALUES ({places})", list(map(complete, rows)))


def update_rows(model: type[Model], names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Each row has the named columns' values, and then its id. They are numbers, truth values, text or None."""
    table, columns = connection.ops.quote_name(model._meta.db_table), list(map(connection.ops.quote_name, names))
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            changes = ", ".join(f"{column} = given.{column}" for column in columns)
            given = f"json_populate_recordset(NULL::{table}, %s) AS given"
            records = to_json([dict(zip((*names, "id"), row, strict=True)) for row in rows]).decode()
            # Naming the ids too keeps PostgreSQL, which cannot count the records, from reading the whole table.
            which = f"{table}.id = given.id AND {table}.id = ANY(%s)"
            cursor.execute(f"UPDATE {table} SET {changes} FROM {given} WHERE {which}", [records, [r[-1] for r in rows]])
        else:
            changes = ", ".join(f"{column} = %s" for column in columns)
            cursor.executemany(f"UPDATE {table} SET {changes} WHERE id = %s", rows)


def _converter(field: "Field[Any, Any]") -> Callable[[Any], Any]:
    if isinstance(field, JSONField):
        return _as_json
    if isinstance(field, DateTimeField | UUIDField):
        return functools.lru_cache(1)(lambda value: field.get_db_prep_save(field.to_python(value), connection))
    return _as_is


def _as_json(value: Any) -> str:
    return to_json(value).decode()


def _as_is(value: Any) -> Any:
    return value
