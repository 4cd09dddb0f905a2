from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh

from judging.errors import Refused


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        # htmx would follow the redirect and swap the sign-in page into a corner of this one.
        if getattr(request, "htmx", False):
            return HttpResponseClientRefresh()
        return super().handle_no_permission(request, view_func)


class RefusalMiddleware(MiddlewareMixin):
    """Shows why a form's action was refused, on the page that the form is on."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Refused) or request.method != "POST":
            return None
        messages.error(request, str(exception))
        if getattr(request, "htmx", False):
            return HttpResponseClientRefresh()
        back = request.headers.get("Referer", "")
        return HttpResponseRedirect(back if url_has_allowed_host_and_scheme(back, request.get_host()) else "/")
