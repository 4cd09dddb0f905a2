"""Which images are gold, and the right answer on each."""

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
from labeler.datasets.models import Decision, Image, Kind, Question, Review, State, Verdict, scene_of
from labeler.datasets.models.words import FINISHED_STATES
from labeler.datasets.questions import question_of
from labeler.projects.models import Project
from labeler.review.models import Gold, Lease, Queue

MAX_GOLD = 10_000
MAX_RATE = 0.5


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
    """A question's truth, or else the review that stands now. So correcting the image corrects its key."""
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
    """What a certificate decided is known to be partly wrong, so it is no key.

    Nor are verdicts on single marks, from audits or the grid, since nobody looked for what is missing.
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
    """Not by a join, which PostgreSQL expects to leave one row, and so answers by reading every image."""
    return images.filter(~Exists(Gold.objects.filter(image=OuterRef("pk"))))


def unseen_gold(project: Project, user: User) -> QuerySet[Image]:
    """Nobody is tested on an image that they have had open. Some of these may have lost their key."""
    return gold_images(project).filter(
        ~Exists(Lease.objects.filter(image=OuterRef("pk"), user=user, marks__isnull=True)),
        ~Exists(Review.objects.filter(image=OuterRef("pk"), user=user)),
    )


def gold_for(user: User, queue: Queue) -> QuerySet[Image]:
    """Unseen gold that meets those of the queue's filters that a reviewer could check."""
    unseen = unseen_gold(queue.project, user)
    if plain_to_see := {name: queue.filters[name] for name in ("name", "label") if name in queue.filters}:
        return unseen.filter(Exists(filter_images(queue.project, plain_to_see).filter(pk=OuterRef("pk"))))
    return unseen


def draw_gold(images: QuerySet[Image], count: int) -> list[Image]:
    """At most so many, in random order. Only those drawn are asked for a key, which costs more than the draw."""
    drawn = list(images.order_by("?").values_list("pk", flat=True)[:count])
    return list(with_key(Image.objects.filter(pk__in=drawn)).order_by("?"))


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
    """Attempts on them are kept, and count again if they become gold again. Mixing stops with the last one."""
    removed = Gold.objects.filter(project=project, image__in=images).delete()[0]
    stop_mixing_without_gold(project)
    return removed


def stop_mixing_without_gold(project: Project) -> None:
    if not gold_images(project).exists():
        project.gold_rate = 0
        Project.objects.filter(pk=project.pk, gold_rate__gt=0).update(gold_rate=0)
