"""Cursor paging. A page costs the same wherever it is, and rows added meanwhile shift nothing."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

from django.core import signing
from django.db.models import Model, QuerySet
from pydantic import Field
from pydantic_core import to_jsonable_python
from rest_framework.request import Request

from judging.errors import Refused
from labeler.api.shapes import Query, Resource
from labeler.paging import rows_after

Row = TypeVar("Row", bound=Model)
Described = TypeVar("Described", bound=Resource)


class PageQuery(Query):
    limit: int = Field(100, ge=1, le=1000, description="The most results on a page.")
    cursor: str | None = Field(None, description="Where the page starts, as in the `next` of the page before.")


class Page(Resource, Generic[Described]):
    results: list[Described]
    next: str | None = Field(description="The path of the following page, or null on the last.")

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        return f"{params[0].__name__}Page"


def page_of(
    request: Request,
    query: PageQuery,
    rows: QuerySet[Row],
    order: Sequence[str],
    describe: Callable[[list[Row]], Iterable[Described]],
) -> Page[Described]:
    """The page of `rows` that the query asks for.

    `order` has to tell all rows apart. `describe` gets the whole page, so that it can fetch for all rows at once.
    """
    signer = signing.Signer(salt=f"cursor {rows.model._meta.label} {order}")
    if query.cursor:
        try:
            rows = rows.filter(rows_after(order, signer.unsign_object(query.cursor)))
        except signing.BadSignature:
            raise Refused("The cursor is not from this list. Take it from the `next` of a page.") from None
    found = list(rows.order_by(*order)[: query.limit + 1])
    following = None
    if len(found) > query.limit:
        found.pop()
        place = [functools.reduce(getattr, key.lstrip("-").split("__"), found[-1]) for key in order]
        parameters = request.query_params.copy()
        parameters["cursor"] = signer.sign_object(to_jsonable_python(place))
        following = f"{request.get_full_path().partition('?')[0]}?{parameters.urlencode()}"
    return Page(results=list(describe(found)), next=following)


def each(describe: Callable[[Row], Described]) -> Callable[[list[Row]], Iterable[Described]]:
    """Makes a `describe` for `page_of` from one for a single row, where rows need no further query."""
    return lambda rows: map(describe, rows)
