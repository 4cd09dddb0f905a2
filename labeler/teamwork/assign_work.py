"""Giving images to people, and taking them back. `review/leases.py` keeps them from everyone else."""

import itertools
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.datasets.models import Image
from labeler.datasets.models.words import FINISHED_STATES
from labeler.errors import Conflict
from labeler.projects.access import Member
from labeler.projects.models import Project
from labeler.review.leases import release_leases
from labeler.review.models import Allotment, Assignment, Draft, Lease, Order, Queue, Reservation
from labeler.review.queues import ORDERINGS, TO_DO, blind_queues, queue_images
from labeler.review.roles import can_review
from labeler.statements import insert_rows
from labeler.teamwork.models import Notice
from labeler.teamwork.notices import notify
from labeler.teamwork.progress import count_images, images_of, people_of

MOST_IMAGES = 250_000
Row = tuple[int, bool, int | None]  # an allotment's image, `is_second_pass` and `finished_by`


@dataclass(frozen=True)
class Terms:
    name: str
    people: Sequence[User]
    is_divided: bool = False
    due: date | None = None
    note: str = ""


def selected(images: QuerySet[Image], order: Order, *, with_finished: bool) -> QuerySet[Image]:
    """Of a selection, those that can be assigned, in order."""
    to_do = images.filter(is_open=True)
    return (to_do | images.filter(state__in=FINISHED_STATES) if with_finished else to_do).order_by(*ORDERINGS[order])


def unassigned(images: QuerySet[Image]) -> QuerySet[Image]:
    return images.filter(~Exists(Allotment.objects.filter(image=OuterRef("pk"))))


@transaction.atomic
def assign(lead: Member, images: QuerySet[Image], terms: Terms, queue: Queue | None = None) -> Assignment:
    """The images as they are now, in their order, less those that another assignment has."""
    from labeler.learning.mark_again import reorder_marking  # slow to import, and every command loads this module

    project = lead.project
    _lock(project.pk)
    if terms.due and terms.due < timezone.localdate():
        raise Refused("The due date has passed already.")
    found = list(unassigned(images).values_list("pk", "is_open", "version")[: MOST_IMAGES + 1])
    if not found:
        why = (
            "All of those images are assigned already" if images.exists() else "None of those images is left to review"
        )
        raise Refused(f"{why}.")
    if len(found) > MOST_IMAGES:
        raise Refused(f"An assignment takes at most {MOST_IMAGES:,} images. Choose fewer, with a filter.")
    assignment = Assignment(project=project, queue=queue, user=lead.user)
    _store(assignment, terms)
    rows = [(pk, not is_open, None if is_open else version or None) for pk, is_open, version in found]
    _deal(assignment, terms.people, _opinions_for(project, unassigned(images)), rows, [])
    _tell(assignment, terms.people, lead.user)
    reorder_marking(project)
    return assignment


@transaction.atomic
def reassign(lead: Member, assignment: Assignment, terms: Terms, *, even_out: bool = False) -> None:
    """What is left is dealt out anew if the people or the way of sharing change, or with `even_out`."""
    _lock_open(assignment)
    before, was_divided, was_due = set(people_of(assignment)), assignment.is_divided, assignment.due
    _store(assignment, terms)
    if even_out or (set(terms.people), terms.is_divided) != (before, was_divided):
        _redeal(assignment, terms.people)
    _tell(assignment, [one for one in terms.people if one not in before or terms.due != was_due], lead.user)


@transaction.atomic
def _redeal(assignment: Assignment, people: Sequence[User]) -> None:
    """Evens out what is left. An image stays with someone who has begun it."""
    _lock_open(assignment)
    images = Image.with_deleted.filter(allotment__part__assignment=assignment).order_by("allotment__place")
    columns = "pk", "allotment__is_second_pass", "allotment__finished_by"
    left: list[Row] = list(images.filter(TO_DO).values_list(*columns))
    to_do = {row[0] for row in left}
    rest: list[Row] = [row for row in images.values_list(*columns) if row[0] not in to_do]
    opinions = _opinions_for(assignment.project, images.filter(TO_DO))
    Reservation.objects.filter(image__in=images).exclude(user__in=people).delete()
    _drop_parts(assignment)
    _deal(assignment, people, opinions, left, rest)


