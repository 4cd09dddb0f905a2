from django.db import models

from labeler.accounts.models import User
from labeler.projects.models import Project


class Event(models.Model):
    """Written in the transaction that made the change, so there is a row exactly when the change was kept."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="events", db_index=False)
    name = models.CharField(max_length=40)  # a noun and a past participle, such as `model.trained`
    details = models.JSONField(default=dict)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["project", "name", "id"])]
