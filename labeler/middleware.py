"""Sends people back to the page that a form is on, when the form could not be acted on."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh

from judging.errors import Refused

UNSENT = "unsent"  # a message's tag, on which page.js fills the form in again


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        # htmx would follow the redirect and swap the sign-in page into a corner of this one.
        if getattr(request, "htmx", False):
            return HttpResponseClientRefresh()
        if request.method != "POST":
            return super().handle_no_permission(request, view_func)
        if request.path != reverse("sign-out"):
            text = "Your session had ended, so that form was not sent. Sign in, and send it again."
            messages.warning(request, text, extra_tags=UNSENT)
        return redirect_to_login(_page_of_form(request))


class RefusalMiddleware(MiddlewareMixin):
    """Shows why a form's action was refused, on the page that the form is on."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Refused):
            return None
        if request.method != "POST":
            return render(request, "refused.html", {"cause": exception}, status=400)
        messages.error(request, str(exception), extra_tags=UNSENT)
        if getattr(request, "htmx", False):
            return HttpResponseClientRefresh()
        return HttpResponseRedirect(_page_of_form(request))

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Explains a 405, which comes of opening a form's address from the browser's history or a bookmark."""
        if response.status_code != 405 or response.content:
            return response
        page = render(
            request, "refused.html", {"cause": "This address is not a page. Nothing was changed."}, status=405
        )
        page["Allow"] = response["Allow"]
        return page


def _page_of_form(request: HttpRequest) -> str:
    referer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referer, request.get_host()):
        return "/"
    path = urlsplit(referer)._replace(scheme="", netloc="").geturl()
    return path if path.startswith("/") and url_has_allowed_host_and_scheme(path, None) else "/"
