"""Queries that every decision runs, compiled once. Building a query costs Django more than running it costs PostgreSQL.

    @prepared
    def verdicts_on(image: Any) -> QuerySet[Verdict]:
        return Verdict.objects.filter(image=image)

    verdicts_on(7)  # a list

The function runs once, with a placeholder for each argument, so the query's form may not depend on their values.
"""

import copy
import functools
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet

Row = TypeVar("Row")


class Placeholder(Expression):
    def __init__(self, place: int) -> None:
        super().__init__(output_field=Field())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


def prepared(build: Callable[..., "QuerySet[Any, Row]"]) -> Callable[..., list[Row]]:
    @functools.cache
    def compiled(arguments: int) -> tuple[Any, ...]:
        rows = build(*map(Placeholder, range(arguments)))
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        return rows, compiler, *compiler.as_sql()

    @functools.wraps(build)
    def run(*values: Any) -> list[Row]:
        rows, compiler, sql, parameters = compiled(len(values))
        connection = connections[DEFAULT_DB_ALIAS]
        given = [connection.ops.adapt_datetimefield_value(v) if isinstance(v, datetime) else v for v in values]
        filled = [given[one.place] if isinstance(one, Placeholder) else one for one in parameters]
        # Django still turns the result into rows, through copies that answer with what was compiled.
        rows, compiler = rows.all(), copy.copy(compiler)
        compiler.connection, compiler.as_sql = connection, lambda: (sql, filled)
        rows.query.get_compiler = lambda *_, **__: compiler
        return list(rows)

    return run
