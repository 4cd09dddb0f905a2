"""One decision on many images, as a job."""

from django.db.models import QuerySet, TextChoices

from labeler.datasets.change_images import Change, change_image
from labeler.datasets.filters import Filters, filter_marks
from labeler.datasets.models import Decision, Image, MarkQuerySet, Review, State, Who
from labeler.deleting.bin_images import start_deleting
from labeler.gallery.job_kinds import BULK
from labeler.jobs.control import items_for, start_job
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item, Job
from labeler.projects.access import Member
from labeler.review.leases import with_room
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
    """With a label or scores in the filter, the two actions on marks touch only the marks that match."""
    if action == Action.DELETE:
        return start_deleting(member.project, images, member.user)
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

    matching = filter_marks(job.project, settings["filters"]).filter(image=image)
    decide = _accept if settings["action"] == Action.ACCEPT_MARKS else _reject
    return decide(change, judge, matching, settings["comment"])


def _accept(change: Change, judge: Who, matching: MarkQuerySet, comment: str) -> str:
    """On an image that was sent back, it ends the rework too, unless that leaves a mark undecided."""
    image, verdicts = change.image, _verdicts(matching.filter(decision=""), Decision.ACCEPT, comment)
    current = image.marks.filter(is_current=True)
    ends_rework = image.state == State.REWORK and current.filter(decision="").count() == len(verdicts)
    is_empty = image.state == State.UNREVIEWED and not current.exists()
    if not (verdicts or ends_rework or is_empty):
        raise Skipped("it has no such marks")
    whole = accepted() if ends_rework or is_empty else None
    record_review(change, judge, Review.Action.BULK, Submission(verdicts=verdicts), image.annotation, whole=whole)
    if is_empty:
        return "accepted as empty"
    return f"{len(verdicts)} accepted" if verdicts else "accepted as it is"


def _reject(change: Change, judge: Who, matching: MarkQuerySet, comment: str) -> str:
    """Sending an image back puts its accepted marks in doubt, so there it takes those too."""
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
