"""Prometheus metrics. Requests are counted by each web process; everything about jobs is read from their table."""

import logging
import os
from collections.abc import Iterator

from django.conf import settings
from django.db import Error
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from labeler.jobs.models import UNFINISHED, Item, Lane
from labeler.operations.heartbeats import live_lanes

COUNTED_STATES = (*UNFINISHED, Item.State.FAILED)  # counting the done ones would cost more as projects grow
REQUESTS = Histogram(
    "truemark_request_seconds", "How long requests took, by the URL's name.", ["view", "status"], registry=None
)
logger = logging.getLogger(__name__)


def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.METRICS_TOKEN
    if not token:
        return HttpResponse("Set TRUEMARK_METRICS_TOKEN to get metrics.\n", "text/plain", 404)
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        return HttpResponse("The metrics token is needed.\n", "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    registry = CollectorRegistry()
    is_shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
    registry.register(MultiProcessCollector(None) if is_shared else REQUESTS)  # type: ignore[no-untyped-call]
    registry.register(JobCollector())
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class JobCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            gauges = [_items(), _workers()]
        except Error as error:
            logger.warning("The metrics of jobs cannot be read: %s", error)
            gauges = []
        yield GaugeMetricFamily("truemark_database_up", "Whether the database answers.", bool(gauges))
        yield from gauges


def _items() -> GaugeMetricFamily:
    rows = Item.objects.filter(state__in=COUNTED_STATES).values_list("lane", "state").annotate(Count("pk"))
    counts = {(lane, state): count for lane, state, count in rows}
    gauge = GaugeMetricFamily("truemark_job_items", "Items of jobs.", labels=["lane", "state"])
    for lane in Lane.values:
        for state in COUNTED_STATES:
            gauge.add_metric([lane, state.value], counts.get((lane, state), 0))
    return gauge


def _workers() -> GaugeMetricFamily:
    gauge, live = GaugeMetricFamily("truemark_worker_up", "Whether a lane has a worker.", labels=["lane"]), live_lanes()
    for lane in Lane.values:
        gauge.add_metric([lane], lane in live)
    return gauge
