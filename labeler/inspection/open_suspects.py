"""Which suspects still wait for an answer, which comes next, and how many of the last ones were real."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from judging import geometry
from labeler.datasets.labels import label_ids
from labeler.datasets.models import Decision, Image, Kind, Mark, State
from labeler.inspection.models import PAIRS, Suspect
from labeler.projects.access import Member
from labeler.projects.models import Project
from labeler.review.leases import open_to, with_room
from labeler.review.queues import blind_queues, queue_images

LIKELIEST_FIRST = ("-score", "pk")
RELATED = ("image", "other", "label__merged_into", "better_label__merged_into", "user")
HELD_FOR = timedelta(minutes=2)
RECENT = 20
UNSETTLED = (State.COLLECTING, State.DISPUTED, State.PENDING)


@dataclass(frozen=True)
class HitRate:
    answers: list[bool]  # whether each of the latest suspects was real, the oldest first

    @property
    def real(self) -> int:
        return sum(self.answers)

    @property
    def has_run_dry(self) -> bool:
        return len(self.answers) == RECENT and self.real <= RECENT // 10


def suspects_of(project: Project, kind: str = "", label: str = "") -> QuerySet[Suspect]:
    suspects = project.suspects.filter(kind=kind) if kind else project.suspects.all()
    return suspects.filter(label__in=label_ids(project, label)) if label else suspects


def open_suspects(project: Project, kind: str = "", label: str = "") -> QuerySet[Suspect]:
    """Without those whose mark has been changed or rejected since, or whose image is out of the data set."""
    twin_stands = ~Q(kind=Suspect.Kind.DUPLICATE) | _stands("like")
    other_stands = Q(other=None) | (Q(other__binned=0) & ~Q(other__state=State.REJECTED))
    leaks_still = ~Q(kind=Suspect.Kind.LEAK) | ~Q(image__split=F("other__split"))
    suspects = suspects_of(project, kind, label).filter(outcome="", image__binned=0)
    suspects = suspects.filter(Q(mark=None) | _stands("mark"), twin_stands, other_stands, leaks_still)
    return suspects.exclude(image__state=State.REJECTED)


def likely_suspects(project: Project) -> QuerySet[Suspect]:
    """The open ones that are more likely real than not. Most of the others are long shots."""
    return open_suspects(project).filter(score__gte=0.5)


def count_open(project: Project) -> dict[Suspect.Kind, int]:
    counts = dict(open_suspects(project).values_list("kind").annotate(Count("pk")))
    return {kind: counts.get(kind, 0) for kind in Suspect.Kind}


def fixable_images(member: Member) -> QuerySet[Image]:
    """A fix would pass over a blind review, so only a lead may make one where such a review is still to come."""
    images = member.project.images.exclude(state__in=UNSETTLED)
    for queue in [] if member.can_lead else blind_queues(member.project):
        images = images.filter(~Exists(queue_images(queue).filter(pk=OuterRef("pk"))))
    return images


def take_suspect(member: Member, kind: str, label: str, after: Suspect | None) -> Suspect | None:
    """The likeliest that this person can answer now. It is held for a while, so that others get other ones."""
    _note_edits(member.project)
    free = with_room(open_to(fixable_images(member), member.user), member.user, 1).filter(pk=OuterRef("image"))
    is_free = Q(user=None) | Q(user=member.user) | Q(when__lt=timezone.now() - HELD_FOR)
    suspects = open_suspects(member.project, kind, label).filter(Exists(free), is_free)
    if not member.can_lead:
        suspects = suspects.exclude(kind__in=PAIRS)
    if after:
        suspects = suspects.filter(Q(score__lt=after.score) | Q(score=after.score, pk__gt=after.pk))
    while first := suspects.select_related(*RELATED).order_by(*LIKELIEST_FIRST).first():
        held = Suspect.objects.filter(is_free, pk=first.pk, outcome="")
        if without_drawn([first]) and held.update(user=member.user, when=timezone.now()):
            return first
    return None


def without_drawn(suspects: Sequence[Suspect]) -> list[Suspect]:
    """Closes the missing objects that someone has marked since, and returns the rest."""
    missing = [one for one in suspects if one.kind == Suspect.Kind.MISSING and not one.outcome]
    marks = Mark.objects.filter(image__in={one.image_id for one in missing}, is_current=True)
    boxes: dict[int, list[geometry.Box]] = {}
    for row in marks.exclude(decision=Decision.REJECT).named() if missing else ():
        if box := row.to_mark().bounds:
            boxes.setdefault(row.image_id, []).append(box)
    drawn = {
        one.pk for one in missing if any(geometry.iou(one.place, box) >= 0.5 for box in boxes.get(one.image_id, ()))
    }
    if drawn:
        Suspect.objects.filter(pk__in=drawn, outcome="").update(outcome=Suspect.Outcome.EDITED)
    return [one for one in suspects if one.pk not in drawn]


def hit_rate(project: Project, kind: str = "", label: str = "") -> HitRate:
    """Only suspects that someone looked at count, so acting on many at once does not."""
    answered = suspects_of(project, kind, label).exclude(outcome="").exclude(when=None)
    latest = list(answered.order_by("-when").values_list("outcome", flat=True)[:RECENT])
    return HitRate([outcome != Suspect.Outcome.RIGHT for outcome in reversed(latest)])


def _stands(mark: str) -> Q:
    return Q((f"{mark}__is_current", True), (f"{mark}__decision__in", ["", Decision.ACCEPT]))


def _note_edits(project: Project) -> None:
    """A suspect that someone was shown, and went on to fix in the editor, was a real one."""
    fixes = Mark.objects.filter(replaces=OuterRef("mark"), is_current=True, annotation__author_kind=Kind.PERSON)
    shown = project.suspects.filter(outcome="", when__isnull=False)
    shown.filter(Q(Exists(fixes)) | Q(mark__decision=Decision.REJECT)).update(outcome=Suspect.Outcome.EDITED)
