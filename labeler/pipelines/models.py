from django.db import models

from labeler.accounts.models import User
from labeler.datasets.models import Annotation, Image, Verdict
from labeler.jobs.models import Job
from labeler.projects.models import Project


class Pipeline(models.Model):
    """The plan that runs on each new image."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="pipeline")
    plan = models.JSONField()


class Call(models.Model):
    """One call to a model, whatever came of it. The good ones are also the cache."""

    RUNNING = "running"

    job = models.ForeignKey(Job, models.CASCADE, related_name="calls")
    subject = models.TextField()  # the name of the item that it was for
    route = models.TextField()
    digest = models.CharField(max_length=64, db_index=True)  # of the first request; further tries share it
    outcome = models.CharField(max_length=16, default=RUNNING)
    error = models.TextField(blank=True)
    reply = models.TextField(blank=True)
    picture = models.CharField(max_length=64, blank=True)  # the hash of an edit's stored result
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cost = models.FloatField(default=0)  # while it runs, and if its end is unknown, the most that it could cost
    seconds = models.FloatField(default=0)
    created = models.DateTimeField(auto_now_add=True)
    # A running call holds one of its route's places until then, and a rate-limited one holds them all.
    holds_until = models.DateTimeField(null=True, db_index=True)


class Spending(models.Model):
    """A job's budget, and the running total of its calls' costs, written with each call."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="spending")
    budget = models.FloatField()
    spent = models.FloatField(default=0)


class RouteLock(models.Model):
    """Locked while a route's places are counted, since workers of different jobs share them."""

    route = models.TextField(unique=True)


class OfLivePictures(models.Manager["Take"]):
    def get_queryset(self) -> models.QuerySet["Take"]:
        return super().get_queryset().filter(picture__binned=0)


class Take(models.Model):
    """One attempt in a regenerate or repair loop: a picture of its own, or an annotation of the image."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="takes")
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    number = models.PositiveSmallIntegerField()
    picture = models.ForeignKey(Image, models.CASCADE, related_name="as_take")
    annotation = models.ForeignKey(Annotation, models.CASCADE, null=True, related_name="+")
    verdict = models.ForeignKey(Verdict, models.CASCADE, null=True, related_name="+")
    loop = models.CharField(max_length=64, blank=True)  # a hash of the plan, once its loop has run to its end

    objects = OfLivePictures()
    with_deleted = models.Manager["Take"]()


class LearnedModel(models.Model):
    """A detector that was trained on a project's reviewed images. Its weights are a stored file."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="learned_models", db_index=False)
    number = models.PositiveIntegerField()
    weights = models.CharField(max_length=64)  # the file's hash
    images = models.ManyToManyField(Image, related_name="taught")  # those that it learned from
    reviewed = models.PositiveIntegerField()  # how many there were to choose from
    examples = models.JSONField()  # how many objects of each label it learned from
    scores = models.JSONField()  # see `judging.learning.scores`
    in_use = models.BooleanField(default=False)  # it is the route `learned`
    note = models.TextField(blank=True)  # why it was not put to use
    seconds = models.FloatField()
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="learned_model_number_is_unique"),
            models.UniqueConstraint(fields=["project"], condition=models.Q(in_use=True), name="one_model_in_use"),
        ]
