"""The crop grid: many marks of one label at once, each under a lease on its image."""

from collections import Counter
from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.datasets.filters import filter_marks
from labeler.datasets.labels import current_labels, label_ids
from labeler.datasets.models import Decision, Image, Mark, MarkQuerySet
from labeler.errors import Conflict
from labeler.projects.access import Member
from labeler.projects.models import Project
from labeler.review.gold.crops import answer_gold, mix_in_gold
from labeler.review.gold.keys import without_gold
from labeler.review.leases import available, grant, live_leases, lock_first, release_leases
from labeler.review.models import Lease, Queue
from labeler.review.queues import default_queue, queue_images
from labeler.review.submission import MarkVerdict, Submission
from labeler.review.submit_reviews import submit_review

SHEET_SIZE = 24  # three rows of eight fit a 1280x720 screen
MAX_LABELS = 500
MAX_COUNTED = 10_000  # marks, so that the page costs the same in any larger project


def count_undecided(queue: Queue, label: str) -> int:
    """It stops just above MAX_COUNTED."""
    return _undecided(queue, queue_images(queue), label).values("pk")[: MAX_COUNTED + 1].count()


def labels_for(member: Member, queue: Queue) -> list[tuple[str, int | None]]:
    """The labels of which this person can get a sheet, and how many marks each has, the commonest first.

    With too many marks to count, it gives every label and no count, starting with one that has marks.
    """
    marks = _undecided(queue, _free_images(member, queue)).filter(label__project=queue.project)
    names = marks.values_list(Coalesce("label__merged_into__name", "label__name"), flat=True)
    counts = Counter(names[: MAX_COUNTED + 1])
    if counts.total() <= MAX_COUNTED:
        return [*counts.most_common(MAX_LABELS)]
    listed = current_labels(queue.project).values_list("name", flat=True)[:MAX_LABELS]
    return list(dict.fromkeys([*counts, *listed]).items())


@transaction.atomic
def take_sheet(
    member: Member, label: str, *, surest_first: bool, queue: Queue | None = None
) -> tuple[list[Lease], list[Mark]]:
    user, queue = member.user, queue or default_queue(member.project)
    if queue.opinions > 1:
        raise Refused(f"“{queue.name}” is reviewed blind, a whole image at a time, so it is not in the grid.")
    release_leases(live_leases() & sheet_leases(user, member.project))
    free = _free_images(member, queue)
    candidates = _undecided(queue, free, label).named().select_related("image")
    # Those with no score come last, by a query of their own, so that each can follow the index and stop early.
    marks = list(candidates.exclude(score=None).order_by("-score" if surest_first else "score", "pk")[:SHEET_SIZE])
    marks += candidates.filter(score=None).order_by("pk")[: SHEET_SIZE - len(marks)]
    leases = []
    for image_id in sorted({mark.image_id for mark in marks}):
        own = [mark for mark in marks if mark.image_id == image_id]
        if (image := lock_first(free.filter(pk=image_id))) and _is_unchanged(image, own[0].image):
            leases.append(grant(user, image, 1, [mark.pk for mark in own]))
    held = {lease.image_id for lease in leases}
    marks = [mark for mark in marks if mark.image_id in held]
    return mix_in_gold(member, queue, leases, marks, SHEET_SIZE) if member.is_tested else (leases, marks)


def sheet_leases(user: User, project: Project) -> QuerySet[Lease]:
    return Lease.objects.filter(user=user, image__project=project, marks__isnull=False)


def submit_sheet(leases: Iterable[Lease], flagged: Collection[int]) -> list[str]:
    """Reject the flagged marks and accept the rest. Returns a message for each image that had moved on."""
    conflicts = []
    for lease in answer_gold(leases, flagged):
        decisions = {pk: Decision.REJECT if pk in flagged else Decision.ACCEPT for pk in lease.marks or []}
        try:
            submit_review(lease, Submission(verdicts={str(pk): MarkVerdict(decision=d) for pk, d in decisions.items()}))
        except Conflict as conflict:
            conflicts.append(str(conflict))
    return conflicts


def _free_images(member: Member, queue: Queue) -> QuerySet[Image]:
    in_own_editor = live_leases().filter(user=member.user, marks__isnull=True).values("image")
    images = available(queue_images(queue), member.user).exclude(pk__in=in_own_editor)
    return without_gold(images) if member.is_tested else images


def _undecided(queue: Queue, images: QuerySet[Image], label: str | None = None) -> MarkQuerySet:
    """With a label or scores in the queue's filter, only the marks that match."""
    marks = filter_marks(queue.project, queue.filters)
    if label is not None:
        marks = marks.filter(label__in=label_ids(queue.project, label))
    return marks.filter(Exists(images.filter(pk=OuterRef("image"))), decision="").exclude(shape="note")


def _is_unchanged(locked: Image, seen: Image) -> bool:
    return (locked.version, locked.annotation_id) == (seen.version, seen.annotation_id)
