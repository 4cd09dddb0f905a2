"""Keyset paging: the thousandth page costs what the first does."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    next: str  # the `after` of the following page, or empty on the last


def page_by_id(rows: QuerySet[Row], after: str | None, size: int, *, newest_first: bool = False) -> Page[Row]:
    if after and after.isdecimal() and len(after) < 19:
        rows = rows.filter(pk__lt=after) if newest_first else rows.filter(pk__gt=after)
    return _page(rows.order_by("-pk" if newest_first else "pk"), "pk", size)


def page_by_name(rows: QuerySet[Row], after: str | None, size: int) -> Page[Row]:
    return _page(rows.filter(name__gt=(after or "").replace("\0", "")).order_by("name"), "name", size)


def _page(rows: QuerySet[Row], key: str, size: int) -> Page[Row]:
    found = list(rows[: size + 1])
    return Page(found[:size], str(getattr(found[size - 1], key)) if len(found) > size else "")
