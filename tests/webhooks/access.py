from labeler.webhooks.change_webhooks import send_test

RULES = {
    "owner": "webhooks GET, webhooks, webhook GET, webhook, send-again, api-webhooks GET, api-webhooks, "
    "api-webhook PATCH, api-webhook DELETE, api-webhook-secret, api-test-webhook, api-deliveries GET, api-send-again",
}


def furnish(project, user, values):
    webhook = project.webhooks.create(url="http://127.0.0.1:1/", events=["job.ended"], secret="whsec_AAAA", since=0)
    return {"webhook_id": webhook.pk, "delivery_id": send_test(webhook, user).pk}
