from collections.abc import Iterable

from django.db.models.expressions import RawSQL


def among(ids: Iterable[int]) -> RawSQL:
    """A list of ids as SQL, for an `__in` lookup on hundreds: Django prepares a plain list slower than it runs."""
    return RawSQL(",".join([f"{pk:d}" for pk in ids]) or "NULL", ())
