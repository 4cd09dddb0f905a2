"""One verdict on a whole clip, as a job: accept its masks, or reject an index that is no object."""

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.clips.coverage import scan_clip, visible_marks
from labeler.clips.job_kinds import CLIP
from labeler.clips.models import Clip
from labeler.clips.tracks import Tracks
from labeler.datasets.change_images import Change
from labeler.datasets.filter_attributes import lacks_attributes
from labeler.datasets.models import Decision, Image, Reason, Review, State, Who
from labeler.jobs.control import items_for, start_job
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item, Job
from labeler.review.decide_in_bulk import bulk_decision
from labeler.review.record_reviews import accept_undecided, record_review
from labeler.review.submission import MarkVerdict, Submission

UNDECIDED = (State.UNREVIEWED, State.PARTIAL, State.UNAPPROVED)


def start_accepting(clip: Clip, user: User) -> Job:
    images = Image.objects.filter(frame__clip=clip, state__in=UNDECIDED)
    if not images.exists():
        raise Refused("No frame of this clip has masks that wait for review.")
    return start_job(clip.project, CLIP, f"Accept the masks of {clip.name}", items_for(images), user, clip=clip.pk)


def start_rejecting(clip: Clip, index: int, user: User) -> Job:
    scan = scan_clip(clip)
    names = {name for one in scan.coverage.indices if one.index == index for name in one.frames}
    items = [Item(name=f.image.name, image=f.image) for f in scan.frames if f.image and f.name in names]
    if not items:
        raise Refused(f"Index {index} is on no frame that has an image, so there is no mark to reject.")
    title = f"Reject index {index} of {clip.name}"
    return start_job(clip.project, CLIP, title, items, user, clip=clip.pk, reject=index)


def decide_frame(item: Item) -> Store:
    return bulk_decision(item, _reject_index if "reject" in item.job.settings else _accept_masks)


def _accept_masks(change: Change, judge: Who, job: Job) -> str:
    if change.image.state not in UNDECIDED:
        raise Skipped("it has been reviewed since")
    if change.image.marks.filter(lacks_attributes(job.project_id), is_current=True, decision="").exists():
        raise Skipped("a mask lacks a required attribute, which the editor asks for")
    accept_undecided(change, judge)
    return "accepted"


def _reject_index(change: Change, judge: Who, job: Job) -> str:
    image = change.image
    tracks = Tracks(Clip.objects.get(pk=job.settings["clip"]))
    verdict = MarkVerdict(decision=Decision.REJECT, reason=Reason.NOT_THERE)
    rows = visible_marks().filter(image=image).named().defer("mask")
    verdicts = {str(row.pk): verdict for row in rows if tracks.index_of_row(row) == job.settings["reject"]}
    if not verdicts:
        raise Skipped("it no longer has this index")
    record_review(change, judge, Review.Action.BULK, Submission(verdicts=verdicts), image.annotation)
    return "rejected"
