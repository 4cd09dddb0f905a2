from django.db import models

from labeler.jobs.models import Lane


class Heartbeat(models.Model):
    """When any worker of a lane last said that it was alive."""

    lane = models.CharField(max_length=10, choices=Lane, primary_key=True)
    seen = models.DateTimeField()
