from django.db import models

from labeler.projects.models import Project


class Loop(models.Model):
    """How a project learns. It has a row once a lead has said what the team is looking for, or has trained a model."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="loop")
    keeps_learning = models.BooleanField(default=False)
    due_at = models.PositiveIntegerField(default=0)  # the number of reviewed images at which to try the next training
