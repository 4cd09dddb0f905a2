"""Finds the marks or images that are most like a vector. It runs in the web process, and needs no model."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from django.db.models import QuerySet

from labeler import id_lists
from labeler.datasets.models import Decision, Image, Mark
from labeler.likeness.indexes import index_to_search
from labeler.likeness.models import IMAGES, MARKS, Space, Vector
from labeler.likeness.vectors import Floats, carry_over, unpacked
from labeler.projects.models import Project
from labeler.statements import run_query, select

SPARE = 3  # the index is asked for so many times what is wanted, since it is coarse and some will not qualify
WIDE = 2000  # vectors that are read at most, from each source, when a filter leaves too few
NEWER = f"SELECT id FROM likeness_vector WHERE space_id = {{space}} AND id > {{indexed}} ORDER BY id DESC LIMIT {WIDE}"
SHOWN = ("image", "label__merged_into", "tag")  # what a mark's tile needs


def similar_marks(
    project: Project, mark_id: int, count: int, among: QuerySet[Mark] | None = None
) -> list[tuple[Mark, float]]:
    """The most alike first, without the mark itself. By default, among the current marks that are not rejected."""
    if (found := vector_of_mark(project, mark_id)) is None:
        return []
    marks = (Mark.objects.exclude(decision=Decision.REJECT) if among is None else among).filter(is_current=True)
    ranked = _nearest(found.space, _numbers(found), count + 1, marks, "vector__")
    ranked = [(pk, likeness) for pk, likeness in ranked if pk != mark_id][:count]
    rows = {row.pk: row for row in select(Mark, *SHOWN, id__in=[pk for pk, _ in ranked])}
    return [(rows[pk], likeness) for pk, likeness in ranked if pk in rows]


def oddest_marks(project: Project, count: int, among: QuerySet[Mark]) -> list[Mark]:
    """Those that least resemble the others of their label."""
    space = project.spaces.filter(name=MARKS).first()
    rated = among.filter(is_current=True, vector__space=space, vector__oddness__isnull=False)
    rows = rated.select_related(*SHOWN).order_by("-vector__oddness")
    return list(rows[:count]) if space else []


def similar_images(
    project: Project, image_id: int, count: int, among: QuerySet[Image] | None = None
) -> list[tuple[Image, float]]:
    if (found := vector_of_image(project, image_id)) is None:
        return []
    images = project.images.all() if among is None else among
    return images_like(found.space, _numbers(found), count, images.exclude(pk=image_id))


def images_like(space: Space, vector: Floats, count: int, among: QuerySet[Image]) -> list[tuple[Image, float]]:
    ranked = _nearest(space, vector, count, among, "vectors__")
    rows = space.project.images.in_bulk([pk for pk, _ in ranked])
    return [(rows[pk], likeness) for pk, likeness in ranked if pk in rows]


def vector_of_mark(project: Project, mark_id: int) -> Vector | None:
    def stored() -> Vector | None:
        return next(iter(select(Vector, "space", mark_id=mark_id, space__project_id=project.pk)), None)

    if found := stored():
        return found
    carry_over(list(Mark.objects.filter(pk=mark_id, image__project=project).values_list("image", flat=True)))
    return stored()


def vector_of_image(project: Project, image_id: int) -> Vector | None:
    vectors = Vector.objects.filter(image=image_id, mark=None, space__project=project, space__name=IMAGES)
    return vectors.select_related("space__project").first()


def _numbers(row: Vector) -> Floats:
    vector: Floats = unpacked([(row.pk, row.numbers)])[1][0]
    return vector


def _nearest(space: Space, vector: Floats, count: int, among: QuerySet[Any], to: str) -> list[tuple[int, float]]:
    """Ids in `among`, with their likeness. `to` leads from its rows to their vectors."""
    index = index_to_search(space)

    def read(keys: Iterable[int]) -> dict[int, Any]:
        return dict(among.order_by().filter(**{f"{to}pk__in": id_lists.among(keys)}).values_list("pk", f"{to}numbers"))

    # What is newer than the index is compared one by one.
    newer = run_query(NEWER, space=space.pk, indexed=space.indexed if index else 0)
    keys = [*(pk for (pk,) in newer), *(index.nearest(vector, SPARE * count).tolist() if index else ())]
    found = read(keys)
    if len(found) < len(keys) and space.name == MARKS:
        replaced = select(Vector, "mark", "image", id__in=keys, mark__is_current=False, image__binned=0)
        if images := {row.image_id for row in replaced}:
            carry_over(images)
            found = read(keys)
    if len(found) < count and index:
        found |= read(index.nearest(vector, min(WIDE, SPARE * count * count // max(1, len(found)))).tolist())
    if len(found) < count:
        found.update(among.order_by().filter(**{f"{to}space": space}).values_list("pk", f"{to}numbers")[:WIDE])
    ids, matrix = unpacked(found.items())
    likeness = (matrix @ vector).clip(-1, 1) if len(ids) else np.zeros(0)
    return [(int(ids[place]), float(likeness[place])) for place in np.lexsort((ids, -likeness))[:count]]
