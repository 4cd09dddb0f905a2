"""One decision on many marks that a person has picked from a search."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import TextChoices
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from labeler.datasets.change_images import Change, change_image
from labeler.datasets.check_marks import check_submitted
from labeler.datasets.models import Decision, Mark, Review, State, Who
from labeler.errors import Conflict
from labeler.jobs.models import Item, Job
from labeler.likeness.job_kinds import DECIDE
from labeler.likeness.vectors import carry_over
from labeler.projects.access import Member
from labeler.review.approvals import approval_for
from labeler.review.leases import require_room, require_theirs
from labeler.review.queues import blind_queues, holds
from labeler.review.record_reviews import record_review
from labeler.review.submission import MarkVerdict, Submission, resolve

MOST_MARKS = 480


class MarkAction(TextChoices):
    ACCEPT = "accept"
    REJECT = "reject"
    RELABEL = "relabel"


@dataclass(frozen=True)
class Decided:
    job: Job
    count: int
    left: dict[int, str]  # the marks that were left alone, each with the reason

    @property
    def reasons(self) -> list[tuple[str, int]]:
        return Counter(self.left.values()).most_common()


def decide_marks(member: Member, mark_ids: Collection[int], action: MarkAction, label: str = "") -> Decided:
    """Each image gets an ordinary review. Relabelling accepts the mark under its new label, as a fix does."""
    if not 0 < len(mark_ids) <= MOST_MARKS:
        raise Refused(f"Select from 1 to {MOST_MARKS} marks.")
    if action == MarkAction.RELABEL and not label.strip():
        raise Refused("Name the label to give them.")
    by_image, rows = defaultdict(list), Mark.objects.filter(pk__in=mark_ids, image__project=member.project)
    for pk, image_id in rows.order_by("image", "pk").values_list("pk", "image"):
        by_image[image_id].append(pk)
    if unknown := set(mark_ids).difference(*by_image.values()):
        raise Refused(f"There is no mark {min(unknown)} in this project.")
    title = f"{action.label} marks from a search{f' as “{label:.60}”' * (action == MarkAction.RELABEL)}"
    job, left = member.project.jobs.create(kind=DECIDE.name, title=title, user=member.user), dict[int, str]()
    for image_id, ids in by_image.items():
        try:
            with change_image(image_id, job=job.pk) as change:
                stale = _decide(change, member, ids, action, label)
                count = len(ids) - len(stale)
                outcome = {"state": Item.State.DONE, "outcome": f"{count} mark{pluralize(count)}"}
                job.items.create(lane=DECIDE.lane, name=change.image.name, image_id=image_id, **outcome)
            left |= dict.fromkeys(stale, "The mark has been changed since.")
        except (Conflict, Refused) as cause:
            left |= dict.fromkeys(ids, str(cause))
    if not job.items.exists():
        job.delete()
        raise Refused(f"Nothing was changed. {' '.join(list(dict.fromkeys(left.values()))[:3])}")
    carry_over(by_image)
    return Decided(job, len(set(mark_ids)) - len(left), left)


def _decide(change: Change, member: Member, ids: list[int], action: MarkAction, label: str) -> set[int]:
    """Returns the marks that are no longer current."""
    image = change.image
    blind = [] if member.can_lead else blind_queues(member.project)
    if image.state in (State.COLLECTING, State.DISPUTED) or any(holds(queue, image) for queue in blind):
        raise Conflict(f"{image.name} is being reviewed blind.")
    if image.state == State.PENDING:
        raise Conflict(f"{image.name} awaits approval.")
    require_theirs(image, member.user)
    require_room(image, member.user, 1)
    if not (current := list(image.marks.filter(pk__in=ids, is_current=True).values_list("pk", flat=True))):
        raise Conflict("The mark has been changed since.")
    verdict = MarkVerdict(decision=Decision.REJECT if action == MarkAction.REJECT else Decision.ACCEPT)
    fixes = {str(pk): {"label": label} for pk in current if action == MarkAction.RELABEL}
    submission = Submission(verdicts={str(pk): verdict for pk in current}, fixes=fixes)
    check_submitted(image.project_id, resolve(submission, image.annotation), needs_attributes=True)
    approval = approval_for(member.user, image, sees_all=False, finishes=False)
    record_review(change, Who.person(member.user), Review.Action.GRID, submission, image.annotation, approval=approval)
    return set(ids) - set(current)
