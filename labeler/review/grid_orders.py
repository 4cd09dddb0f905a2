"""The orders of the grid. Those that go by how marks look are registered by the app that knows that."""

from collections.abc import Callable

from django.db.models import TextChoices
from django.utils.module_loading import import_string

from labeler.datasets.models import Mark, MarkQuerySet
from labeler.projects.models import Project


class GridOrder(TextChoices):
    SUREST = "surest", "Surest first"
    LEAST_SURE = "least-sure", "Least sure first"
    ODDEST = "oddest", "Oddest first"
    ALIKE = "alike", "Alike together"


BY_SCORE = (GridOrder.SUREST, GridOrder.LEAST_SURE)
Ranker = Callable[[Project, int, MarkQuerySet], list[Mark]]
_RANKERS: dict[GridOrder, str] = {}


def register_order(order: GridOrder, ranker: str) -> None:
    """`ranker` is the dotted path of a `Ranker`, which may leave out marks that it knows nothing of."""
    _RANKERS[order] = ranker


def first_marks(project: Project, order: GridOrder, count: int, among: MarkQuerySet) -> list[Mark]:
    """The first marks in this order. Those that it cannot place come last, by another query, so each uses an index."""
    rows = among.named().select_related("image")
    if order in BY_SCORE:
        marks = list(
            rows.exclude(score=None).order_by("-score" if order == GridOrder.SUREST else "score", "pk")[:count]
        )
        rest = rows.filter(score=None)
    else:
        ranker: Ranker = import_string(_RANKERS[order])
        marks = ranker(project, count, among)
        rest = rows.exclude(pk__in=[mark.pk for mark in marks])
    return [*marks, *rest.order_by("pk")[: count - len(marks)]]
