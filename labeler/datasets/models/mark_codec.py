"""Converts between `judging.marks.Mark` and the columns of a mark's row. Every path that stores or reads one is here.

A field is kept in the column of its own name, unless it is the geometry or a name.
"""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from judging.keypoints import under_names
from judging.marks import Keypoint, Mark
from judging.palette import checked_colour, nth_colour
from judging.rle import PixelMask
from judging.shapes import SHAPES, ShapeKind
from judging.strap.repair import renamed

KEYPOINTS = TypeAdapter(tuple[Keypoint, ...])
# How to write and read the fields that are not JSON already. They are null when they are empty.
CONVERTED: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    # A mask was checked when it was stored. Checking it again would decode it, and slow every export.
    "mask": (PixelMask.to_coco, lambda rle: PixelMask.model_construct(size=tuple(rle["size"]), counts=rle["counts"])),
    "keypoints": (KEYPOINTS.dump_python, KEYPOINTS.validate_python),
}
PLAIN = tuple(name for name in Mark.model_fields if name not in ("box", "points", "label", "tag", *CONVERTED))
COLUMNS = ("geometry", "label_id", "tag_id", *PLAIN, *CONVERTED)

_plain, _to_convert = attrgetter(*PLAIN), attrgetter(*CONVERTED)
_NONE_CONVERTED: list[Any] = [None] * len(CONVERTED)


def mark_to_columns(mark: Mark, labels: Mapping[str | None, int], tags: Mapping[str | None, int]) -> tuple[Any, ...]:
    """In the order of `COLUMNS`. `labels` and `tags` give each name's id."""
    converted = _NONE_CONVERTED
    if any(values := _to_convert(mark)):
        converted = [write(one) if one else None for one, (write, _) in zip(values, CONVERTED.values(), strict=True)]
    return mark.box or mark.points, labels.get(mark.label), tags.get(mark.tag), *_plain(mark), *converted


def _renamed(keypoints: Sequence[Keypoint], wanted: Sequence[str]) -> tuple[Keypoint, ...]:
    pairs = zip(keypoints, under_names([one.name for one in keypoints], wanted), strict=True)
    return tuple(one if one.name == name else one.model_copy(update={"name": name}) for one, name in pairs)


class StoredMark:
    """What a mark's row can say of itself, whether it was read as a model or by `current.py`."""

    __slots__ = ()
    if TYPE_CHECKING:
        pk: Any
        basis_id: Any
        shape: Any
        geometry: Any
        label_id: Any
        label: Any
        tag: Any
        color: Any
        mask: Any
        extra: Any
        keypoints: Any

    def to_mark(self) -> Mark:
        fields, label = {}, self.label
        for name in PLAIN:
            fields[name] = getattr(self, name)
        if SHAPES[self.shape].has_box:
            fields["box"] = tuple(self.geometry)
        else:
            fields["points"] = tuple(map(tuple, self.geometry))
        for name, (_, read) in CONVERTED.items():
            if value := getattr(self, name):
                fields[name] = read(value)
        fields["label"], fields["tag"] = label and label.current.name, self.tag and self.tag.name
        if fields["strap"] and label and label.merged_into:
            fields["strap"] = renamed(fields["strap"], label.name, label.merged_into.name)
        if label and "keypoints" in fields and (skeleton := (label.current.defined or {}).get("skeleton")):
            fields["keypoints"] = _renamed(fields["keypoints"], skeleton["points"])
        return Mark.unchecked(fields)

    @property
    def kind(self) -> ShapeKind:
        return SHAPES[self.shape]

    @property
    def paint(self) -> str:
        """The colour to draw it in, always as #rrggbb."""
        name = self.tag or (self.label and self.label.current)
        return checked_colour(self.color) or (name.colour if name else nth_colour(0))
