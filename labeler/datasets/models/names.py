"""Labels and tags."""

from django.db import models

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


class Label(Name):
    # Renaming and merging only set this, so no mark is rewritten and an open editor's old name still works.
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="aliases")
    is_listed = models.BooleanField(default=False)  # not while it is only the text of a note
    place = models.PositiveIntegerField(null=True)  # in the list, if not `number`; the first nine have digit keys
    category = models.JSONField(null=True)  # as a COCO file gave it, without the name
    class_number = models.PositiveIntegerField(null=True)  # in YOLO and class masks, from 0; kept when it is merged

    @property
    def current(self) -> "Label":
        return self.merged_into if self.merged_into_id and self.merged_into else self
