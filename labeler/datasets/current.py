"""Reads the current marks of many images, for exports and thumbnails, at a fifth of the cost of model instances."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.db.models import JSONField, TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from labeler.datasets.models import Image, Label, Mark, StoredMark, Tag
from labeler.datasets.models.mark_codec import COLUMNS

JSON = [name for name in COLUMNS if isinstance(Mark._meta.get_field(name), JSONField)]
PLAIN = ["pk", "image_id", "basis_id", "decision", "judge_score", *(name for name in COLUMNS if name not in JSON)]


class CurrentMark(StoredMark):
    """It has the columns in `PLAIN` and `JSON`, with its label and tag."""

    def __init__(self, columns: dict[str, Any]) -> None:
        self.__dict__ = columns

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def current_marks(images: Sequence[Image], *, shapes_only: bool = False) -> defaultdict[int, list[CurrentMark]]:
    """By image, in order. With `shapes_only`, every JSON column but the geometry is None."""
    wanted, blank = ["geometry"] if shapes_only else JSON, dict.fromkeys(JSON)
    rows = Mark.objects.filter(image__in=[image.pk for image in images], is_current=True).order_by("position", "pk")
    marks = []
    for row in rows.values_list(*PLAIN, *(Cast(name, TextField()) for name in wanted)):
        columns = dict(zip(PLAIN, row, strict=False), **blank)
        for name, text in zip(wanted, row[len(PLAIN) :], strict=True):
            if text:
                columns[name] = from_json(text)
        marks.append(CurrentMark(columns))
    labels = Label.objects.select_related("merged_into").in_bulk({m.label_id for m in marks if m.label_id})
    tags = Tag.objects.in_bulk({mark.tag_id for mark in marks if mark.tag_id})
    by_image = defaultdict(list)
    for mark in marks:
        mark.label, mark.tag = labels.get(mark.label_id), tags.get(mark.tag_id)
        by_image[mark.image_id].append(mark)
    return by_image
