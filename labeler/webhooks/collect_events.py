"""Makes a delivery of each event that a webhook asks for. A worker does it, so that no request waits."""

import json
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef
from django.utils import timezone

from labeler.events.models import Event
from labeler.webhooks.models import Delivery, Webhook

BATCH = 500
# Ids are given out before their transactions commit, so a lower one can appear after a higher one.
SETTLED_AFTER = timedelta(hours=1)


def collect_events(webhook: Webhook) -> None:
    settled = timezone.now() - SETTLED_AFTER
    events = Event.objects.filter(project=webhook.project_id, name__in=webhook.events, pk__gt=webhook.since)
    last = events.filter(created__lt=settled).order_by("-pk").values_list("pk", flat=True).first()
    new = events.filter(~Exists(webhook.deliveries.filter(event=OuterRef("pk")))).select_related("user").order_by("pk")
    while batch := list(new[:BATCH]):
        made = [
            new_delivery(
                webhook, one.name, one.created, {"user": one.user and one.user.username, **one.details}, one.pk
            )
            for one in batch
        ]
        Delivery.objects.bulk_create(made, ignore_conflicts=True)  # another worker may be doing the same
    if last:
        Webhook.objects.filter(pk=webhook.pk, since__lt=last).update(since=last)


def new_delivery(webhook: Webhook, name: str, time: datetime, data: dict[str, Any], event: int | None) -> Delivery:
    body = json.dumps({"type": name, "timestamp": time.isoformat(), "data": {"project": webhook.project.slug, **data}})
    return Delivery(webhook=webhook, event=event, name=name, body=body, due=timezone.now())
