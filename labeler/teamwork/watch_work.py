"""Notices when a queue or an assignment is finished, and sends mail. A worker does it, so that no reviewer waits."""

import logging
import time
from contextlib import suppress

from django.db import transaction
from django.db.models import Max

from labeler.errors import Conflict
from labeler.events.models import Event
from labeler.events.record_events import record_event
from labeler.jobs.loops import outlasting_the_database
from labeler.projects.models import Project
from labeler.review.models import Assignment, Queue
from labeler.review.queues import has_work
from labeler.teamwork.assign_work import end_assignment
from labeler.teamwork.notices import mail_notices
from labeler.teamwork.progress import is_finished, people_of

POLL_SECONDS = 10
FULL_LOOK = 60  # polls, after which even quiet projects are looked at, since events can commit out of order
logger = logging.getLogger(__name__)


def keep_watching() -> None:
    """Runs for ever, beside a worker's jobs."""
    while True:
        seen = 0
        for _ in range(FULL_LOOK):
            time.sleep(POLL_SECONDS)
            try:
                with outlasting_the_database():
                    seen = record_finished(seen)
                    mail_notices()
            except Exception:
                logger.exception("Queues, assignments and mail could not be looked after")


def record_finished(seen: int = 0) -> int:
    """Looks at the projects with an event after `seen`, or at all. Returns the id of the last event."""
    last: int = Event.objects.aggregate(last=Max("pk", default=0))["last"]
    projects = Project.objects.all()
    if seen:
        projects = projects.filter(pk__in=Event.objects.filter(pk__gt=seen).values("project"))
    for queue in Queue.objects.filter(project__in=projects).select_related("project"):
        _look_at(queue)
    for assignment in Assignment.objects.filter(project__in=projects, ended=None):
        finish_if_done(assignment)
    return last


def finish_if_done(assignment: Assignment) -> None:
    if assignment.ended or not is_finished(assignment):
        return
    with suppress(Conflict), transaction.atomic():  # another worker got there first
        end_assignment(assignment)
        about = {"name": assignment.name, "assignees": [user.username for user in people_of(assignment)]}
        record_event(assignment.project_id, "assignment.finished", assignment=assignment.pk, **about)


def _look_at(queue: Queue) -> None:
    if (now := has_work(queue)) == queue.has_work:
        return
    with transaction.atomic():
        if Queue.objects.filter(pk=queue.pk, has_work=queue.has_work).update(has_work=now) and not now:
            record_event(queue.project_id, "queue.finished", queue=queue.pk, name=queue.name)
