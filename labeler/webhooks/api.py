"""Webhooks and their deliveries."""

import json
from datetime import datetime
from typing import Annotated, Any, Literal

from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from labeler.api import Body, Page, PageQuery, Resource, each, endpoint, page_of
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.webhooks import change_webhooks
from labeler.webhooks.models import EVENTS, Delivery, Webhook

EventName = Annotated[str, Field(json_schema_extra={"enum": list(EVENTS)})]
DeliveryState = Literal["pending", "done", "failed"]


class WebhookResource(Resource):
    id: int
    url: str
    events: list[str]
    is_paused: bool = Field(description="Its deliveries wait. A receiver pauses it by answering 410.")
    created: datetime


class SecretWebhook(WebhookResource):
    secret: str = Field(description="Verifies deliveries, by the Standard Webhooks specification. Not shown again.")


class NewWebhook(Body):
    url: str = Field(description="On a host that the operator lists.")
    events: list[EventName] = list(EVENTS)


class WebhookChange(Body):
    """What is left out stays as it is."""

    url: str | None = None
    events: list[EventName] | None = None
    is_paused: bool | None = None


class DeliveryAttempt(Resource):
    time: datetime
    outcome: str


class DeliveryResource(Resource):
    id: int
    message_id: str = Field(description="Its `webhook-id` header.")
    name: str
    body: dict[str, Any]
    state: DeliveryState
    attempts: list[DeliveryAttempt]
    due: datetime | None = Field(description="When it is tried next.")
    created: datetime


class DeliveryQuery(PageQuery):
    state: DeliveryState | None = None


@endpoint("GET", Role.OWNER)
def list_webhooks(request: Request, member: Member, query: PageQuery) -> Page[WebhookResource]:
    """List the webhooks."""
    return page_of(request, query, member.project.webhooks.all(), ["pk"], each(WebhookResource.of))


@endpoint("POST", Role.OWNER, status=201)
def add_webhook(request: Request, member: Member, body: NewWebhook) -> SecretWebhook:
    """Have events posted to an address, from now on."""
    return SecretWebhook.of(change_webhooks.add_webhook(member.project, body.url, body.events))


@endpoint("PATCH", Role.OWNER)
def change_webhook(request: Request, member: Member, webhook_id: int, body: WebhookChange) -> WebhookResource:
    """Change a webhook, or pause it."""
    change_webhooks.change_webhook(webhook := _webhook(member, webhook_id), **body.model_dump())
    return WebhookResource.of(webhook)


@endpoint("DELETE", Role.OWNER)
def delete_webhook(request: Request, member: Member, webhook_id: int) -> None:
    """Delete a webhook, with its deliveries."""
    _webhook(member, webhook_id).delete()


@endpoint("POST", Role.OWNER)
def replace_webhook_secret(request: Request, member: Member, webhook_id: int) -> SecretWebhook:
    """Give a webhook a new secret, which signs every later attempt."""
    change_webhooks.replace_secret(webhook := _webhook(member, webhook_id))
    return SecretWebhook.of(webhook)


@endpoint("POST", Role.OWNER, status=202)
def test_webhook(request: Request, member: Member, webhook_id: int) -> DeliveryResource:
    """Send a `webhook.test` event, once."""
    return _delivery(change_webhooks.send_test(_webhook(member, webhook_id), member.user))


@endpoint("GET", Role.OWNER)
def list_deliveries(request: Request, member: Member, webhook_id: int, query: DeliveryQuery) -> Page[DeliveryResource]:
    """List a webhook's deliveries of the last 30 days, newest first."""
    deliveries = _webhook(member, webhook_id).deliveries.filter(**query.given("state"))
    return page_of(request, query, deliveries, ["-pk"], each(_delivery))


@endpoint("POST", Role.OWNER, status=202)
def send_delivery_again(request: Request, member: Member, webhook_id: int, delivery_id: int) -> DeliveryResource:
    """Send a delivery again now, with the same `webhook-id`."""
    change_webhooks.send_again(delivery := get_object_or_404(_webhook(member, webhook_id).deliveries, pk=delivery_id))
    return _delivery(delivery)


def _webhook(member: Member, webhook_id: int) -> Webhook:
    return get_object_or_404(member.project.webhooks, pk=webhook_id)


def _delivery(delivery: Delivery) -> DeliveryResource:
    return DeliveryResource.of(delivery, body=json.loads(delivery.body))
