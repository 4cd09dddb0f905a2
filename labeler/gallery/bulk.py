"""One decision on many images, as a job."""

from django.db.models import QuerySet, TextChoices

from labeler.datasets.change_images import Change
from labeler.datasets.filter_attributes import lacks_attributes
from labeler.datasets.filters import Filters, filter_marks
from labeler.datasets.models import Decision, Image, MarkQuerySet, Review, State, Who
from labeler.deleting.bin_images import start_deleting
from labeler.gallery.job_kinds import BULK
from labeler.jobs.control import items_for, start_job
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item, Job
from labeler.projects.access import Member
from labeler.review.decide_in_bulk import bulk_decision
from labeler.review.record_reviews import accepted, record_review
from labeler.review.submission import ImageVerdict, MarkVerdict, Submission
from labeler.review.submit_reviews import record_rework, require_rework_comment


class Action(TextChoices):
    ACCEPT_MARKS = "accept-marks", "Accept undecided marks"
    REJECT_MARKS = "reject-marks", "Reject undecided marks"
    REJECT_IMAGES = "reject-images", "Reject the images"
    REWORK = "rework", "Send back for rework"
    DELETE = "delete", "Delete the images"


def start_bulk(member: Member, images: QuerySet[Image], action: Action, filters: Filters, comment: str) -> Job:
    """Starts the job. With a label or scores in the filter, an action on marks touches only those that match."""
    if action == Action.DELETE:
        return start_deleting(member.project, images, member.user)
    if action == Action.REWORK:
        require_rework_comment(comment)
    settings = {"action": action, "filters": filters, "comment": comment}
    return start_job(member.project, BULK, action.label, items_for(images), member.user, **settings)


def decide_item(item: Item) -> Store:
    return bulk_decision(item, _decide)


def _decide(change: Change, judge: Who, job: Job) -> str:
    image, settings = change.image, job.settings
    if settings["action"] == Action.REWORK:
        record_rework(change, judge, settings["comment"], Submission(), image.annotation)
        return "sent back"
    if settings["action"] == Action.REJECT_IMAGES:
        submission = Submission(image=ImageVerdict(decision=Decision.REJECT, comment=settings["comment"]))
        record_review(change, judge, Review.Action.BULK, submission, image.annotation)
        return "rejected"

    matching = filter_marks(job.project, settings["filters"]).filter(image=image)
    decide = _accept if settings["action"] == Action.ACCEPT_MARKS else _reject
    return decide(change, judge, matching, settings["comment"])


def _accept(change: Change, judge: Who, matching: MarkQuerySet, comment: str) -> str:
    """Accepts the undecided marks that have their required attributes. If none is left, that also ends a rework."""
    image, undecided = change.image, matching.filter(decision="")
    verdicts = _verdicts(undecided.exclude(lacks_attributes(image.project_id)), Decision.ACCEPT, comment)
    lacking = undecided.count() - len(verdicts)
    left = f"{lacking} left for the editor, to get a required attribute"
    current = image.marks.filter(is_current=True)
    ends_rework = image.state == State.REWORK and current.filter(decision="").count() == len(verdicts)
    is_empty = image.state == State.UNREVIEWED and not current.exists()
    if not (verdicts or ends_rework or is_empty):
        raise Skipped(left if lacking else "it has no such marks")
    whole = accepted() if ends_rework or is_empty else None
    record_review(change, judge, Review.Action.BULK, Submission(verdicts=verdicts), image.annotation, whole=whole)
    if not verdicts:
        return "accepted as empty" if is_empty else "accepted as it is"
    return f"{len(verdicts)} accepted{f'; {left}' if lacking else ''}"


def _reject(change: Change, judge: Who, matching: MarkQuerySet, comment: str) -> str:
    """Rejects the undecided marks. On an image that was sent back, the accepted ones are in doubt and go too."""
    image = change.image
    open_marks = matching.filter(decision__in=["", Decision.ACCEPT] if image.state == State.REWORK else [""])
    if not (verdicts := _verdicts(open_marks, Decision.REJECT, comment)):
        raise Skipped("it has no such marks")
    review = record_review(change, judge, Review.Action.BULK, Submission(verdicts=verdicts), image.annotation)
    if change.image.marks.filter(is_current=True).exclude(decision=Decision.REJECT).exists():
        return f"{len(verdicts)} rejected"
    # Nobody has looked at it, so it is no example of a picture with nothing in it.
    change.add_review(judge, Review.Action.CLEAR, review.annotation, [])
    return f"{len(verdicts)} rejected; it needs new marks"


def _verdicts(marks: MarkQuerySet, decision: Decision, comment: str) -> dict[str, MarkVerdict]:
    verdict = MarkVerdict(decision=decision, comment=comment)
    return {str(pk): verdict for pk in marks.values_list("pk", flat=True)}
