"""Which addresses a webhook may have: only those on hosts that the operator lists."""

from typing import TYPE_CHECKING

from django.conf import settings

from judging.errors import Refused

if TYPE_CHECKING:
    import httpx2

MAX_URL = 2000


def allowed_url(text: str) -> "httpx2.URL":
    """Parses an address, and refuses a host that is not listed.

    The library that will send to it does the parsing, so that the two cannot see different hosts.
    """
    import httpx2

    if not settings.WEBHOOK_HOSTS:
        raise Refused("This server sends no webhooks. Its operator can list hosts in TRUEMARK_WEBHOOK_HOSTS.")
    try:
        url = httpx2.URL(text)
    except (httpx2.InvalidURL, UnicodeError):
        raise Refused("That is not a web address.") from None
    if url.userinfo or len(text) > MAX_URL:
        raise Refused(f"The address takes no name or password, and at most {MAX_URL:,} characters.")
    if _origin(url) not in (_origin(httpx2.URL(host)) for host in settings.WEBHOOK_HOSTS):
        raise Refused(f"The address has to be on a host that the operator lists: {', '.join(settings.WEBHOOK_HOSTS)}.")
    return url


def _origin(url: "httpx2.URL") -> tuple[str, bytes, int | None]:
    return url.scheme, url.raw_host, url.port
