"""How many images are in each state, at a cost that does not grow with the project.

A change adds a row, so reviewers never wait on one counter. Now and then the rows are summed into a few.
"""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count, Sum

from labeler.datasets.models import Tally
from labeler.projects.models import Project
from labeler.statements import insert, unsaved

MOST_ROWS = 200  # that are added between two sums


def count_states(project: Project) -> Counter[str]:
    return count_states_of([project])[project.pk]


def count_states_of(projects: Sequence[Project]) -> dict[int, Counter[str]]:
    counts: dict[int, Counter[str]] = {project.pk: Counter() for project in projects}
    sums = Tally.objects.filter(project__in=counts).values_list("project", "old", "new").annotate(Sum("images"))
    for project_id, old, new, images in sums:
        counts[project_id].update({old: -images, new: images})
    return {project_id: +own for project_id, own in counts.items()}  # which drops the blank state of new images


def recount_states(project: Project) -> Counter[str]:
    """From the images themselves."""
    return Counter(dict(project.images.order_by().values_list("state").annotate(Count("pk"))))


def tally(project_id: int, old: str, new: str, images: int = 1) -> None:
    """Call it in the transaction that changes their state. New images have no `old` one."""
    if old != new and images:
        row = unsaved(Tally, project_id=project_id, old=old, new=new, images=int(images))
        insert(row)
        if row.pk % MOST_ROWS == 0:
            transaction.on_commit(sum_up, robust=True)


@transaction.atomic
def sum_up() -> None:
    rows = list(Tally.objects.select_for_update(skip_locked=True))
    groups: dict[tuple[int, str, str], list[Tally]] = {}
    for row in rows:
        groups.setdefault((row.project_id, row.old, row.new), []).append(row)
    for first, *rest in groups.values():
        if rest:
            Tally.objects.filter(pk=first.pk).update(images=first.images + sum(row.images for row in rest))
            Tally.objects.filter(pk__in=[row.pk for row in rest]).delete()
