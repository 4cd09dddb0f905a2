"""Which suspects still wait for an answer."""

from django.db.models import Q, QuerySet

from labeler.datasets.labels import label_ids
from labeler.datasets.models import Decision, State
from labeler.inspection.models import Suspect
from labeler.projects.models import Project

LIKELIEST_FIRST = ("-score", "pk")


def open_suspects(project: Project, kind: str = "", label: str = "") -> QuerySet[Suspect]:
    """Without those whose mark has been changed or rejected since, or whose image is out of the data set."""
    stands = Q(mark=None) | (Q(mark__is_current=True) & ~Q(mark__decision=Decision.REJECT))
    suspects = project.suspects.filter(stands, outcome="").exclude(image__state=State.REJECTED)
    suspects = suspects.exclude(other__state=State.REJECTED)
    if kind:
        suspects = suspects.filter(kind=kind)
    return suspects.filter(label__in=label_ids(project, label)) if label else suspects
