"""What a load balancer and an orchestrator ask."""

import logging

from django.conf import settings
from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse, JsonResponse

from labeler.operations.heartbeats import live_lanes
from labeler.storage import require_room

logger = logging.getLogger(__name__)


def health(request: HttpRequest) -> HttpResponse:
    """Answers while the process runs. It spares the database, which restarting the web server would not bring back."""
    return HttpResponse("ok", content_type="text/plain")


def readiness(request: HttpRequest) -> HttpResponse:
    """Answers 200 if the database and the storage work. Reviewing needs neither a worker nor the broker."""
    parts = {}
    for name, probe in (("database", live_lanes), ("storage", _probe_storage)):
        try:
            probe()
            parts[name] = "ok"
        except Exception as error:
            logger.warning("The %s is not ready: %s", name, error)
            parts[name] = "down"
    return JsonResponse(parts, status=503 if "down" in parts.values() else 200)


def _probe_storage() -> None:
    require_room(settings.DATA_DIR)  # which holds SQLite's file, also when the others are in a bucket
    default_storage.probe()  # type: ignore[attr-defined]
