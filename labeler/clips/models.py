"""A clip's frames are ordinary images, and each index on a frame is an ordinary mark. These rows tie them together."""

from typing import Any

from django.db import models

from judging.rpx.catalogue import Facts
from judging.rpx.layout import MAX_SCENE, PHASES, ClipKey
from judging.rpx.mapping import MAX_TEXT
from judging.rpx.prompts import prompt_text
from labeler.accounts.models import User
from labeler.datasets.models import Image, Label
from labeler.projects.models import Project


class CatalogueObject(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="catalogue", db_index=False)
    source_id = models.CharField(max_length=MAX_TEXT)  # text, never a number: "18.2"
    name = models.CharField(max_length=MAX_TEXT)
    # As authored, and in order.
    colors = models.JSONField(default=list)
    materials = models.JSONField(default=list)
    functions = models.JSONField(default=list)
    categories = models.JSONField(default=list)
    edited = models.JSONField(default=list)  # the fields that a person has set, which no import changes
    # Only carried from import to export.
    object_id = models.TextField(blank=True)
    global_id = models.PositiveIntegerField(null=True)
    questionnaire_path = models.TextField(blank=True)
    data_path = models.TextField(blank=True)
    revision = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "source_id"], name="object_id_is_unique")]

    @property
    def prompt(self) -> str:
        return prompt_text(self.name, self.colors)

    def to_facts(self) -> Facts:
        values = {name: getattr(self, name) for name in Facts.model_fields}
        # Once edited, it is no longer what that revision says.
        return Facts.model_construct(**values | {"revision": "" if self.edited else self.revision})


class Clip(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="clips", db_index=False)
    name = models.TextField()  # "scene/phase", to sort and page by
    scene = models.CharField(max_length=MAX_SCENE)
    phase = models.CharField(max_length=3, choices=PHASES)
    is_name_guessed = models.BooleanField(default=False)  # its folders did not give both scene and phase
    folder = models.TextField(null=True)  # noqa: DJ001 - what its files' names start with, which may be nothing
    revision = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="clip_name_is_unique"),
            models.UniqueConstraint(fields=["project", "folder"], name="one_clip_a_folder"),
        ]

    @property
    def key(self) -> ClipKey:
        return ClipKey(self.scene, self.phase)


class NotOfDeleted(models.Manager["Frame"]):
    def get_queryset(self) -> models.QuerySet["Frame"]:
        return super().get_queryset().filter(models.Q(image=None) | models.Q(image__binned=0))


class Frame(models.Model):
    """Its image and its mask may come in either order, and one of them may never come."""

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="frames", db_index=False)
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=9)  # the number as its files spell it: "00012"
    image = models.OneToOneField(Image, models.CASCADE, null=True, related_name="frame")
    # The mask as imported. Once there is an image, its marks are what counts.
    mask = models.CharField(max_length=64, blank=True)  # the hash of the stored file
    mask_name = models.TextField(blank=True)
    indices = models.JSONField(default=list)
    accepted_by = models.TextField(blank=True)  # the rule's name, if it was imported as needing no review

    objects = NotOfDeleted()
    with_deleted = models.Manager["Frame"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["clip", "number"], name="frame_number_is_unique")]


class Track(models.Model):
    """One mask index through a whole clip, frames where it is hidden included."""

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="tracks", db_index=False)
    index = models.PositiveIntegerField()
    # Its marks have this label, which is merged into the object's. So giving an identity rewrites no mark.
    label = models.ForeignKey(Label, models.RESTRICT, related_name="+")
    # Entries of `mask_to_object.json`. A person's outranks the imported one.
    imported = models.JSONField(null=True)
    given = models.JSONField(null=True)
    given_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    given_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["clip", "index"], name="mask_index_is_unique")]

    @property
    def entry(self) -> dict[str, Any] | None:
        entry: dict[str, Any] | None = self.given or self.imported
        return entry

    @property
    def source_id(self) -> str:
        return str(self.entry["object"]["id"]) if self.entry else ""

    @property
    def name(self) -> str:
        return str(self.entry["object"]["name"]) if self.entry else ""
