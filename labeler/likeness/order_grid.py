"""The grid's orders that need no score."""

from judging.errors import Refused
from labeler.datasets.models import Mark, MarkQuerySet
from labeler.likeness.models import MARKS
from labeler.likeness.search import oddest_marks, similar_marks
from labeler.projects.models import Project


def oddest_first(project: Project, count: int, among: MarkQuerySet) -> list[Mark]:
    _require_prepared(project)
    return oddest_marks(project, count, among)


def alike_together(project: Project, count: int, among: MarkQuerySet) -> list[Mark]:
    """The first mark that is left, and those most like it."""
    _require_prepared(project)
    first = among.filter(vector__isnull=False).named().select_related("image").order_by("pk").first()
    return [first, *(mark for mark, _ in similar_marks(project, first.pk, count - 1, among))] if first else []


def _require_prepared(project: Project) -> None:
    if not project.spaces.filter(name=MARKS, revision__gt=0).exists():
        raise Refused("This order needs a model to look at each mark first. A lead can start that on the Search page.")
