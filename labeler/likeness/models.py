"""A cache: every row here follows from the images and their marks, and is made again if it is missing."""

import uuid

from django.db import models
from django.db.models import Q

from labeler.datasets.models import Image, Mark
from labeler.projects.models import Project

MARKS, IMAGES = "marks", "images"  # the names of two spaces. The others are those of routes: see `words_space`.


class Space(models.Model):
    """Vectors that can be compared with each other, and the state of their index."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="spaces")
    name = models.TextField()
    key = models.UUIDField(default=uuid.uuid4)  # names the index's file
    revision = models.PositiveIntegerField(default=0)  # how often that was written
    indexed = models.BigIntegerField(default=0)  # the id of the last vector in it
    rated = models.PositiveIntegerField(default=0)  # how many vectors it had when all were last rated for oddness
    seen = models.BigIntegerField(default=0)  # the id of the last mark, or image, when the last whole pass began

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="space_is_unique")]

    @property
    def file_name(self) -> str:
        return f"likeness/{self.project_id}/{self.key.hex}.usearch"


class Vector(models.Model):
    space = models.ForeignKey(Space, models.CASCADE, related_name="vectors", db_index=False)
    image = models.ForeignKey(Image, models.CASCADE, related_name="vectors")
    # When a mark is replaced by one with the same bounds, as in relabelling, its vector goes to that.
    mark = models.OneToOneField(Mark, models.CASCADE, null=True, related_name="vector")
    numbers = models.BinaryField()  # see `vectors.packed`
    oddness = models.FloatField(null=True)  # of a mark, under its label

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["image", "space"], condition=Q(mark=None), name="one_vector_an_image")
        ]
        indexes = [models.Index(fields=["space", "id"]), models.Index(fields=["space", "oddness"])]


class Fingerprint(models.Model):
    """What copies of an image are found by. It needs no model."""

    image = models.OneToOneField(Image, models.CASCADE, related_name="fingerprint")
    numbers = models.BinaryField()
    is_compared = models.BooleanField(default=False)


class Copy(models.Model):
    """Two images that are near-duplicates. `image` has the lower id."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="+", db_index=False)
    other = models.ForeignKey(Image, models.CASCADE, related_name="+")
    score = models.FloatField()
    how = models.TextField()  # such as "mirrored and cropped"

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "other"], name="copy_is_unique")]

    @property
    def mirrored(self) -> bool:
        return "mirrored" in self.how
