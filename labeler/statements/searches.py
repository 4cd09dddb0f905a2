"""Conditions in plain SQL, and searches for the first rows of a queryset that meet one."""

import functools
import re
from datetime import datetime
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import BooleanField, Func, QuerySet
from psycopg.sql import quote

from labeler.statements.rows import M, select_statement
from labeler.statements.running import is_postgresql, run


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
    return run(*_filled(sql, "", values))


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


def has_rows(rows: "QuerySet[M]") -> bool:
    """Like `rows.exists()`. The SQL of `rows` is kept, so give the same queryset each time."""
    found, _, values = _written_out(rows)
    return bool(run(f"{found} LIMIT 1", values))


def first_ids(rows: "QuerySet[M]", condition: Condition, count: int) -> list[int]:
    """The ids of `rows.filter(condition)[:count]`. The SQL of `rows` is kept, so give the same queryset each time."""
    try:
        found, order, values = _search(rows, condition)
    except EmptyResultSet:
        return []
    return [pk for (pk,) in run(f"{found} ORDER BY {order} LIMIT {count:d}", values)]


def _search(rows: "QuerySet[Any]", condition: Condition | None) -> tuple[str, str, list[Any]]:
    found, order, values = _written_out(rows)
    also, more = condition.about(rows.model._meta.db_table) if condition else ("TRUE", [])
    return f"{found} AND {also}", order, values + more


def lock_first_row(rows: "QuerySet[M]", condition: Condition | None, *related: str) -> M | None:
    """Locks the first of `rows.filter(condition)` that nobody else has locked. Call it inside a transaction."""
    try:
        found, order, values = _search(rows, condition)
    except EmptyResultSet:
        return None
    table = rows.model._meta.db_table
    lock = f"FOR NO KEY UPDATE OF {table} SKIP LOCKED" if is_postgresql() else ""
    while first := run(f"{found} ORDER BY {order} LIMIT 1 {lock}", values):
        # That query may have begun before another taker committed, so ask again under the lock.
        sql, read = select_statement(rows.model, related, "", (), 0, False, (("id", False),))
        for row in run(f"{sql} AND EXISTS ({found} AND {table}.id = t.id)", [first[0][0], *values]):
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
