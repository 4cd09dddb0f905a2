"""Annotations and their marks."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from django.db import models
from django.db.models import Q

from judging import marks
from judging.palette import checked_colour, nth_colour
from judging.rle import PixelMask
from judging.strap.inventory import Scene
from judging.strap.repair import renamed
from labeler.accounts.models import User
from labeler.datasets.models.images import Image
from labeler.datasets.models.names import Label, Tag
from labeler.datasets.models.words import Decision, Kind
from labeler.statements import select


class Annotation(models.Model):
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
    created = models.DateTimeField(auto_now_add=True)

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


class StoredMark:
    """What a mark's row can say of itself, whether it was read as a model or by `current.py`."""

    __slots__ = ()
    if TYPE_CHECKING:
        pk: Any
        basis_id: Any
        shape: Any
        geometry: Any
        label_id: Any
        label: Any
        tag: Any
        color: Any
        score: Any
        mask: Any
        extra: Any
        strap: Any

    def to_mark(self) -> marks.Mark:
        strap = self.strap
        if strap and self.label and self.label.merged_into:
            strap = renamed(strap, self.label.name, self.label.merged_into.name)
        is_box = self.shape == "box"
        # It was checked when it was stored. Checking it again would decode its mask, and slow every export.
        mask = self.mask and PixelMask.model_construct(size=tuple(self.mask["size"]), counts=self.mask["counts"])
        return marks.Mark.unchecked(
            {
                "shape": self.shape,
                "box": tuple(self.geometry) if is_box else None,
                "points": () if is_box else tuple(map(tuple, self.geometry)),
                "label": self.label.current.name if self.label else None,
                "tag": self.tag.name if self.tag else None,
                "color": self.color,
                "score": self.score,
                "mask": mask,
                "extra": self.extra,
                "strap": strap,
            }
        )

    @property
    def paint(self) -> str:
        """The colour to draw it in, always as #rrggbb."""
        name = self.tag or (self.label and self.label.current)
        return checked_colour(self.color) or (name.colour if name else nth_colour(0))


class Mark(StoredMark, models.Model):
    # The database does not check this key, which would slow imports. It is the annotation's image, which is checked.
    image = models.ForeignKey(Image, models.CASCADE, related_name="marks", db_constraint=False)
    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="+")  # where it first appeared
    replaces = models.ForeignKey("self", models.CASCADE, null=True, related_name="+", db_index=False)
    # Set when a model only added a mask to that mark, whose verdicts then count for this one.
    basis = models.ForeignKey("self", models.CASCADE, null=True, related_name="+", db_index=False)
    position = models.PositiveIntegerField()  # a fix takes the place of the mark that it replaces
    shape = models.CharField(max_length=10)
    geometry = models.JSONField()  # a box's four numbers, or a list of points
    label = models.ForeignKey(Label, models.RESTRICT, null=True, related_name="marks")
    tag = models.ForeignKey(Tag, models.RESTRICT, null=True, related_name="+", db_index=False)
    color = models.TextField(null=True)  # noqa: DJ001 - fx tells an empty colour from none
    score = models.FloatField(null=True)
    mask = models.JSONField(null=True)
    extra = models.JSONField(default=dict)
    strap = models.JSONField(null=True)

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
            # These are nearly always null, and an index of nulls only slows imports and misleads SQLite.
            *(
                models.Index(fields=[name], condition=Q(**{f"{name}__isnull": False}), name=f"marks_with_{name}")
                for name in ("replaces", "basis", "tag")
            ),
        ]
