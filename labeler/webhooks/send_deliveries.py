"""Sends deliveries, signed by the Standard Webhooks specification. Each arrives, or is shown as failed."""

import asyncio
import logging
import threading
import time
import uuid
from contextlib import closing
from datetime import timedelta
from http import HTTPStatus

import httpx2
import standardwebhooks
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from judging.errors import Refused
from judging.routes.calls import wait_in
from labeler.jobs.loops import outlasting_the_database
from labeler.webhooks.addresses import allowed_url
from labeler.webhooks.collect_events import collect_events
from labeler.webhooks.models import Delivery, Webhook

TIMEOUT_SECONDS = 15  # for a whole attempt, however slowly the receiver trickles its answer
WAITS = (5, 60, 300, 1800, 2 * 3600, 5 * 3600, 10 * 3600, 14 * 3600, 20 * 3600, 24 * 3600)  # three days in all
POLL_SECONDS = 1
KEPT_ATTEMPTS = 30
logger = logging.getLogger(__name__)


def keep_delivering() -> None:
    """Sends deliveries for ever, beside a worker's jobs. Each receiver with something due gets a thread."""
    while True:
        try:
            with outlasting_the_database():
                for webhook in claim_webhooks():
                    threading.Thread(target=_deliver_in_thread, args=[webhook], daemon=True).start()
        except Exception:
            logger.exception("Webhooks could not be collected")
        time.sleep(POLL_SECONDS)


def claim_webhooks() -> list[Webhook]:
    """Collects new events, and leases the webhooks that have something due."""
    for webhook in Webhook.objects.select_related("project"):
        collect_events(webhook)
    now, lease = timezone.now(), uuid.uuid4()
    due = Delivery.objects.filter(webhook=OuterRef("pk"), due__lte=now)
    free = Webhook.objects.filter(Exists(due), is_paused=False).exclude(lease_expires__gt=now)
    if not free.exists():  # an idle worker only reads
        return []
    free.update(lease=lease, lease_expires=now + _lease_time())
    return list(Webhook.objects.filter(lease=lease))


def deliver_due(webhook: Webhook) -> None:
    """Sends what is due, in turn. If the process dies, the lease runs out and the delivery is still due."""
    held = Webhook.objects.filter(pk=webhook.pk, lease=webhook.lease)
    while held.filter(is_paused=False).update(lease_expires=timezone.now() + _lease_time()):
        due = Delivery.objects.filter(webhook__in=held, due__lte=timezone.now()).select_related("webhook")
        if (delivery := due.order_by("due", "pk").first()) is None:
            break
        if not connection.in_atomic_block:
            connection.close()  # dead receivers must not use up the database's connections
        _store(held, delivery, *_attempt(delivery))
    held.update(lease=None, lease_expires=None)


def _deliver_in_thread(webhook: Webhook) -> None:
    with closing(connection), outlasting_the_database(pause=0):
        deliver_due(webhook)


def _lease_time() -> timedelta:
    return settings.JOB_LEASE + timedelta(seconds=TIMEOUT_SECONDS)


def _attempt(delivery: Delivery) -> tuple[str, int, float]:
    """Sends it once. Returns a few words on the outcome, the status or 0, and how long we are asked to wait."""
    now = timezone.now()
    signer = standardwebhooks.Webhook(delivery.webhook.secret)
    headers = {
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(delivery.message_id, now, delivery.body),
        "content-type": "application/json",
        "user-agent": "Truemark",
    }
    try:
        url = allowed_url(delivery.webhook.url)  # the operator may have struck its host off since
        answer = asyncio.run(asyncio.wait_for(_post(url, delivery.body, headers), TIMEOUT_SECONDS))
    except Refused as cause:
        return str(cause), 0, 0
    except TimeoutError:
        return f"No answer in {TIMEOUT_SECONDS} s", 0, 0
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
        # Not a protocol error's own words, which can quote what the receiver sent.
        why = str(error) if isinstance(error, httpx2.ConnectError) else type(error).__name__
        return f"It cannot be reached: {why:.200}", 0, 0
    note = ", a redirect, which is not followed" * answer.is_redirect
    note += ", so the webhook is paused" * (answer.status_code == HTTPStatus.GONE)
    return f"Status {answer.status_code}{note}", answer.status_code, wait_in(answer.headers) or 0


async def _post(url: httpx2.URL, body: str, headers: dict[str, str]) -> httpx2.Response:
    """Posts without reading the answer's body, so that its size costs nothing and the log shows none of it."""
    client = httpx2.AsyncClient(follow_redirects=False, timeout=None)
    async with client, client.stream("POST", url, content=body, headers=headers) as answer:
        return answer


@transaction.atomic
def _store(held: QuerySet[Webhook], delivery: Delivery, outcome: str, status: int, asked_wait: float) -> None:
    if not held.select_for_update().exists():
        return
    now, state, due = timezone.now(), Delivery.State.FAILED, None
    if 200 <= status < 300:
        state = Delivery.State.DONE
    elif delivery.event and delivery.failures < len(WAITS):  # a test is sent once, since someone is watching
        wait = max(WAITS[delivery.failures], min(asked_wait, WAITS[-1]))
        state, due = Delivery.State.PENDING, now + timedelta(seconds=wait)
    attempts = [*delivery.attempts, {"time": now.isoformat(), "outcome": outcome}][-KEPT_ATTEMPTS:]
    failures = delivery.failures + (state != Delivery.State.DONE)
    Delivery.objects.filter(pk=delivery.pk).update(state=state, due=due, attempts=attempts, failures=failures)
    if status == HTTPStatus.GONE:
        held.update(is_paused=True)
