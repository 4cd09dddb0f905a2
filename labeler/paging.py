"""Keyset paging: the thousandth page costs what the first does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.db.models import Model, Q, QuerySet

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    next: str  # the `after` of the following page, or empty on the last


def page_by_id(rows: QuerySet[Row], after: str | None, size: int, *, newest_first: bool = False) -> Page[Row]:
    if after and after.isdecimal() and len(after) < 19:
        rows = rows.filter(pk__lt=after) if newest_first else rows.filter(pk__gt=after)
    return first_page(rows.order_by("-pk" if newest_first else "pk"), "pk", size)


def page_by_name(rows: QuerySet[Row], after: str | None, size: int) -> Page[Row]:
    return first_page(rows.filter(name__gt=(after or "").replace("\0", "")).order_by("name"), "name", size)


def first_page(rows: QuerySet[Row], key: str, size: int) -> Page[Row]:
    found = list(rows[: size + 1])
    return Page(found[:size], str(getattr(found[size - 1], key)) if len(found) > size else "")


def rows_after(order: Sequence[str], place: Sequence[Any]) -> Q:
    """The rows that come after the one whose columns have these values."""
    name, beyond = order[0].lstrip("-"), "lt" if order[0].startswith("-") else "gt"
    later = Q((f"{name}__{beyond}", place[0]))
    if len(order) == 1:
        return later
    # The first condition is implied by the second, but it is the one that an index can seek to.
    return Q((f"{name}__{beyond}e", place[0])) & (later | rows_after(order[1:], place[1:]))
