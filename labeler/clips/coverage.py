"""The coverage check, on a project's clips as they stand after review."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Max, QuerySet
from django.db.models.functions import Coalesce
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from judging.rpx.coverage import ClipCoverage
from labeler.accounts.models import User
from labeler.clips.job_kinds import GAPS
from labeler.clips.models import Clip, Frame
from labeler.clips.tracks import INDEX_FIELD, Tracks
from labeler.datasets.models import Decision, Image, Mark, MarkQuerySet, Review, State
from labeler.jobs.control import start_job
from labeler.jobs.kinds import Store
from labeler.jobs.models import Item, Job
from labeler.paging import page_by_name
from labeler.projects.models import Project
from labeler.review.models import Queue

QUEUE_NAME = "Coverage gaps"


@dataclass(frozen=True)
class Scan:
    clip: Clip
    tracks: Tracks
    frames: list[Frame]
    coverage: ClipCoverage

    @property
    def images_to_review(self) -> list[int]:
        names = self.coverage.frames_to_review
        return [frame.image_id for frame in self.frames if frame.image_id and frame.name in names]


def visible_marks() -> MarkQuerySet:
    marks = Mark.objects.filter(is_current=True).exclude(decision=Decision.REJECT).exclude(shape="note")
    return marks.exclude(image__state=State.REJECTED)


def scan_clip(clip: Clip) -> Scan:
    """Checks the coverage of the clip as it stands. It takes four queries, and reads no mask."""
    tracks, shown = Tracks(clip), defaultdict(set)
    marks = visible_marks().filter(image__frame__clip=clip)
    label = Coalesce("label__merged_into__name", "label__name")
    for image_id, *mark in marks.values_list("image", "label", label, f"extra__{INDEX_FIELD}").iterator():
        shown[image_id].add(tracks.index_of(*mark))
    frames = list(clip.frames.select_related("image").order_by("number"))
    masked = (
        (frame.name, shown[frame.image_id] if frame.image_id else [tracks.joined.get(n, n) for n in frame.indices])
        for frame in frames
        if (frame.image.annotation_id if frame.image else frame.mask)
    )
    return Scan(clip, tracks, frames, tracks.check(masked))


def each_clip(clips: QuerySet[Clip]) -> Iterator[Clip]:
    after = None
    while after != "":
        page = page_by_name(clips, after, 200)
        yield from page.rows
        after = page.next


@transaction.atomic
def refer_gaps(scan: Scan) -> int:
    """Leaves in the queue of gaps just those of the clip's frames that have one. Returns how many they are."""
    queue = _gap_queue(scan.clip.project)
    drop_mended(scan)
    queue.referred.add(*scan.images_to_review)
    return len(scan.images_to_review)


def drop_mended(scan: Scan) -> None:
    referrals = Queue.referred.through.objects.filter(queue__name=QUEUE_NAME, queue__project=scan.clip.project_id)
    mended = Image.objects.filter(frame__clip=scan.clip).exclude(pk__in=scan.images_to_review)
    referrals.filter(image__in=mended).delete()


def open_gap_queue(project: Project) -> Queue:
    """Starts the queue of gaps afresh, since a frame with a gap needs another look even if it has been reviewed."""
    queue = _gap_queue(project)
    queue.since = Review.objects.aggregate(last=Max("pk"))["last"] or 0
    queue.save(update_fields=["since"])
    return queue


def _gap_queue(project: Project) -> Queue:
    queue, _ = project.queues.get_or_create(name=QUEUE_NAME, defaults={"is_by_referral": True})
    if not queue.is_by_referral:
        raise Refused(f"Another kind of queue is named “{QUEUE_NAME}”. Delete it first.")
    return queue


@transaction.atomic
def start_gap_queue(project: Project, user: User) -> Job:
    open_gap_queue(project)
    items = (Item(name=clip.name, payload={"clip": clip.pk}) for clip in each_clip(project.clips.all()))
    return start_job(project, GAPS, "Queue the coverage gaps", items, user)


def refer_item(item: Item) -> Store:
    scan = scan_clip(Clip.objects.get(pk=item.payload["clip"]))

    def store() -> str:
        count = refer_gaps(scan)
        return f"{count:,} frame{pluralize(count)} to review"

    return store
