"""Which images are gold, and the right answer on each."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from judging.errors import Refused
from judging.marks import Mark as MarkValue
from judging.questions.instances import Instance
from judging.strap.inventory import Scene
from judging.strap.repair import without
from labeler.accounts.models import User
from labeler.datasets.filters import filter_images
from labeler.datasets.models import Decision, Image, Kind, Question, State, Verdict, scene_of
from labeler.datasets.models.words import FINISHED_STATES
from labeler.datasets.questions import question_of
from labeler.projects.models import Project
from labeler.review.models import Gold, Queue
from labeler.statements import Condition, first_ids, select

MAX_GOLD = 10_000
MAX_RATE = 0.5
UNSEEN = """NOT EXISTS (SELECT 1 FROM review_lease l
        WHERE l.image_id = {row}.id AND l.user_id = {user} AND l.marks IS NULL)
    AND NOT EXISTS (SELECT 1 FROM datasets_review r
        WHERE r.image_id = {row}.id AND r.user_id = {user} AND NOT r.is_undone)"""


@dataclass(frozen=True)
class Key:
    marks: list[MarkValue]
    scene: Scene | None
    answer: str
    question: Instance | None
    rejects_image: bool = False

    @property
    def ignores_labels(self) -> bool:
        """A witness's label matters only where it is a key in a map."""
        return self.question is not None and not self.question.witness_type.is_map


def key_of(image: Image) -> Key | None:
    """Its right answer: a question's truth, or else the review that stands now. Correcting the image corrects it."""
    question = question_of(image)
    instance = question.instance if question else None
    if instance and instance.truth:
        return Key(instance.true_marks(image.size), None, instance.truth.answer, instance)
    if image.state not in FINISHED_STATES or image.annotation is None:
        return None
    rows = image.annotation.mark_rows()
    kept = [row.to_mark() for row in rows if row.decision != Decision.REJECT]
    rejected = [row.to_mark() for row in rows if row.decision == Decision.REJECT]
    marks, scene = without(kept, rejected, scene_of(image.annotation))
    return Key(marks, scene, image.annotation.answer, instance, image.state == State.REJECTED)


def is_certified() -> Exists:
    """Of an image: a certificate decided some of its marks."""
    return Exists(Verdict.objects.filter(image=OuterRef("pk"), judge_kind=Kind.CERTIFICATE, is_revoked=False))


def with_key(images: QuerySet[Image]) -> QuerySet[Image]:
    """Those whose right answer is known: from a review of the whole image, or from a question's truth.

    A certificate's verdicts are partly wrong, and in audits and the grid nobody looks for what is missing.
    """
    whole = Verdict.objects.filter(
        image=OuterRef("pk"), subject=Verdict.Subject.ANNOTATION, decision=Decision.ACCEPT, advisory=False
    )
    is_finished = Q(Exists(whole), state=State.REVIEWED) | Q(state=State.REJECTED)
    asked = Question.objects.filter(image=OuterRef("pk"), row__answer_gt__has_key="value")
    return images.filter((is_finished & ~is_certified()) | Exists(asked.exclude(row__answer_gt__value=None)))


def gold_images(project: Project) -> QuerySet[Image]:
    return Image.objects.filter(pk__in=Gold.objects.filter(project=project).values("image"))


def without_gold(images: QuerySet[Image]) -> QuerySet[Image]:
    """Those that are not gold. With a join, PostgreSQL would read every image."""
    return images.filter(~Exists(Gold.objects.filter(image=OuterRef("pk"))))


def is_unseen_by(user: User) -> Condition:
    """Of an image: they have neither had it open nor reviewed it, so it can test them."""
    return Condition(UNSEEN, user=user.pk)


def gold_for(queue: Queue) -> QuerySet[Image]:
    """The gold that meets those of the queue's filters that a reviewer could check, in random order."""
    gold = gold_images(queue.project).order_by("?")
    if plain_to_see := {name: queue.filters[name] for name in ("name", "label") if name in queue.filters}:
        return gold.filter(Exists(filter_images(queue.project, plain_to_see).filter(pk=OuterRef("pk"))))
    return gold


def draw_gold(gold: QuerySet[Image], user: User, count: int) -> Iterator[Image]:
    """Draws so many that this person has not seen, and yields those with a key, which costs more to ask for."""
    for pk in first_ids(gold, is_unseen_by(user), count):
        if first_ids(_keyed(), Condition("{row}.id = {pk}", pk=pk), 1):
            yield from select(Image, "annotation", id=pk)


@functools.cache
def _keyed() -> QuerySet[Image]:
    return with_key(Image.objects.all())


@transaction.atomic
def add_gold(project: Project, images: QuerySet[Image], at_most: int | None = None) -> int:
    """Returns how many became gold. `at_most` draws that many at random."""
    room = MAX_GOLD - gold_images(project).count()
    candidates = without_gold(with_key(images))
    ids = list(candidates.order_by("shuffle").values_list("pk", flat=True)[: min(at_most or room + 1, room + 1)])
    if not ids:
        raise Refused(
            "None of those images can become gold. Gold needs a review of the whole image that no certificate had a "
            "part in, or a question with its truth, and must not be gold already."
        )
    if len(ids) > room:
        raise Refused(f"A project holds at most {MAX_GOLD:,} gold images, and has room for {room:,}. Choose fewer.")
    Gold.objects.bulk_create((Gold(project=project, image_id=pk) for pk in ids), batch_size=500, ignore_conflicts=True)
    return len(ids)


def set_rates(project: Project, gold_rate: float, planted_rate: float) -> None:
    if gold_rate and not gold_images(project).exists():
        raise Refused("Make some images gold first.")
    project.gold_rate, project.planted_rate = gold_rate, planted_rate
    project.save(update_fields=["gold_rate", "planted_rate"])


@transaction.atomic
def remove_gold(project: Project, images: QuerySet[Image]) -> int:
    """Returns how many stopped being gold. Attempts on them are kept, and mixing stops with the last one."""
    removed = Gold.objects.filter(project=project, image__in=images).delete()[0]
    stop_mixing_without_gold(project)
    return removed


def stop_mixing_without_gold(project: Project) -> None:
    if not gold_images(project).exists():
        project.gold_rate = 0
        Project.objects.filter(pk=project.pk, gold_rate__gt=0).update(gold_rate=0)
