from django.db import models

from labeler.projects.models import Project


class LabelTally(models.Model):
    """State: by how much some labels' counts changed. See `label_counts.py`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    changes = models.JSONField()  # lists of a label's id, a decision and a number of marks
