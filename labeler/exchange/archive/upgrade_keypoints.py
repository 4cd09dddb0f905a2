"""The first release kept keypoints as a list of pixels among a mark's extra fields. This makes them skeletons."""

from typing import Any

from django.db.models import QuerySet

from judging.geometry import Size
from judging.keypoints import as_skeleton
from judging.marks import Mark
from judging.shapes import SHAPES
from labeler.datasets.models.mark_codec import CONVERTED

CHANGED = ("shape", "geometry", "mask", "extra", "keypoints")


def upgrade_keypoints(marks: QuerySet[Any]) -> None:
    """A row keeps its id, and so its verdicts. One whose list makes no skeleton stays as it is."""
    listed = marks.filter(extra__has_key="keypoints", shape__in=["box", "polygon", "note"]).order_by("pk")
    columns = listed.values_list("pk", *CHANGED[:-1], "image__width", "image__height", "label__category")
    after = 0
    while rows := list(columns.filter(pk__gt=after)[:500]):
        after = rows[-1][0]
        made = [marks.model(pk=pk, **values) for pk, *row in rows if (values := _as_skeleton(*row))]
        marks.model._base_manager.bulk_update(made, CHANGED)


def _as_skeleton(
    shape: str, place: Any, mask: Any, extra: dict[str, Any], width: int, height: int, category: Any
) -> dict[str, Any] | None:
    old = Mark(shape=shape, mask=mask, extra=extra, **{"box" if SHAPES[shape].has_box else "points": place})
    named, size = (category or {}).get("keypoints"), Size(width, height)
    for names in ([str(name) for name in named] if isinstance(named, list) else [], []):
        if len(set(names)) == len(names) and (new := as_skeleton(old, size, names)).keypoints:
            written = {
                name: write(value) if (value := getattr(new, name)) else None for name, (write, _) in CONVERTED.items()
            }
            return {"shape": new.shape, "geometry": new.box, "extra": new.extra, **written}
    return None
