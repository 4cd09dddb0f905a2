"""Images, their files and the counts of their states."""

from datetime import UTC, datetime

from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Cast

from judging.geometry import Size
from labeler.datasets.models.words import Split, State
from labeler.projects.models import Project

PIXELS = Cast("width", models.BigIntegerField()) * F("height")


class NotDeleted(models.Manager["Image"]):
    def get_queryset(self) -> models.QuerySet["Image"]:
        return super().get_queryset().filter(binned=0)


class Image(models.Model):
    """`objects` and `project.images` leave out deleted ones. A join does not, and has to ask for `binned=0`."""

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
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")  # the import that brought it
    # When it was deleted, in microseconds since 1970, or 0. A null could not be a part of its name's unique key.
    binned = models.BigIntegerField(default=0, db_default=0)
    bin_job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+", db_index=False)
    # An erased image stays deleted. Its row has no name or file left, and only keeps other records' counts true.
    is_erased = models.BooleanField(default=False, db_default=False)
    created = models.DateTimeField(auto_now_add=True)

    # State. A deleted image has a blank state, is not open, and has no current marks.
    state = models.CharField(max_length=12, choices=State, default=State.UNMARKED)
    is_open = models.BooleanField(default=True)
    annotation = models.ForeignKey("Annotation", models.SET_NULL, null=True, related_name="+")
    version = models.BigIntegerField(default=0)  # the id of the last review that stands
    sureness = models.FloatField(default=1)  # the lowest score among its undecided marks
    mark_count = models.PositiveIntegerField(default=0, db_default=0)  # its current marks that are not rejected
    judge_rejected = models.BooleanField(default=False)
    findings = models.TextField(default="")  # the names of broken STRAP rules, space-separated

    objects = NotDeleted()
    with_deleted = models.Manager["Image"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name", "binned"], name="image_name_is_unique")]
        indexes = [
            models.Index(fields=["project", "id"], condition=Q(binned__gt=0, is_erased=False), name="in_the_bin"),
            models.Index(fields=["bin_job"], condition=Q(bin_job__isnull=False), name="deleted_by_job"),
            models.Index(fields=["sha256"]),
            models.Index(fields=["project", "stem"]),
            models.Index(fields=["project", "coco_id"], condition=Q(coco_id__isnull=False), name="with_coco_id"),
            models.Index(fields=["project", "state", "name"]),
            models.Index(fields=["project", "state", "shuffle"]),
            models.Index(fields=["project", "mark_count", "id"], name="images_by_marks"),
            models.Index(F("project"), PIXELS, F("id"), name="images_by_size"),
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

    @property
    def deleted(self) -> datetime | None:
        return datetime.fromtimestamp(self.binned / 1e6, UTC) if self.binned else None


class ImageTag(models.Model):
    """A word that a lead has put on a whole image, such as `night`. Marks have tags of their own."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="tags", db_index=False)
    name = models.CharField(max_length=80, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "name"], name="image_tag_is_unique")]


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
