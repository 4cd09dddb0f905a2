from django.db import models

from labeler.accounts.models import User
from labeler.datasets.models import Image
from labeler.projects.models import Project


class Lane(models.TextChoices):
    """A group of workers. Each lane has its own, so that hours of model work never hold up an export."""

    FILES = "files"
    EXPORTS = "exports"
    MODELS = "models"  # run on this machine, one at a time
    HOSTED = "hosted"  # calls to other servers, which are mostly waiting
    CLICKS = "clicks"  # someone in the editor is waiting for the answer
    TRAINING = "training"  # minutes of every core, at a low priority


COMMAND_LANE = "command"  # no worker serves it: its items are for the command that made them


class Job(models.Model):
    """Work that runs outside a request. Its state is not stored, and follows from its items."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=20)
    title = models.TextField()
    settings = models.JSONField(default=dict)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    after = models.ForeignKey("self", models.CASCADE, null=True, related_name="followers")  # waits for this one
    error = models.TextField(blank=True)  # a cause that stopped every item
    created = models.DateTimeField(auto_now_add=True)
    # A large job's items by state, kept once it has ended: see `progress.py`.
    final_counts = models.JSONField(null=True)
    revision = models.PositiveIntegerField(default=0)  # how often it was given more to do
    is_open = models.BooleanField(default=False)  # its `job.ended` event has yet to be recorded

    class Meta:
        indexes = [models.Index(fields=["id"], condition=models.Q(is_open=True), name="open_jobs")]


class Item(models.Model):
    class State(models.TextChoices):
        PENDING = "pending", "Waiting"
        RUNNING = "running"
        DONE = "done"
        SKIPPED = "skipped"
        FAILED = "failed"
        CANCELLED = "cancelled"

    job = models.ForeignKey(Job, models.CASCADE, related_name="items", db_index=False)
    lane = models.CharField(max_length=10, choices=Lane)
    stage = models.PositiveSmallIntegerField(default=0)  # waits until its job's earlier stages have ended
    name = models.TextField()
    image = models.ForeignKey(Image, models.CASCADE, null=True, related_name="+")
    payload = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    waits = models.PositiveSmallIntegerField(default=0)  # how often a service has told it to come back later
    not_before = models.DateTimeField(null=True)
    lease = models.UUIDField(null=True)  # only the worker that holds this may store a result
    lease_expires = models.DateTimeField(null=True)
    outcome = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["state", "lane", "job", "stage", "id"]),
            models.Index(fields=["job", "state", "stage", "id"]),
            models.Index(fields=["job", "name"]),
        ]


UNFINISHED = (Item.State.PENDING, Item.State.RUNNING)
