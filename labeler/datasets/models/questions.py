"""Questions about images, and the scores of their answers."""

from functools import cached_property

from django.db import models

from judging.questions.instances import Instance, read_instance
from labeler.datasets.models.annotations import Annotation
from labeler.datasets.models.images import Image
from labeler.datasets.models.words import Kind
from labeler.projects.models import Project


class OnLiveImages(models.Manager["Question"]):
    def get_queryset(self) -> models.QuerySet["Question"]:
        return super().get_queryset().filter(image__binned=0)


class Question(models.Model):
    """An image's question. A second one on a picture gets an image of its own, which shares the stored file."""

    image = models.OneToOneField(Image, models.CASCADE, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="questions", db_index=False)
    instance_id = models.TextField()
    task = models.TextField(blank=True)
    row = models.JSONField()  # as it was imported. It holds the truth, so no reviewer is sent it.

    objects = OnLiveImages()
    with_deleted = models.Manager["Question"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "instance_id"], name="question_is_unique")]

    @cached_property
    def instance(self) -> Instance:
        return read_instance(self.row)


class Score(models.Model):
    """State: how an author's latest answer to a question scores against its truth. See `questions.py`."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="scores", db_index=False)
    author_kind = models.CharField(max_length=12, choices=Kind)
    author = models.TextField()
    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="+")
    witnesses = models.JSONField()  # the ids of its marks that the author stood by
    overall = models.FloatField()
    answer_reward = models.FloatField()
    annotation_reward = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "author_kind", "author"], name="score_is_unique")]
