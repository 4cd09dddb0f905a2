"""What other apps need to know of certificates: which images to leave alone, and when to offer one."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q

from labeler.certificates.models import Entry, Stage, Unit
from labeler.datasets.models import Mark, State
from labeler.datasets.tallies import count_states
from labeler.projects.models import Project

# A faultless set takes about 100 audits at 5% error, and a usual one two or three times that.
USUAL_AUDITS = 250
PAYS_FROM = {Unit.IMAGES: 4 * USUAL_AUDITS, Unit.MARKS: 6 * USUAL_AUDITS}  # the audit of a mark is a single key


@dataclass(frozen=True)
class Offer:
    unit: Unit
    audits: int = USUAL_AUDITS


def is_frozen(project: Project) -> Q:
    """A condition on images: new marks would spoil a certificate that is being audited, or undo an issued one."""
    live = project.certificates.exclude(stage=Stage.REVOKED)
    if not live.exists():
        return Q(pk__in=[])
    held = Entry.objects.filter(~Q(certificate__stage=Stage.ISSUED) | Q(is_covered=True), certificate__in=live)
    return Q(Exists(held.filter(image=OuterRef("pk")))) | Q(Exists(held.filter(mark__image=OuterRef("pk"))))


def certificate_on_offer(project: Project, precision: float | None = None) -> Offer | None:
    """The kind of certificate that should save more work than its audits take, if any. Its cost is bounded.

    `precision` is the share of the model's marks that are right, where that is known.
    """
    if project.certificates.filter(stage__in=[Stage.FREEZING, Stage.AUDITING]).exists():
        return None
    if precision is not None and precision < 0.5:  # even the surest marks will hardly pass
        return None
    counts = count_states(project)
    if counts[State.UNREVIEWED] >= PAYS_FROM[Unit.IMAGES] and precision is not None and precision >= 0.95:
        return Offer(Unit.IMAGES)
    enough, undecided = PAYS_FROM[Unit.MARKS], 0
    for state in (State.UNREVIEWED, State.PARTIAL):
        if counts[state] and undecided < enough:
            # In this order an index finds them, where PostgreSQL would otherwise pass over all that are finished.
            images = project.images.filter(state=state).order_by("shuffle").values("pk")[:enough]
            undecided += Mark.objects.filter(image__in=images, is_current=True, decision="")[:enough].count()
    return Offer(Unit.MARKS) if undecided >= enough else None
