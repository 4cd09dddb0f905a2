"""How many marks each label has, at a cost that does not grow with the project.

As in `tallies.py`, a change adds a row, and now and then the rows are summed into one.
"""

from collections import Counter
from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from labeler.datasets.models import Decision, Label, Mark, State
from labeler.datasets.models.mark_tallies import LabelTally
from labeler.statements import insert, unsaved

MOST_ROWS = 200  # that are added between two sums
Counts = Counter[tuple[int, str]]  # by a label's id and a decision
Marks = Iterable[tuple[int | None, str]]  # each one's label and decision


def count_marks(label_ids: Collection[int]) -> Counts:
    """Current marks by label and decision. An alias's marks count for the label that it belongs to."""
    rows = Label.objects.filter(Q(pk__in=label_ids) | Q(merged_into__in=label_ids))
    labels = {pk: (project, into or pk) for pk, project, into in rows.values_list("pk", "project", "merged_into")}
    counts = Counts()
    tallies = LabelTally.objects.filter(project__in={project for project, _ in labels.values()})
    for (label, decision), count in _sum(tallies.values_list("changes", flat=True)).items():
        if label in labels:
            counts[labels[label][1], decision] += count
    return +counts


def counted_as(decision: str, state: str) -> str:
    """A mark counts as accepted only where an export holds it, and as rejected on a rejected image."""
    if state == State.REJECTED:
        return Decision.REJECT.value
    return "" if decision == Decision.ACCEPT and state not in (State.REVIEWED, State.PARTIAL) else str(decision)


def tally_marks(project_id: int, old: str, before: Marks, new: str, after: Marks) -> None:
    """Call it in the transaction that takes images from the state `old` to `new`, with their current marks in each."""
    changes = Counts()
    for sign, state, marks in ((-1, old, before), (1, new, after)):
        for (label, decision), count in Counter(marks).items():
            if label:
                changes[label, counted_as(decision, state)] += sign * count
    add_counts(project_id, changes)


def untally_marks(project_id: int, marks: QuerySet[Mark]) -> None:
    """For a change in bulk, before it touches these marks or their images."""
    add_counts(project_id, Counts({key: -count for key, count in _recount(marks).items()}))


def miscounts(project_id: int) -> Counts:
    """What the tallies lack, by the marks themselves. Nothing may change meanwhile, or it must not be seen to."""
    counts = _recount(Mark.objects.filter(label__project=project_id))
    counts.subtract(_sum(LabelTally.objects.filter(project=project_id).values_list("changes", flat=True)))
    return Counts({key: count for key, count in counts.items() if count})


def add_counts(project_id: int, changes: Counts) -> None:
    if listed := _listed(changes):
        insert(row := unsaved(LabelTally, project_id=project_id, changes=listed))
        if row.pk % MOST_ROWS == 0:
            transaction.on_commit(sum_up, robust=True)


@transaction.atomic
def sum_up() -> None:
    by_project: dict[int, list[LabelTally]] = {}
    for row in LabelTally.objects.select_for_update(skip_locked=True).order_by("pk"):
        by_project.setdefault(row.project_id, []).append(row)
    for rows in by_project.values():
        if len(rows) > 1:
            LabelTally.objects.filter(pk=rows[0].pk).update(changes=_listed(_sum(row.changes for row in rows)))
            LabelTally.objects.filter(pk__in=[row.pk for row in rows[1:]]).delete()


def _recount(marks: QuerySet[Mark]) -> Counts:
    groups = (
        marks.filter(is_current=True, label__isnull=False).order_by().values_list("label", "decision", "image__state")
    )
    counts = Counts()
    for label, decision, state, count in groups.annotate(Count("pk")):
        counts[label, counted_as(decision, state)] += count
    return counts


def _sum(rows: Iterable[list[tuple[int, str, int]]]) -> Counts:
    counts = Counts()
    for changes in rows:
        for label, decision, count in changes:
            counts[label, decision] += count
    return counts


def _listed(counts: Counts) -> list[tuple[int, str, int]]:
    return [(label, decision, count) for (label, decision), count in counts.items() if count]
