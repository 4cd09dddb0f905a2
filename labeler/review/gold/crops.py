"""Gold in the grid: single marks of gold images, shown as crops among the real ones."""

import copy
import itertools
from collections.abc import Collection, Iterable, Iterator
from random import Random, SystemRandom

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from judging.grading import deserves_accepting
from judging.marks import Mark as MarkValue
from judging.planting import is_plain_to_see, plant_in_crop
from labeler.datasets.labels import label_ids
from labeler.datasets.models import Decision, Image, Mark, Question, State
from labeler.datasets.questions import question_of
from labeler.projects.access import Member
from labeler.review.gold.hands import under_current_names, unsaved_rows
from labeler.review.gold.keys import draw_gold, gold_for, key_of
from labeler.review.gold.looks import can_pass_for, name_beside, shaped_like
from labeler.review.leases import release_leases
from labeler.review.models import CropAttempt, Lease, Queue

IMAGES, MARKS = 30, 100  # that are drawn for one sheet
TRIES = 12  # marks, for one place on it
MAX_CHANCE = 0.5  # of gold before a real crop. Near 1, every other crop would be known to be gold.

random = SystemRandom()


@transaction.atomic
def mix_in_gold(
    member: Member, queue: Queue, leases: list[Lease], marks: list[Mark], size: int
) -> tuple[list[Lease], list[Mark]]:
    """The sheet with gold at the project's rate. Real crops that no longer fit are given back."""
    sheet: list[Mark] = []
    pool = _pool(member, queue, marks)
    for mark in marks:
        # One image's crops may lie side by side, and another's between them would stand out.
        has_room = len(sheet) + 2 <= size and not (sheet and sheet[-1].image_id == mark.image_id)
        if has_room and is_drawn(member, mark) and (attempt := _attempt_before(member, mark, pool)):
            # It holds nothing, and is only there so that the sheet has a lease for each image.
            attempt.lease = attempt.image.leases.create(user=member.user, marks=[], version=0, expires=timezone.now())
            attempt.save(update_fields=["lease"])
            leases = [*leases, attempt.lease]
            sheet.append(_as_crop(attempt, mark))
        sheet.append(mark)
    spare = {mark.pk for mark in sheet[size:]}
    return [lease for lease in leases if _give_back(lease, spare)], sheet[:size]


def answer_gold(leases: Iterable[Lease], flagged: Collection[int]) -> list[Lease]:
    """Stores the first answer to each gold crop of a sheet, and returns the leases of the real ones."""
    leases = list(leases)
    for attempt in CropAttempt.objects.filter(lease__in=[lease for lease in leases if not lease.marks], decision=""):
        attempt.decision = Decision.REJECT if attempt.mark_id in flagged else Decision.ACCEPT
        _grade(attempt)
    return [lease for lease in leases if lease.marks]


def regrade_crops(attempts: QuerySet[CropAttempt]) -> None:
    """Grades again those whose image has been reviewed again since."""
    for attempt in attempts.exclude(decision="").exclude(key_version=F("image__version")).select_related("image"):
        _grade(attempt)


def shown_in(attempt: CropAttempt) -> MarkValue:
    return under_current_names(attempt.project_id, [MarkValue.model_validate(attempt.shown)])[0]


def _grade(attempt: CropAttempt) -> None:
    key = key_of(attempt.image)
    due = deserves_accepting(shown_in(attempt), key.marks) if key and not key.rejects_image else None
    attempt.is_right = None if due is None else due == (attempt.decision == Decision.ACCEPT)
    attempt.key_version = attempt.image.version
    attempt.save(update_fields=["decision", "is_right", "key_version"])


def is_drawn(member: Member, following: Mark) -> bool:
    """Whether gold goes before this crop. It is the same each time, or loading a sheet again would give gold away."""
    draw = Random(salted_hmac("gold crop", f"{member.user.pk} {following.pk}").digest()).random()
    return draw < MAX_CHANCE and draw * (1 - member.project.gold_rate) < member.project.gold_rate


def _attempt_before(member: Member, following: Mark, pool: Iterator[Mark]) -> CropAttempt | None:
    like = following.to_mark()
    if earlier := member.project.crop_attempts.filter(user=member.user, before=following).first():
        return earlier if not earlier.decision and shown_in(earlier).label == like.label else None
    if question_of(following.image):
        return None
    plants = random.random() < member.project.planted_rate
    # Any right mark can be planted under this label.
    suited = (row for row in pool if row.to_mark().label == like.label or (plants and row.decision == Decision.ACCEPT))
    for row in itertools.islice(suited, TRIES):
        if made := _made_from(row, like, plants=plants):
            shown, plant = made
            values = {"image": row.image, "before": following, "shown": shown.model_dump(mode="json"), "plant": plant}
            attempt, is_new = member.project.crop_attempts.get_or_create(mark=row, user=member.user, defaults=values)
            return attempt if is_new else None
    return None


def _pool(member: Member, queue: Queue, sheet: list[Mark]) -> Iterator[Mark]:
    """Marks of gold images that they have not been shown: by turns two of the sheet's label, and one of another."""
    user, labels = member.user, label_ids(member.project, sheet[0].to_mark().label or "")
    shown = CropAttempt.objects.filter(mark=OuterRef("pk"), user=user)
    fresh = Mark.objects.filter(~Exists(shown), is_current=True)
    asked = Question.objects.filter(image=OuterRef("pk"))
    gold = gold_for(queue).filter(~Exists(asked), state=State.REVIEWED)
    with_label = gold.filter(Exists(fresh.filter(image=OuterRef("pk"), label__in=labels)))
    rows = fresh.filter(image__in=list(draw_gold(with_label, user, IMAGES)) or list(draw_gold(gold, user, IMAGES)))
    rows = rows.named().select_related("image").order_by("?")
    own, others = iter(rows.filter(label__in=labels)[:MARKS]), rows.exclude(label__in=labels)[:MARKS]
    yield from filter(None, itertools.chain.from_iterable(itertools.zip_longest(own, own, others)))


def _made_from(row: Mark, like: MarkValue, *, plants: bool) -> tuple[MarkValue, str] | None:
    """A crop with one fair answer, and the kind of mistake that was planted in it."""
    mark, key, kind = row.to_mark(), key_of(row.image), ""
    if key is None or not can_pass_for(mark, like) or not is_plain_to_see(mark) or mark.extra.get("iscrowd"):
        return None
    mark = shaped_like(mark.changed(strap=None, extra={}), like)
    if plants and row.decision == Decision.ACCEPT:
        if (planted := plant_in_crop(mark, like.label, key.marks, random)) is None:
            return None
        kind, mark = planted
    due = deserves_accepting(mark, key.marks)
    return None if due is None or (kind and due) else (mark, kind)


def _as_crop(attempt: CropAttempt, following: Mark) -> Mark:
    """An unsaved mark to show. It has the score of the crop that follows it, so the sheet stays in order."""
    [row] = unsaved_rows(attempt.project_id, [shown_in(attempt)])
    image: Image = copy.copy(attempt.image)
    image.name = name_beside(image, following.image)
    row.pk, row.image, row.score = attempt.mark_id, image, following.score
    return row


def _give_back(lease: Lease, spare: set[int]) -> bool:
    """Returns whether the lease is still part of the sheet."""
    if not spare.intersection(lease.marks or []):
        return True
    lease.marks = [pk for pk in lease.marks or [] if pk not in spare]
    lease.save(update_fields=["marks"])
    if not lease.marks:
        release_leases(Lease.objects.filter(pk=lease.pk))
    return bool(lease.marks)
