"""Clears away what has expired, and what killed processes left behind."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db.models import F, Q
from django.utils import timezone

from labeler.exchange.job_kinds import DRY_RUN
from labeler.jobs.models import Job
from labeler.pipelines.job_kinds import CLICK
from labeler.storage import PARTIAL
from labeler.webhooks.models import Delivery

ABANDONED_AFTER = timedelta(days=1)
DELIVERIES_KEPT = timedelta(days=30)


def tidy() -> None:
    now = timezone.now()
    Session.objects.filter(expire_date__lt=now).delete()
    # The request that makes a click's job deletes it, as does the command that makes a dry run.
    Job.objects.filter(Q(kind=CLICK.name) | Q(kind=DRY_RUN.name, user=None), created__lt=now - ABANDONED_AFTER).delete()
    # One whose event is still looked at would be made and sent again.
    passed = Q(event=None) | Q(event__lte=F("webhook__since"))
    Delivery.objects.filter(passed, due=None, created__lt=now - DELIVERIES_KEPT).delete()
    for partial in Path(settings.MEDIA_ROOT, PARTIAL).glob("*"):
        with suppress(FileNotFoundError):  # it has just been finished
            if partial.stat().st_mtime < (now - ABANDONED_AFTER).timestamp():
                partial.unlink()
