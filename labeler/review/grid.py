"""The crop grid: many marks of one label at once, each under a lease on its image."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet, TextChoices
from django.db.models.functions import Coalesce

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.datasets.filter_attributes import lacks_attributes
from labeler.datasets.filters import filter_images, filter_marks
from labeler.datasets.labels import current_labels, label_ids
from labeler.datasets.models import Decision, Image, Mark, MarkQuerySet, State, Verdict
from labeler.datasets.state import looked_at
from labeler.projects.access import Member
from labeler.projects.models import Project
from labeler.review.gold.crops import answer_gold, mix_in_gold
from labeler.review.gold.keys import without_gold
from labeler.review.grid_orders import BY_SCORE, GridOrder, first_marks
from labeler.review.leases import available, grant, live_leases, lock_first, release_leases
from labeler.review.models import Lease, Queue
from labeler.review.queues import blind_queues, outside, queue_images
from labeler.review.submission import MarkVerdict, Submission
from labeler.review.submit_reviews import submit_review

SHEET_SIZE = 24  # three rows of eight fit a 1280x720 screen
MAX_LABELS = 10_000  # in the list to choose from. Any other can be named in the address.
MAX_COUNTED = 10_000  # marks, so that the page costs the same in any larger project
WITH_ACCEPTED_MARKS = (State.PARTIAL, State.REWORK, State.REVIEWED)


class Show(TextChoices):
    UNDECIDED = "undecided"
    UNSEEN = "unseen", "Accepted, unseen"  # by a file, a certificate or a bulk action
    ACCEPTED = "accepted", "All accepted"


@dataclass(frozen=True)
class Pass:
    """Which marks the grid goes through. An accepted one leaves the pass when a person looks at it."""

    queue: Queue
    show: Show = Show.UNDECIDED
    since: int = 0  # for all accepted marks, the id of the last verdict before the pass began

    @property
    def images(self) -> QuerySet[Image]:
        queue = self.queue
        if self.show == Show.UNDECIDED:
            return queue_images(queue)
        images = filter_images(queue.project, queue.filters).filter(state__in=WITH_ACCEPTED_MARKS)
        images = outside(images, blind_queues(queue.project))
        return images.filter(referrals=queue) if queue.is_by_referral else images

    @cached_property
    def _lacks_attributes(self) -> Q:
        return lacks_attributes(self.queue.project_id)

    def has_marks_for_the_editor(self) -> bool:
        """Whether it leaves out undecided marks that lack a required attribute, which a crop could not be given."""
        lacking = filter_marks(self.queue.project, self.queue.filters).filter(self._lacks_attributes, decision="")
        return self.show == Show.UNDECIDED and lacking.filter(Exists(self.images.filter(pk=OuterRef("image")))).exists()

    def marks(self, images: QuerySet[Image], label: str | None = None) -> MarkQuerySet:
        """Those still to go through on these images, which meet the label and the scores in the queue's filter."""
        project = self.queue.project
        marks = filter_marks(project, self.queue.filters).filter(Exists(images.filter(pk=OuterRef("image"))))
        if label is not None:
            marks = marks.filter(label__in=label_ids(project, label))
        if self.show == Show.UNDECIDED:
            return marks.filter(decision="").exclude(shape="note").exclude(self._lacks_attributes)
        seen = looked_at(Verdict.objects.filter(pk__gt=self.since, image=OuterRef("image")))
        seen = seen.filter(Q(mark=OuterRef("pk")) | Q(mark=OuterRef("basis")))
        return marks.filter(~Exists(seen), decision=Decision.ACCEPT).exclude(shape="note")


def begin_pass(member: Member, queue: Queue, show: Show = Show.UNDECIDED, since: int | None = None) -> Pass:
    """Starts a pass, or goes on with the one that had this `since`."""
    if show != Show.UNDECIDED and member.is_tested:
        raise Refused("While this project mixes gold into its queues, reviewers see only undecided marks.")
    if show != Show.ACCEPTED:
        return Pass(queue, show)
    return Pass(queue, show, Verdict.objects.aggregate(last=Max("pk", default=0))["last"] if since is None else since)


def count_left(through: Pass, label: str) -> int:
    """How many marks of this label are left, counted to just above MAX_COUNTED."""
    return through.marks(through.images, label).values("pk")[: MAX_COUNTED + 1].count()


def labels_for(member: Member, through: Pass) -> list[tuple[str, int | None]]:
    """The labels of which this person can get a sheet, and how many marks each has, the commonest first.

    With too many marks to count, it gives every label and no count, starting with one that has marks.
    """
    project = member.project
    marks = through.marks(_free_images(member, through)).filter(label__project=project)
    names = marks.values_list(Coalesce("label__merged_into__name", "label__name"), flat=True)
    counts = Counter(names[: MAX_COUNTED + 1])
    if counts.total() <= MAX_COUNTED:
        return [*counts.most_common()]
    return list(dict.fromkeys([*counts, *current_labels(project).values_list("name", flat=True)[:MAX_LABELS]]).items())


@transaction.atomic
def take_sheet(member: Member, label: str, order: GridOrder, through: Pass) -> tuple[list[Lease], list[Mark]]:
    user, queue = member.user, through.queue
    if queue.opinions > 1:
        raise Refused(f"“{queue.name}” is reviewed blind, a whole image at a time, so it is not in the grid.")
    if member.is_tested and order not in BY_SCORE:  # a gold crop would stand out among look-alikes
        raise Refused("While this project mixes gold into its queues, reviewers get the grid by score only.")
    release_leases(live_leases() & sheet_leases(user, member.project))
    free = _free_images(member, through)
    marks = first_marks(member.project, order, SHEET_SIZE, through.marks(free, label))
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
    """Reject the flagged marks and accept the rest. Returns a message for each image that was refused."""
    conflicts = []
    for lease in answer_gold(leases, flagged):
        decisions = {pk: Decision.REJECT if pk in flagged else Decision.ACCEPT for pk in lease.marks or []}
        try:
            submit_review(lease, Submission(verdicts={str(pk): MarkVerdict(decision=d) for pk, d in decisions.items()}))
        except Refused as cause:
            conflicts.append(str(cause))
    return conflicts


def _free_images(member: Member, through: Pass) -> QuerySet[Image]:
    in_own_editor = live_leases().filter(user=member.user, marks__isnull=True).values("image")
    images = available(through.images, member.user).exclude(pk__in=in_own_editor)
    return without_gold(images) if member.is_tested else images


def _is_unchanged(locked: Image, seen: Image) -> bool:
    return (locked.version, locked.annotation_id) == (seen.version, seen.annotation_id)