@transaction.atomic
def end_assignment(assignment: Assignment) -> None:
    """What is left of it goes back to everyone. Its counts are kept."""
    _lock_open(assignment)
    assignment.final_counts, assignment.ended = asdict(count_images(images_of(assignment))), timezone.now()
    assignment.save(update_fields=["final_counts", "ended"])
    Allotment.objects.filter(part__assignment=assignment).delete()


@transaction.atomic
def take_work_back(user: User, project_id: int) -> None:
    """From someone who can no longer review: their leases end, and their share goes to the others who have it."""
    release_leases(Lease.objects.filter(user=user, image__project=project_id))
    Reservation.objects.filter(user=user, image__project=project_id).delete()
    for assignment in Assignment.objects.filter(project=project_id, ended=None, parts__people=user).distinct():
        try:
            _redeal(assignment, [other for other in people_of(assignment) if other != user])
        except Refused:  # too few are left
            end_assignment(assignment)


def _store(assignment: Assignment, terms: Terms) -> None:
    assignment.name, assignment.note = terms.name, terms.note
    assignment.is_divided, assignment.due = terms.is_divided, terms.due
    assignment.save()


def _deal(assignment: Assignment, people: Sequence[User], opinions: int, left: list[Row], rest: list[Row]) -> None:
    """`rest` is no longer to do. It is dealt too, in case any of it is reopened."""
    groups = _groups(assignment, list(dict.fromkeys(people)), opinions)
    parts = [assignment.parts.create() for _ in groups]
    for part, group in zip(parts, groups, strict=True):
        part.people.set(group)
    part_of = {user.pk: part.pk for part, group in zip(parts, groups, strict=True) for user in group}
    begun = {
        image: part_of[user]
        for model in (Draft, Reservation)
        for image, user in model.objects.filter(user__in=people).values_list("image", "user")
    }
    turns = itertools.cycle(part.pk for part in parts)
    rows = [(*row, place, begun.get(row[0]) or next(turns)) for place, row in enumerate([*left, *rest])]
    insert_rows(Allotment, ["image_id", "is_second_pass", "finished_by_id", "place", "part_id"], rows)


def _groups(assignment: Assignment, people: list[User], opinions: int) -> list[list[User]]:
    """Divided, each image goes to as many people as it needs opinions, and they pair off in a ring."""
    if not people:
        raise Refused("Choose at least one person.")
    if unfit := [user for user in people if not can_review(user, assignment.project_id)]:
        raise Refused(f"{unfit[0]} cannot review in this project.")
    if len(people) < opinions:
        raise Refused(f"Some of these images need {opinions} blind reviews, so choose at least {opinions} people.")
    if not assignment.is_divided or len(people) == opinions:
        return [people]
    return [(people * 2)[first : first + opinions] for first in range(len(people))]


def _opinions_for(project: Project, images: QuerySet[Image]) -> int:
    """The most that any of them needs."""
    held = (
        q for q in blind_queues(project) if images.filter(Exists(queue_images(q).filter(pk=OuterRef("pk")))).exists()
    )
    return next((queue.opinions for queue in held), 1)


def _drop_parts(assignment: Assignment) -> None:
    Allotment.objects.filter(part__assignment=assignment).delete()
    assignment.parts.all().delete()


def _tell(assignment: Assignment, people: Sequence[User], lead: User) -> None:
    count = Allotment.objects.filter(part__assignment=assignment).count()
    way = "" if len(people_of(assignment)) == 1 else ", divided among several" if assignment.is_divided else ", shared"
    due = f", due {assignment.due.day} {assignment.due:%B}" if assignment.due else ""
    text = f"{count:,} image{pluralize(count)}{way}{due}. {assignment.note}".strip()
    about = {"subject": f"“{assignment.name}”", "text": text, "assignment": assignment}
    notify(people, lead, assignment.project_id, Notice.Kind.ASSIGNMENT, **about)


def _lock(project_id: int) -> None:
    """One change to a project's assignments at a time, so that no image is given twice."""
    list(Project._base_manager.select_for_update(no_key=True).filter(pk=project_id).values("pk"))


def _lock_open(assignment: Assignment) -> None:
    _lock(assignment.project_id)
    assignment.refresh_from_db()
    if assignment.ended:
        raise Conflict(f"“{assignment.name}” has ended.")
