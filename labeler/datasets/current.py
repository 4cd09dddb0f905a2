"""Reads the current marks of many images, for exports and thumbnails, at a fifth of the cost of model instances."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from labeler.datasets.models import Image, Label, Mark, StoredMark, Tag

PLAIN = ("pk", "image_id", "basis_id", "shape", "color", "score", "decision", "judge_score", "label_id", "tag_id")
JSON = ("geometry", "mask", "extra", "strap")


@dataclass(slots=True)
class CurrentMark(StoredMark):
    pk: int
    image_id: int
    basis_id: int | None
    shape: str
    color: str | None
    score: float | None
    decision: str
    judge_score: float | None
    label_id: int | None
    tag_id: int | None
    geometry: Any
    mask: Any = None
    extra: Any = None
    strap: Any = None
    label: Label | None = None
    tag: Tag | None = None


def current_marks(images: Sequence[Image], *, shapes_only: bool = False) -> defaultdict[int, list[CurrentMark]]:
    """By image, in order. With `shapes_only` they have no masks, extra fields or STRAP details."""
    texts = [Cast(name, TextField()) for name in JSON[: 1 if shapes_only else None]]
    rows = Mark.objects.filter(image__in=[image.pk for image in images], is_current=True).order_by("position", "pk")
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
