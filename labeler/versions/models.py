"""A version refers to rows that never change, and copies the little that can."""

from functools import cached_property

from django.db import models

from labeler.accounts.models import User
from labeler.datasets.models import Image
from labeler.jobs.models import Job
from labeler.projects.models import Project
from labeler.versions.count_contents import Counts

MAX_NAME = 80


class Version(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="versions", db_index=False)
    name = models.CharField(max_length=MAX_NAME)
    note = models.TextField(blank=True)
    filters = models.JSONField(default=dict)  # which chose its images
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    made = models.DateTimeField(null=True)  # the moment that it shows. Null until its job has stored all of it.
    # As they were at that moment
    project_names = models.JSONField(default=dict)  # its `name` and `slug`
    labels = models.JSONField(default=list)  # each label's columns
    label_ids = models.JSONField(default=list)  # one for each. Restoring an archive moves these, and not those above.
    keypoints = models.JSONField(default=list)  # pairs of a label's name and the points that its skeletons have
    groups = models.JSONField(default=dict)  # `Counts`
    certificates = models.JSONField(default=list)  # as a manifest states them
    audit = models.JSONField(null=True)  # an estimate of how many of its accepted labels are wrong

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="version_name_is_unique")]

    @cached_property
    def counts(self) -> Counts:
        return Counts.read(self.groups)

    @cached_property
    def erased(self) -> int:
        """How many of its images have been erased, which takes their rows out of every version."""
        return self.counts.total_images - self.images.count() if self.made else 0


class VersionImage(models.Model):
    """One image as a version holds it. Ids that are not foreign keys go with the image, and so need no index."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="images", db_index=False)
    image = models.ForeignKey(Image, models.CASCADE, related_name="+", db_index=False)
    name = models.TextField()  # the image's, for the order
    state = models.CharField(max_length=12)
    is_rejected = models.BooleanField()  # which a round of blind reviews hides from the state
    has_question = models.BooleanField()
    split = models.CharField(max_length=5, blank=True)  # its own, or that of its clip or its takes
    dealt_with = models.TextField(blank=True)  # its clip's name or its first take's hash, if it has either
    coco_id = models.BigIntegerField()
    fields = models.JSONField(null=True)
    annotation = models.BigIntegerField(null=True)
    marks = models.JSONField()  # ids, in order
    decisions = models.TextField()  # a letter for each mark
    judge_scores = models.JSONField(null=True)  # one for each mark, if any has one
    verdicts = models.JSONField()  # ids
    revoked = models.JSONField(null=True)  # the ids among those that a revoked certificate gave

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "version"], name="version_image_is_unique")]
        indexes = [models.Index(fields=["version", "name"])]


class Comparison(models.Model):
    """What changed from one version to another. Neither can change, so it is worked out once."""

    old = models.ForeignKey(Version, models.CASCADE, related_name="+", db_index=False)
    new = models.ForeignKey(Version, models.CASCADE, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # if it is too large for a request
    is_done = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["old", "new"], name="comparison_is_unique")]


class Difference(models.Model):
    """So many changes of one kind to one image, or to its marks with one label."""

    class Kind(models.TextChoices):
        IMAGES_ADDED = "images-added", "Images added"
        IMAGES_REMOVED = "images-removed", "Images removed"
        IMAGES_MOVED = "images-moved", "Images moved to another split"
        IMAGES_FINISHED = "images-finished", "Images finished"
        IMAGES_REOPENED = "images-reopened", "Images no longer finished"
        IMAGES_REJECTED = "images-rejected", "Images rejected"
        IMAGES_DESCRIBED = "images-described", "Images with another answer or scene"
        MARKS_ADDED = "marks-added", "Marks added"
        MARKS_REMOVED = "marks-removed", "Marks rejected or removed"
        MARKS_RELABELLED = "marks-relabelled", "Marks relabelled"
        MARKS_RESHAPED = "marks-reshaped", "Marks moved or reshaped"
        MARKS_EDITED = "marks-edited", "Marks with other attributes"
        MARKS_ACCEPTED = "marks-accepted", "Marks accepted"
        MARKS_REOPENED = "marks-reopened", "Marks no longer accepted"

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="differences", db_index=False)
    image = models.ForeignKey(Image, models.CASCADE, related_name="+", db_index=False)
    name = models.TextField()  # the image's, for the order
    kind = models.CharField(max_length=20, choices=Kind)
    label = models.TextField(blank=True)  # as the new version names it
    was = models.TextField(blank=True)  # the label that relabelled marks had
    count = models.PositiveIntegerField()

    class Meta:
        indexes = [models.Index(fields=["comparison", "name"]), models.Index(fields=["image", "comparison"])]
