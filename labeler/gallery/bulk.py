"""One decision on many images, as a job."""

from django.db.models import QuerySet, TextChoices

from labeler.datasets.change_images import Change, change_image
from labeler.datasets.filters import Filters, filter_marks
from labeler.datasets.models import Decision, Image, Review, State, Who
from labeler.gallery.job_kinds import BULK
from labeler.jobs.control import items_for, start_job
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item, Job
from labeler.projects.access import Member
from labeler.review.leases import with_room
from labeler.review.record_reviews import accept_undecided, record_review
from labeler.review.submission import ImageVerdict, MarkVerdict, Submission
from labeler.review.submit_reviews import record_rework, require_rework_comment


class Action(TextChoices):
    ACCEPT_MARKS = "accept-marks", "Accept undecided marks"
    REJECT_MARKS = "reject-marks", "Reject undecided marks"
    REJECT_IMAGES = "reject-images", "Reject the images"
    REWORK = "rework", "Send back for rework"


def start_bulk(member: Member, images: QuerySet[Image], action: Action, filters: Filters, comment: str) -> Job:
    """With a label or scores in the filter, the two actions on marks touch only the marks that match."""
    if action == Action.REWORK:
        require_rework_comment(comment)
    settings = {"action": action, "filters": filters, "comment": comment}
    return start_job(member.project, BULK, action.label, items_for(images), member.user, **settings)


def decide_item(item: Item) -> Store:
    def store() -> str:
        with change_image(item.image_id or 0, job=item.job_id) as change:
            return _decide(change, item.job)

    return store


def _decide(change: Change, job: Job) -> str:
    assert job.user is not None
    image, judge, settings = change.image, Who.person(job.user), job.settings
    if image.state in (State.COLLECTING, State.DISPUTED):
        raise Skipped("its blind reviews are not settled")
    if not with_room(Image.objects.filter(pk=image.pk), job.user, 1).exists():
        raise Skipped("someone has it open")

    if settings["action"] == Action.REWORK:
        record_rework(change, judge, settings["comment"], Submission(), image.annotation)
        return "sent back"
    if settings["action"] == Action.REJECT_IMAGES:
        submission = Submission(image=ImageVerdict(decision=Decision.REJECT, comment=settings["comment"]))
        record_review(change, judge, Review.Action.BULK, submission, image.annotation)
        return "rejected"

    decision = Decision.ACCEPT if settings["action"] == Action.ACCEPT_MARKS else Decision.REJECT
    undecided = filter_marks(job.project, settings["filters"]).filter(image=image, decision="")
    verdict = MarkVerdict(decision=decision, comment=settings["comment"])
    verdicts = {str(pk): verdict for pk in undecided.values_list("pk", flat=True)}
    if verdicts:
        record_review(change, judge, Review.Action.BULK, Submission(verdicts=verdicts), image.annotation)
        return f"{len(verdicts)} {decision}ed"
    if decision == Decision.ACCEPT and image.state == State.UNREVIEWED and not image.marks.filter(is_current=True):
        accept_undecided(change, judge)
        return "accepted as empty"
    raise Skipped("it has no such marks")
