"""Images, their files and the counts of their states."""

from django.db import models
from django.db.models import Q

from judging.geometry import Size
from labeler.datasets.models.words import Split, State
from labeler.projects.models import Project


class Image(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="images", db_index=False)
    name = models.TextField()
    stem = models.TextField()  # in lower case, without folders or suffix: what annotation files find it by
    sha256 = models.CharField(max_length=64)
    format = models.CharField(max_length=10)
    width = models.PositiveIntegerField()  # upright
    height = models.PositiveIntegerField()
    orientation = models.PositiveSmallIntegerField(default=1)
    shuffle = models.PositiveIntegerField()  # its place in a queue with random order
    coco_id = models.BigIntegerField(null=True)  # in the first COCO file that listed it
    split = models.CharField(max_length=5, choices=Split, blank=True, default="", db_default="")
    teaching = models.FloatField(default=0, db_default=0)  # how much a model would learn from its review
    created = models.DateTimeField(auto_now_add=True)

    # State
    state = models.CharField(max_length=12, choices=State, default=State.UNMARKED)
    is_open = models.BooleanField(default=True)
    annotation = models.ForeignKey("Annotation", models.SET_NULL, null=True, related_name="+")
    version = models.BigIntegerField(default=0)  # the id of the last review that stands
    sureness = models.FloatField(default=1)  # the lowest score among its undecided marks
    judge_rejected = models.BooleanField(default=False)
    findings = models.TextField(default="")  # the names of broken STRAP rules, space-separated

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="image_name_is_unique")]
        indexes = [
            models.Index(fields=["project", "stem"]),
            models.Index(fields=["project", "coco_id"], condition=Q(coco_id__isnull=False), name="with_coco_id"),
            models.Index(fields=["project", "state", "name"]),
            models.Index(fields=["project", "state", "shuffle"]),
            models.Index(fields=["project", "name"], condition=~Q(findings=""), name="with_findings"),
            models.Index(fields=["project", "name"], condition=Q(is_open=True), name="open_by_name"),
            models.Index(fields=["project", "sureness", "id"], condition=Q(is_open=True), name="open_by_sureness"),
            models.Index(fields=["project", "shuffle", "id"], condition=Q(is_open=True), name="open_by_shuffle"),
            models.Index(
                fields=["project", "-judge_rejected", "sureness", "id"],
                condition=Q(is_open=True),
                name="open_by_judge",
            ),
            models.Index(
                fields=["project", "-teaching", "shuffle", "id"], condition=Q(is_open=True), name="open_by_teaching"
            ),
        ]

    @property
    def size(self) -> Size:
        return Size(self.width, self.height)


class Tally(models.Model):
    """State: so many images went from one state to another. See `tallies.py`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    old = models.CharField(max_length=12, choices=State, blank=True)
    new = models.CharField(max_length=12, choices=State)
    images = models.PositiveIntegerField()


class LinkedFile(models.Model):
    """An original that was registered where it lies, and has no copy in storage."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    path = models.TextField()
    stamp = models.TextField()  # its size and time of change when it was hashed
