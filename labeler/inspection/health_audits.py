"""Estimates the error of accepted marks: draws them, hands them out, and says what the answers show.

The number to draw is fixed beforehand, and no figure is given until all are answered, so the interval is exact.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from judging.errors import Refused
from judging.shares import CONFIDENCE, independent_share
from labeler.accounts.models import User
from labeler.datasets.labels import lock_project
from labeler.datasets.models import Decision, Mark, State, Verdict
from labeler.errors import Conflict
from labeler.inspection.health_figures import counted_marks
from labeler.inspection.health_models import DrawnMark, ErrorEstimate
from labeler.projects.models import Project
from labeler.versions.models import Version

USUAL_DRAWS, MOST_DRAWS = 200, 5000
HELD_FOR = timedelta(minutes=10)
Answer = DrawnMark.Answer


@dataclass(frozen=True)
class Tally:
    estimate: ErrorEstimate
    right: int
    wrong: int
    unsure: int
    left: int

    @property
    def answered(self) -> int:
        return self.right + self.wrong + self.unsure

    @property
    def is_done(self) -> bool:
        return not self.left and self.answered > 0

    @property
    def rates(self) -> tuple[float | None, float, float] | None:
        """The share that is wrong, and its interval. "Can't tell" is right at the low end, and wrong at the high."""
        if not self.is_done:
            return None
        total, at_most = self.answered, self.wrong + self.unsure
        value = self.wrong / (self.right + self.wrong) if self.right + self.wrong else None
        if total == self.estimate.accepted:  # nothing is left to chance
            return value, self.wrong / total, at_most / total
        return value, independent_share(self.wrong, total).low, independent_share(at_most, total).high

    @property
    def claim(self) -> str:
        if self.rates is None:
            return ""
        _, low, high = self.rates
        unsure = f", and could not tell on {self.unsure:,}" * bool(self.unsure)
        return (
            f"A random audit of {self.answered:,} of the {self.estimate.accepted:,} marks that the project had "
            f"accepted on {self.estimate.created:%Y-%m-%d} found {self.wrong:,} wrong{unsure}. With "
            f"{CONFIDENCE:.0%} confidence, {low:.1%} to {high:.1%} of them were wrong."
        )


def accepted_marks(project: Project) -> QuerySet[Mark]:
    """Those that an export holds, so none that awaits approval or rework."""
    return counted_marks(project).filter(decision=Decision.ACCEPT, image__state__in=[State.REVIEWED, State.PARTIAL])


@transaction.atomic
def start_estimate(project: Project, count: int, user: User | None) -> ErrorEstimate:
    lock_project(project.pk)
    if unanswered(project).exists():
        raise Conflict("An audit of accepted marks is under way. Finish it, or drop it, before drawing another.")
    if not (total := accepted_marks(project).count()):
        raise Refused("No mark has been accepted yet, so there is nothing to audit.")
    estimate = project.error_estimates.create(accepted=total, user=user)
    drawn = accepted_marks(project).order_by("?").values_list("pk", flat=True)[:count]
    DrawnMark.objects.bulk_create([DrawnMark(estimate=estimate, mark_id=pk) for pk in drawn])
    return estimate


def drop_estimate(estimate: ErrorEstimate) -> None:
    """A finished one stays, or a bad result could be hidden."""
    if tally_of(estimate).is_done:
        raise Conflict("This audit is finished, and its result stays on record. Draw another to replace it.")
    estimate.delete()


def unanswered(project: Project) -> QuerySet[DrawnMark]:
    """One whose image has been deleted is passed over, since it is no longer in the data set."""
    latest = project.error_estimates.order_by("-pk").values("pk")[:1]
    return DrawnMark.objects.filter(estimate=latest, answer="", mark__image__binned=0)


@transaction.atomic
def take_drawn(project: Project, user: User, count: int, holding: Collection[int]) -> list[DrawnMark]:
    """`holding` names those that the caller has in hand. Any other of theirs goes back."""
    now, waiting = timezone.now(), unanswered(project)
    waiting.filter(user=user).exclude(pk__in=holding).update(user=None, when=None)
    free = waiting.filter(Q(user=None) | Q(when__lt=now - HELD_FOR)).exclude(pk__in=holding).order_by("pk")
    rows = free.select_related("mark__image", "mark__label__merged_into", "mark__tag")
    taken = list(rows.select_for_update(of=["self"], skip_locked=True)[:count])
    DrawnMark.objects.filter(pk__in=[row.pk for row in taken]).update(user=user, when=now)
    return taken


def answer_drawn(drawn: DrawnMark, user: User, answer: Answer) -> None:
    """The first person to answer counts, and may correct themselves. It changes no label."""
    open_to_them = DrawnMark.objects.filter(Q(answer="") | Q(user=user), pk=drawn.pk)
    if not open_to_them.update(answer=answer, user=user, when=timezone.now()):
        raise Conflict("Someone else has answered this one already.")


def tally_of(estimate: ErrorEstimate) -> Tally:
    answers = Counter(estimate.drawn.exclude(answer="", mark__image__binned__gt=0).values_list("answer", flat=True))
    return Tally(estimate, answers[Answer.ACCEPT], answers[Answer.REJECT], answers[Answer.SKIP], answers[""])


def latest_result(project: Project) -> Tally | None:
    return next((one for one in map(tally_of, project.error_estimates.order_by("-pk")) if one.is_done), None)


def accepted_since(estimate: ErrorEstimate) -> int:
    """Marks that had no chance of being drawn."""
    earlier = Verdict.objects.filter(image=OuterRef("image"), created__lte=estimate.created, advisory=False)
    earlier = earlier.filter(Q(mark=OuterRef("pk")) | Q(mark=OuterRef("basis")), decision=Decision.ACCEPT)
    return accepted_marks(estimate.project).filter(~Exists(earlier)).count()


def audit_for(version: Version) -> dict[str, Any] | None:
    """The latest result, for a version's manifest."""
    if (tally := latest_result(version.project)) is None or tally.rates is None:
        return None
    since = accepted_since(tally.estimate)
    notes = [
        f"It says nothing of {since:,} that {'was' if since == 1 else 'were'} accepted later." * bool(since),
        "It is about the whole project, of which this version is a part." * bool(version.filters),
        "Objects with no mark are not counted.",
    ]
    return {
        "claim": " ".join(filter(None, [tally.claim, *notes])),
        "drawn_at": tally.estimate.created.isoformat(),
        "drawn_from": tally.estimate.accepted,
        "audited": tally.answered,
        "wrong": tally.wrong,
        "unsure": tally.unsure,
        "error": tally.rates[0],
        "interval": list(tally.rates[1:]),
        "confidence": CONFIDENCE,
        "accepted_since": since,
    }
