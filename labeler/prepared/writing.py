"""Writes that are the same statement for any number of rows. SQLite serves few people, and goes through the ORM."""

import functools
from collections.abc import Collection
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Model
from pydantic_core import to_json

from labeler.prepared.running import run


def insert(*rows: Model) -> None:
    """As `bulk_create`, for rows of one model. Each value must have its column's type already."""
    if not rows:
        return
    model = type(rows[0])
    if connection.vendor != "postgresql":
        model._default_manager.bulk_create(rows)
        return
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    given = to_json([{field.column: field.pre_save(row, add=True) for field in fields} for row in rows]).decode()
    sql = _insert_sql(model._meta.db_table, tuple(field.column for field in fields))
    for row, (pk,) in zip(rows, run(sql, [given]), strict=True):
        row.pk, row._state.adding, row._state.db = pk, False, DEFAULT_DB_ALIAS


def update(model: type[Model], ids: Collection[int], values: dict[str, Any], **only_if: Any) -> int:
    """As `filter(pk__in=ids, **only_if).update(**values)`. Columns go by their own names, and none may hold JSON."""
    if connection.vendor != "postgresql":
        return model._default_manager.filter(pk__in=ids, **only_if).update(**values)
    sql = _update_sql(model._meta.db_table, tuple(values), tuple(only_if))
    return len(run(sql, ["{" + ",".join(map(str, ids)) + "}", *values.values(), *only_if.values()]))


@functools.cache
def _insert_sql(table: str, columns: tuple[str, ...]) -> str:
    names = ", ".join(f'"{name}"' for name in columns)
    return f"INSERT INTO {table} ({names}) SELECT {names} FROM json_populate_recordset(NULL::{table}, $1) RETURNING id"


@functools.cache
def _update_sql(table: str, changed: tuple[str, ...], compared: tuple[str, ...]) -> str:
    pairs = [f'"{name}" = ${place}' for place, name in enumerate([*changed, *compared], start=2)]
    conditions = " AND ".join(["id = ANY($1)", *pairs[len(changed) :]])
    return f"UPDATE {table} SET {', '.join(pairs[: len(changed)])} WHERE {conditions} RETURNING id"
