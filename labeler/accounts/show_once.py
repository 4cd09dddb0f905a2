"""Carries a new secret across the redirect after a form, so that a reload makes no second one.

It travels in a signed cookie, since a session would put it in the database.
"""

from collections.abc import Callable

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.cache import add_never_cache_headers

COOKIE = "truemark_once"
SECONDS = 120


def redirect_showing(request: HttpRequest, path: str, **values: str) -> HttpResponse:
    response = HttpResponseRedirect(path)
    signed = signing.dumps(values, salt=_salt(request, path))
    response.set_cookie(COOKIE, signed, SECONDS, secure=settings.SESSION_COOKIE_SECURE, httponly=True, samesite="Lax")
    return response


def render_showing(request: HttpRequest, render: Callable[[dict[str, str]], HttpResponse]) -> HttpResponse:
    """Calls `render` with the values that were sent to this page, or with none, and forgets them."""
    try:
        signed = request.COOKIES.get(COOKIE, "")
        values = signing.loads(signed, salt=_salt(request, request.get_full_path()), max_age=SECONDS)
    except signing.BadSignature:
        return render({})
    response = render(values)
    response.delete_cookie(COOKIE, samesite="Lax")
    add_never_cache_headers(response)
    return response


def _salt(request: HttpRequest, path: str) -> str:
    return f"{COOKIE} {request.user.pk} {path}"
