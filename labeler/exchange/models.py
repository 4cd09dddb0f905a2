from django.db import models

from labeler.datasets.models import Image
from labeler.jobs.models import Item, Job
from labeler.projects.models import Project


class Waiting(models.Model):
    """Marks that came before their image. Their file is read again when an image with this stem arrives."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="waiting")  # the file's, in its own import
    image = models.TextField()  # as the file names it
    stem = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["project", "stem"])]


class Staged(models.Model):
    """An image that a dry run would have added, so that its marks can be checked against it."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="+", db_index=False)
    name = models.TextField()
    stem = models.TextField()
    fields = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["job", "stem"])]


class ImageFields(models.Model):
    """What a file said about an image as a whole, such as its licence. It is kept for exports."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="+")
    values = models.JSONField()
