from django.urls import path

from labeler.api import route
from labeler.webhooks import api, pages

project_pages = [
    path("webhooks/", pages.webhooks, name="webhooks"),
    path("webhooks/<int:webhook_id>/", pages.webhook, name="webhook"),
    path("webhooks/<int:webhook_id>/deliveries/<int:delivery_id>/again/", pages.send_again, name="send-again"),
]
project_api = [
    route("webhooks/", api.list_webhooks, api.add_webhook, name="api-webhooks"),
    route("webhooks/<int:webhook_id>/", api.change_webhook, api.delete_webhook, name="api-webhook"),
    route("webhooks/<int:webhook_id>/secret/", api.replace_webhook_secret, name="api-webhook-secret"),
    route("webhooks/<int:webhook_id>/test/", api.test_webhook, name="api-test-webhook"),
    route("webhooks/<int:webhook_id>/deliveries/", api.list_deliveries, name="api-deliveries"),
    route(
        "webhooks/<int:webhook_id>/deliveries/<int:delivery_id>/again/", api.send_delivery_again, name="api-send-again"
    ),
]
