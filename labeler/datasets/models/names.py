"""Labels and tags, and the rest of the label schema."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from django.db import models
from pydantic import ValidationError

from judging.label_schema import Definition, Skeleton
from judging.palette import nth_colour
from labeler.projects.models import Project


class Name(models.Model):
    project = models.ForeignKey(Project, models.CASCADE)
    name = models.TextField()
    digest = models.CharField(max_length=64)  # an fx label is free text, and can be too long for an index
    number = models.PositiveIntegerField()  # from 1 in each project; picks the colour

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="%(class)s_is_unique")]

    @property
    def colour(self) -> str:
        return nth_colour(self.number)


class Tag(Name):
    pass


class Hold(models.TextChoices):
    """Why a name is kept out of the list. Exports leave its marks out."""

    HELD = "held"  # a model or a file brought it to a closed list, and a lead has yet to decide
    DROPPED = "dropped"


class Label(Name):
    # Renaming and merging only set this, so no mark is rewritten and an open editor's old name still works.
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="aliases")
    is_listed = models.BooleanField(default=False)  # not while it is only the text of a note
    place = models.PositiveIntegerField(null=True)  # in the list, if not `number`; the first nine have digit keys
    category = models.JSONField(null=True)  # as a COCO file gave it, without the name
    class_number = models.PositiveIntegerField(null=True)  # in YOLO and class masks, from 0; kept when it is merged
    color = models.CharField(max_length=7, blank=True, default="")  # if a lead chose one
    # A `Definition`. It is here, and null if there is none, so that checking a mark against it costs no query.
    defined = models.JSONField(null=True)
    hold = models.CharField(max_length=7, choices=Hold, blank=True, default="")

    @property
    def colour(self) -> str:
        return self.color or super().colour

    @cached_property
    def definition(self) -> Definition:
        """What the schema says of it. Until it is defined, that is the skeleton that its COCO category came with."""
        if self.defined is not None:
            return Definition.model_validate(self.defined)
        category = self.category or {}
        points, edges = category.get("keypoints"), category.get("skeleton")
        if points and isinstance(points, list):
            for lines in (edges or (), ()):  # a file's edges may be unusable when its points are not
                with suppress(ValidationError, TypeError, ValueError):
                    first = 0 if any(0 in line for line in lines) else 1  # COCO counts from 1, but not every tool does
                    joined = [(start - first, end - first) for start, end in lines]
                    return Definition(skeleton=Skeleton(points=list(map(str, points)), edges=joined))
        return Definition()

    @property
    def in_coco(self) -> dict[str, Any]:
        """Its COCO category without the name: what a file gave, with the schema's skeleton."""
        if not (self.defined and (skeleton := self.definition.skeleton)):
            return self.category or {}
        edges = [[start + 1, end + 1] for start, end in skeleton.edges]
        return (self.category or {}) | {"keypoints": list(skeleton.points), "skeleton": edges}

    @property
    def current(self) -> "Label":
        return self.merged_into if self.merged_into_id and self.merged_into else self


class LabelSchema(models.Model):
    """Whether a project's list of labels is closed. With no such row, it is open."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    is_closed = models.BooleanField(default=False)


class LabelExample(models.Model):
    """A mark whose crop shows reviewers what its label means."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    mark = models.OneToOneField("datasets.Mark", models.CASCADE, related_name="example")
