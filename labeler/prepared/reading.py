"""Queries that are compiled once.

    @prepared
    def verdicts_on(image: Any) -> QuerySet[Verdict]:
        return Verdict.objects.filter(image=image)

    verdicts_on(7)  # a list of rows, or of values if one column is asked for

The function runs once, with a placeholder for each argument, and PostgreSQL makes one plan for all values. So neither
the query's form nor its best plan may depend on them. This is the one module that relies on Django's SQL compiler.
"""

import functools
from collections.abc import Callable, Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.base import ModelState

from labeler.prepared.running import run

Row = TypeVar("Row")
Reader = Callable[[Sequence[Any]], Any]


class Placeholder(Expression):
    def __init__(self, place: int) -> None:
        super().__init__(output_field=Field())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


def prepared(build: Callable[..., "QuerySet[Any, Row]"]) -> Callable[..., list[Row]]:
    @functools.cache
    def compiled(arguments: int) -> Callable[[Sequence[Any]], list[Row]]:
        return _compile(build(*map(Placeholder, range(arguments))))

    return functools.wraps(build)(lambda *values: compiled(len(values))(values))


def _compile(rows: "QuerySet[Any, Row]") -> Callable[[Sequence[Any]], list[Row]]:
    assert not rows.query.annotation_select, "annotations are not read"
    compiler: Any = rows.query.get_compiler(DEFAULT_DB_ALIAS)
    sql, parameters = compiler.as_sql()
    columns = [column for column, _, _ in compiler.select]
    converters = compiler.get_converters(columns)
    read: Reader = tuple if len(columns) > 1 else itemgetter(0)
    if not rows.query.values_select:
        read = _reader(compiler.klass_info, columns)
    is_postgresql = connection.vendor == "postgresql"
    if is_postgresql:  # constants are written out, so that the plan can allow for them
        quote = compiler.connection.Database.sql.quote
        sql %= tuple(f"${one.place + 1}" if isinstance(one, Placeholder) else quote(one) for one in parameters)

    def fetch(values: Sequence[Any]) -> list[Row]:
        if not is_postgresql:
            given = [connection.ops.adapt_datetimefield_value(v) if isinstance(v, datetime) else v for v in values]
            values = [given[one.place] if isinstance(one, Placeholder) else one for one in parameters]
        found = run(sql, values)
        return list(map(read, compiler.apply_converters(found, converters) if converters else found))

    return fetch


def _reader(selected: dict[str, Any], columns: Sequence[Any]) -> Reader:
    """Makes an instance, with those of `select_related`, as unpickling would. `__init__` takes far longer."""
    assert not selected.get("reverse"), "relations are followed only forwards"
    model, places = selected["model"], selected["select_fields"]
    names, own = [columns[place].target.attname for place in places], slice(places[0], places[-1] + 1)
    related = [(one["field"].name, _reader(one, columns)) for one in selected.get("related_klass_infos", ())]
    key = places[names.index(model._meta.pk.attname)]

    def read(row: Sequence[Any]) -> Model | None:
        if row[key] is None:
            return None
        instance: Model = object.__new__(model)
        state = ModelState()
        vars(state).update(adding=False, db=DEFAULT_DB_ALIAS, fields_cache={name: get(row) for name, get in related})
        vars(instance).update(zip(names, row[own], strict=True), _state=state)
        return instance

    return read
