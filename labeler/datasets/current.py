"""Reads the current marks of many images, for exports and thumbnails, at a fifth of the cost of model instances."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import make_dataclass
from itertools import repeat
from typing import TYPE_CHECKING, Any

from django.db.models import JSONField, QuerySet, TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from labeler.datasets.models import Image, Label, Mark, StoredMark, Tag
from labeler.datasets.models.mark_codec import COLUMNS
from labeler.id_lists import among
from labeler.statements import select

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
    rows = Mark.objects.filter(image__in=among(image.pk for image in images), is_current=True)
    return read_marks(rows, shapes_only=shapes_only)


def read_marks(rows: QuerySet[Mark], *, shapes_only: bool = False) -> defaultdict[int, list[CurrentMark]]:
    """The same for any marks, such as those that a version holds."""
    read = JSON[: 1 if shapes_only else None]
    found = rows.order_by("position", "pk").values_list(*PLAIN, *(Cast(name, TextField()) for name in read))
    # A column at a time, so that the loops are C's.
    columns: dict[str, Iterable[Any]] = dict(zip([*PLAIN, *read], zip(*found, strict=True), strict=False))
    by_image: defaultdict[int, list[CurrentMark]] = defaultdict(list)
    if not columns:
        return by_image
    for name in JSON:
        texts = columns.get(name, ())
        columns[name] = from_json(f"[{','.join([text or 'null' for text in texts])}]") if any(texts) else repeat(None)
    used = set(filter(None, columns["label_id"]))
    labels = {label.pk: label for label in select(Label, "merged_into", id__in=used)}
    tags = Tag.objects.in_bulk(set(filter(None, columns["tag_id"])))
    names = map(labels.get, columns["label_id"]), map(tags.get, columns["tag_id"])
    for mark in map(CurrentMark, *(columns[name] for name in (*PLAIN, *JSON)), *names):
        by_image[mark.image_id].append(mark)
    return by_image
