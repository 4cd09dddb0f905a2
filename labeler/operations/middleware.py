import logging
import time
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from labeler.operations.metrics import REQUESTS, metrics
from labeler.operations.probes import health, readiness

PROBES = {"/healthz": health, "/readyz": readiness, "/metrics": metrics}
logger = logging.getLogger("labeler.requests")


class MonitoringMiddleware:
    """Answers probes, and measures every other request.

    It comes first, because probes arrive over plain HTTP at whatever address the machine has.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if probe := PROBES.get(request.path_info):
            return probe(request)
        started = time.perf_counter()
        response = self.get_response(request)
        seconds, status = time.perf_counter() - started, response.status_code
        # Not the path: those of sign-in links and invitations are secrets, and there is no end to their number.
        view = request.resolver_match.view_name if request.resolver_match else "other"
        if settings.METRICS_TOKEN:
            REQUESTS.labels(view, status).observe(seconds)
        if logger.isEnabledFor(logging.INFO):
            fields = {"method": request.method, "view": view, "status": status, "seconds": round(seconds, 4)}
            if member := getattr(request, "member", None):
                fields |= {"project": member.project.slug, "user": member.user.username}
            logger.info("%s %s %s in %.0f ms", request.method, view, status, seconds * 1000, extra=fields)
        return response


def forwarded_address(request: HttpRequest) -> str | None:
    """The client's address, which the proxy adds last. Whatever comes before is the client's own word."""
    return request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR")
