"""Annotations and their marks."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

from django.db import models
from django.db.models import Q

from judging import marks
from judging.strap.inventory import Scene
from labeler.accounts.models import User
from labeler.datasets.models.images import Image
from labeler.datasets.models.mark_codec import COLUMNS, mark_to_columns
from labeler.datasets.models.mark_codec import StoredMark as StoredMark  # the first migration names it here
from labeler.datasets.models.names import Label, Tag
from labeler.datasets.models.undoable import Undoable, by_job
from labeler.datasets.models.words import Decision, Kind
from labeler.statements import select


class Annotation(Undoable):
    image = models.ForeignKey(Image, models.CASCADE, related_name="annotations")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    author_kind = models.CharField(max_length=12, choices=Kind)
    author = models.TextField()
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # A fix shares its untouched marks with its parent, so that their ids and verdicts carry over.
    kept = models.JSONField(default=list)
    scene = models.JSONField(null=True)  # set on an inventory
    answer = models.TextField(blank=True, default="")  # to the image's question; the marks are its witnesses
    # Stored, but never the current one: a blind opinion, or marks that arrived after a review.
    aside = models.BooleanField(default=False)
    source = models.CharField(max_length=64, blank=True)  # a hash of the file or the model run
    left_out = models.FloatField(null=True)  # the best score among the detections that the threshold left out
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [by_job("annotations")]

    @property
    def only_adds_masks(self) -> bool:
        """A model builds on another annotation only to give its boxes masks."""
        return self.author_kind == Kind.MODEL and self.parent_id is not None

    @property
    def same_ids(self) -> list[int | None]:
        """Those whose verdicts count for this one."""
        return [self.pk, self.parent_id] if self.only_adds_masks else [self.pk]

    def mark_rows(self) -> list["Mark"]:
        if not self.kept:
            return select(Mark, "label__merged_into", "tag", order="position id", annotation_id=self.pk)
        return list(Mark.objects.filter(Q(annotation=self) | Q(pk__in=self.kept)).named())

    @cached_property
    def marks_as_read(self) -> list["Mark"]:
        """Read once. An annotation's marks never change, but their state columns may have since."""
        return self.mark_rows()


def scene_of(annotation: Annotation | None) -> Scene | None:
    return Scene.model_validate(annotation.scene) if annotation and annotation.scene is not None else None


class MarkQuerySet(models.QuerySet["Mark"]):
    def named(self) -> Self:
        return self.select_related("label__merged_into", "tag").order_by("position", "pk")


class Mark(StoredMark, models.Model):
    # The database checks a mark's annotation, which ties it to its image and its project. Checking the image, the label
    # and the tag too would slow imports and add nothing, since labels and tags are deleted only with their project.
    image = models.ForeignKey(Image, models.CASCADE, related_name="marks", db_constraint=False)
    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="+")  # where it first appeared
    replaces = models.ForeignKey("self", models.CASCADE, null=True, related_name="+", db_index=False)
    # Set when a model only added a mask to that mark, whose verdicts then count for this one.
    basis = models.ForeignKey("self", models.CASCADE, null=True, related_name="+", db_index=False)
    position = models.PositiveIntegerField()  # a fix takes the place of the mark that it replaces
    shape = models.CharField(max_length=10)
    geometry = models.JSONField()  # a box's four numbers, or a list of points
    label = models.ForeignKey(Label, models.RESTRICT, null=True, related_name="marks", db_constraint=False)
    tag = models.ForeignKey(Tag, models.RESTRICT, null=True, related_name="+", db_index=False, db_constraint=False)
    color = models.TextField(null=True)  # noqa: DJ001 - fx tells an empty colour from none
    score = models.FloatField(null=True)
    mask = models.JSONField(null=True)
    extra = models.JSONField(default=dict)
    strap = models.JSONField(null=True)
    keypoints = models.JSONField(null=True)

    # State
    is_current = models.BooleanField(default=False)
    decision = models.CharField(max_length=6, choices=Decision, blank=True)
    judge_score = models.FloatField(null=True)

    objects = MarkQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["label", "decision", "score"], condition=Q(is_current=True), name="current_marks"),
            # Without it, SQLite answers "has this image such a mark?" by going through all of the label's.
            models.Index(fields=["image", "label", "decision"], condition=Q(is_current=True), name="current_by_image"),
            # Versions and exports ask which keypoints are in use, and most projects have none.
            models.Index(fields=["id"], condition=Q(shape="skeleton"), name="skeletons"),
            # These are nearly always null, and an index of nulls only slows imports and misleads SQLite.
            *(
                models.Index(fields=[name], condition=Q(**{f"{name}__isnull": False}), name=f"marks_with_{name}")
                for name in ("replaces", "basis", "tag")
            ),
        ]

    @classmethod
    def of(
        cls, value: marks.Mark, labels: Mapping[str | None, Label], tags: Mapping[str | None, Tag], **own: Any
    ) -> Self:
        """An unsaved row. `own` has the columns that are no part of the value."""
        row = cls(**dict(zip(COLUMNS, mark_to_columns(value, {}, {}), strict=True)), **own)
        row.label, row.tag = labels.get(value.label), tags.get(value.tag)
        return row
