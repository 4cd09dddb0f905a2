"""Reads the current marks of many images, for exports and thumbnails, at a fifth of the cost of model instances."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import make_dataclass
from typing import TYPE_CHECKING, Any

from django.db.models import JSONField, QuerySet, TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from labeler.datasets.models import Image, Label, Mark, StoredMark, Tag
from labeler.datasets.models.mark_codec import COLUMNS

JSON = [name for name in COLUMNS if isinstance(Mark._meta.get_field(name), JSONField)]  # the geometry is first
PLAIN = ["pk", "image_id", "basis_id", "decision", "judge_score", *(name for name in COLUMNS if name not in JSON)]

if TYPE_CHECKING:

    class CurrentMark(StoredMark):
        def __init__(self, *columns: Any) -> None: ...
        def __getattr__(self, name: str) -> Any: ...

else:
    _fields = [*PLAIN, *((name, Any, None) for name in (*JSON, "label", "tag"))]
    CurrentMark = make_dataclass("CurrentMark", _fields, bases=(StoredMark,), slots=True)


def current_marks(images: Sequence[Image], *, shapes_only: bool = False) -> defaultdict[int, list[CurrentMark]]:
    """By image, in order. With `shapes_only`, every JSON column but the geometry is None."""
    rows = Mark.objects.filter(image__in=[image.pk for image in images], is_current=True)
    return read_marks(rows, shapes_only=shapes_only)


def read_marks(rows: QuerySet[Mark], *, shapes_only: bool = False) -> defaultdict[int, list[CurrentMark]]:
    """The same for any marks, such as those that a version holds."""
    texts = [Cast(name, TextField()) for name in JSON[: 1 if shapes_only else None]]
    rows = rows.order_by("position", "pk")
    marks = [
        CurrentMark(*row[: len(PLAIN)], *[text and from_json(text) for text in row[len(PLAIN) :]])
        for row in rows.values_list(*PLAIN, *texts)
    ]
    labels = Label.objects.select_related("merged_into").in_bulk({m.label_id for m in marks if m.label_id})
    tags = Tag.objects.in_bulk({mark.tag_id for mark in marks if mark.tag_id})
    by_image = defaultdict(list)
    for mark in marks:
        mark.label, mark.tag = labels.get(mark.label_id), tags.get(mark.tag_id)
        by_image[mark.image_id].append(mark)
    return by_image
