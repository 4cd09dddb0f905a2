"""The crop grid: many marks of one label at once, each under a lease on its image."""

from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import Exists, F, OuterRef

from labeler.accounts.models import User
from labeler.datasets.filters import filter_marks
from labeler.datasets.models import Decision, Image, Mark, MarkQuerySet
from labeler.errors import Conflict
from labeler.projects.models import Project
from labeler.review.leases import available, grant, live_leases, lock_first, release_leases
from labeler.review.models import Lease
from labeler.review.queues import default_queue, queue_images
from labeler.review.submission import MarkVerdict, Submission
from labeler.review.submitting import submit_review

SHEET_SIZE = 24  # three rows of eight fit a 1280x720 screen


def undecided_marks(project: Project, label: str | None = None) -> MarkQuerySet:
    marks = filter_marks(project, {} if label is None else {"label": label})
    in_queue = queue_images(default_queue(project)).filter(pk=OuterRef("image"))
    return marks.filter(Exists(in_queue), decision="").exclude(shape="note")


@transaction.atomic
def take_sheet(user: User, project: Project, label: str, *, surest_first: bool) -> tuple[list[Lease], list[Mark]]:
    release_sheet(user, project)
    in_own_editor = live_leases().filter(user=user, marks__isnull=True).values("image")
    free = available(queue_images(default_queue(project)), user).exclude(pk__in=in_own_editor)
    score = F("score").desc(nulls_last=True) if surest_first else F("score").asc(nulls_last=True)
    candidates = undecided_marks(project, label).filter(Exists(free.filter(pk=OuterRef("image"))))
    marks = list(candidates.named().select_related("image").order_by(score, "pk")[:SHEET_SIZE])
    leases = []
    for image_id in sorted({mark.image_id for mark in marks}):
        own = [mark for mark in marks if mark.image_id == image_id]
        if (image := lock_first(free.filter(pk=image_id))) and _is_unchanged(image, own[0].image):
            leases.append(grant(user, image, 1, [mark.pk for mark in own]))
    held = {lease.image_id for lease in leases}
    return leases, [mark for mark in marks if mark.image_id in held]


def release_sheet(user: User, project: Project) -> None:
    release_leases(live_leases().filter(user=user, image__project=project, marks__isnull=False))


def submit_sheet(leases: Iterable[Lease], flagged: Collection[int]) -> list[str]:
    """Reject the flagged marks and accept the rest. Returns a message for each image that had moved on."""
    conflicts = []
    for lease in leases:
        decisions = {pk: Decision.REJECT if pk in flagged else Decision.ACCEPT for pk in lease.marks or []}
        try:
            submit_review(lease, Submission(verdicts={str(pk): MarkVerdict(decision=d) for pk, d in decisions.items()}))
        except Conflict as conflict:
            conflicts.append(str(conflict))
    return conflicts


def _is_unchanged(locked: Image, seen: Image) -> bool:
    return (locked.version, locked.annotation_id) == (seen.version, seen.annotation_id)
