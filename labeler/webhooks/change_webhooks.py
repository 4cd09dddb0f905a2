"""What a project's owner can do with its webhooks."""

import base64
import secrets
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.events.models import Event
from labeler.projects.models import Project
from labeler.webhooks.addresses import allowed_url
from labeler.webhooks.collect_events import collect_events, new_delivery
from labeler.webhooks.models import EVENTS, Delivery, Webhook

MAX_WEBHOOKS = 20
TEST = "webhook.test"


def add_webhook(project: Project, url: str, events: Sequence[str]) -> Webhook:
    """Adds a webhook, which gets what happens from now on."""
    allowed_url(url)
    if project.webhooks.count() >= MAX_WEBHOOKS:
        raise Refused(f"A project has at most {MAX_WEBHOOKS} webhooks.")
    return project.webhooks.create(url=url, events=_known(events), secret=_new_secret(), since=_latest_event())


@transaction.atomic
def change_webhook(
    webhook: Webhook, url: str | None = None, events: Sequence[str] | None = None, is_paused: bool | None = None
) -> None:
    """Changes what is given. What is None stays as it is."""
    if url is not None:
        allowed_url(url)
        webhook.url = url
    if events is not None and _known(events) != webhook.events:
        latest = _latest_event()
        collect_events(webhook)
        webhook.events, webhook.since = _known(events), latest
        webhook.save(update_fields=["events", "since"])
    if is_paused is not None:
        webhook.is_paused = is_paused
    webhook.save(update_fields=["url", "is_paused"])


def replace_secret(webhook: Webhook) -> None:
    webhook.secret = _new_secret()
    webhook.save(update_fields=["secret"])


def send_test(webhook: Webhook, user: User) -> Delivery:
    delivery = new_delivery(webhook, TEST, timezone.now(), {"user": user.username}, None)
    delivery.save()
    return delivery


def send_again(delivery: Delivery) -> None:
    delivery.state, delivery.failures, delivery.due = Delivery.State.PENDING, 0, timezone.now()
    delivery.save(update_fields=["state", "failures", "due"])


def _known(events: Sequence[str]) -> list[str]:
    if not events or set(events) - EVENTS.keys():
        raise Refused(f"Choose at least one event, from: {', '.join(EVENTS)}.")
    return [name for name in EVENTS if name in events]


def _new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def _latest_event() -> int:
    return Event.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
