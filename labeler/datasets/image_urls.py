import functools
from collections.abc import Callable

from django.urls import get_script_prefix, reverse

PLACE = "9" * 30  # which no id is


def image_url(name: str, slug: str, *rest: str) -> Callable[[int], str]:
    """Gives the URL of this name for any image's id. A page has hundreds, and `reverse` is slow."""
    before, _, after = project_url(name, slug, PLACE, *rest).rpartition(PLACE)
    return lambda image_id: f"{before}{image_id}{after}"


def project_url(name: str, slug: str, *rest: str) -> str:
    """Like `reverse`, for a URL that one page needs many times."""
    return _reversed(get_script_prefix(), name, slug, *rest)


@functools.lru_cache(512)
def _reversed(prefix: str, name: str, *args: str) -> str:
    return reverse(name, args=args)
