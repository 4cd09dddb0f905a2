import uuid

from django.db import models

from labeler.projects.models import Project

EVENTS = {
    "job.ended": "A job ended",
    "queue.finished": "A queue was finished",
    "assignment.finished": "An assignment was finished",
    "model.trained": "A model was trained",
    "version.made": "A version was made",
    "certificate.issued": "A certificate was issued",
    "certificate.revoked": "A certificate was revoked",
}


class Webhook(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="webhooks")
    url = models.TextField()
    secret = models.TextField()  # whole, since it signs each delivery
    events = models.JSONField()  # names from `EVENTS`
    is_paused = models.BooleanField(default=False)  # its deliveries wait
    since = models.BigIntegerField()  # the id of an event. None up to it still needs a delivery.
    # One thread at a time sends to a receiver, so a dead one holds up only its own deliveries.
    lease = models.UUIDField(null=True)
    lease_expires = models.DateTimeField(null=True)
    created = models.DateTimeField(auto_now_add=True)


class Delivery(models.Model):
    """One event for one webhook, with every attempt to send it."""

    class State(models.TextChoices):
        PENDING = "pending", "Waiting"
        DONE = "done", "Delivered"
        FAILED = "failed"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    event = models.BigIntegerField(null=True)  # its id, or null for a test
    name = models.CharField(max_length=40)
    key = models.UUIDField(default=uuid.uuid4)
    body = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    failures = models.PositiveSmallIntegerField(default=0)  # since it was last asked for
    attempts = models.JSONField(default=list)  # each one's `time` and `outcome`
    due = models.DateTimeField(null=True, db_index=True)  # null once it has ended
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["webhook", "event"], name="one_delivery_an_event")]

    @property
    def message_id(self) -> str:
        """The `webhook-id` header. It is the same at every attempt, so that a receiver can drop repeats."""
        return f"msg_{self.key.hex}"
