from collections.abc import Iterable

from django.db.models.expressions import RawSQL


def among(ids: Iterable[int]) -> RawSQL:
    """For an `__in` lookup on hundreds of ids. Django prepares a list's values one by one, which outlasts the query."""
    return RawSQL(",".join([f"{pk:d}" for pk in ids]) or "NULL", ())
