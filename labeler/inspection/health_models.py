"""A random audit of accepted marks, which estimates how many of them are wrong."""

from django.db import models

from labeler.accounts.models import User
from labeler.datasets.models import Mark
from labeler.projects.models import Project


class ErrorEstimate(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="error_estimates")
    accepted = models.PositiveIntegerField()  # how many marks it was drawn from
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)


class DrawnMark(models.Model):
    """It is judged as it was drawn, whatever has been done to it since."""

    class Answer(models.TextChoices):
        ACCEPT = "accept"
        REJECT = "reject"
        SKIP = "skip"

    estimate = models.ForeignKey(ErrorEstimate, models.CASCADE, related_name="drawn")
    mark = models.ForeignKey(Mark, models.CASCADE, related_name="+")
    answer = models.CharField(max_length=6, choices=Answer, blank=True)
    # Who answered. Until then, who has it in hand, and since when.
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    when = models.DateTimeField(null=True)
