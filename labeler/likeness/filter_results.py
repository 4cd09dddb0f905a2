"""Which marks a search may show."""

from django.db.models import QuerySet, TextChoices

from labeler.datasets.labels import label_ids
from labeler.datasets.models import Decision, Mark
from labeler.projects.models import Project


class Showing(TextChoices):
    STANDING = "standing", "Not rejected"
    UNDECIDED = "undecided"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


DECISIONS = {
    Showing.STANDING: ["", Decision.ACCEPT],
    Showing.UNDECIDED: [""],
    Showing.ACCEPTED: [Decision.ACCEPT],
    Showing.REJECTED: [Decision.REJECT],
}


def marks_shown(project: Project, showing: Showing, label: str | None, other_than: str | None) -> QuerySet[Mark]:
    """Of any project, unless a label is given. A search keeps to its own project's vectors."""
    marks = Mark.objects.filter(is_current=True, decision__in=DECISIONS[showing])
    if label:
        marks = marks.filter(label__in=label_ids(project, label))
    return marks.exclude(label__in=label_ids(project, other_than)) if other_than else marks
