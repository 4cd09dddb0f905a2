import functools
from collections.abc import Callable

from django.urls import get_script_prefix, reverse

PLACE = "9" * 30  # which no id is


def image_url(name: str, slug: str, *rest: str) -> Callable[[int], str]:
    """Gives the URL of this name for any image's id. A page has hundreds, and `reverse` is slow."""
    before, after = _around(get_script_prefix(), name, slug, *rest)
    return lambda image_id: f"{before}{image_id}{after}"


@functools.lru_cache(512)
def _around(prefix: str, name: str, slug: str, *rest: str) -> tuple[str, str]:
    before, _, after = reverse(name, args=[slug, PLACE, *rest]).rpartition(PLACE)
    return before, after
