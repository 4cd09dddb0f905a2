"""What a format module makes of a file: one entry for each image in it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from judging.errors import Refused
from judging.marks import MAX_MARKS, Mark
from judging.strap.inventory import Scene
from labeler.datasets.change_images import Change
from labeler.datasets.models import Image

Part = TypeVar("Part")


@dataclass(frozen=True)
class Entry:
    # The ways in which the file names the image, the surest first: paths, URLs or stems.
    names: Sequence[str]
    # Called once the image is known, since most formats need its size. None stores no annotation.
    marks: Callable[[Image], Sequence[Mark] | None]
    scene: Scene | None = None
    is_sidecar: bool = False  # the file is about this image alone, and is named after it
    subset: str = ""  # such as "train", to choose among images of one name
    split: str = ""  # as the file states it. A `subset` that names one counts too.
    image: Image | None = None  # if the reader has found it by other means
    picture: bytes | None = None  # the image itself, which is added if the project lacks it
    objects: int = 0  # roughly how many marks it has, so that crowded images go in smaller batches
    fields: Mapping[str, Any] = field(default_factory=dict)  # what else the file says of the image, such as its licence
    coco_id: int | None = None
    gives_way: bool = False  # to marks from another file in the same import
    may_repeat: bool = False  # other entries in the file may be about the same image
    # Stores whatever else the entry holds, under the image's lock. It runs at every import, but not in a dry run.
    then: Callable[[Change], None] | None = None


def marks_of(parts: Iterable[tuple[str, Part]], convert: Callable[[Part], Iterable[Mark]]) -> list[Mark]:
    """All of an image's marks or none, since a list with gaps would pass for a whole one. Each part has its place."""
    marks: list[Mark] = []
    for place, part in parts:
        try:
            marks += convert(part)
        except Refused as cause:
            raise Refused(f"{place}: {cause}") from None
        if len(marks) > MAX_MARKS:
            raise Refused(f"an image takes at most {MAX_MARKS:,} marks")
    return marks


def numbered(what: str, parts: Iterable[Part]) -> Iterable[tuple[str, Part]]:
    return ((f"{what} {number}", part) for number, part in enumerate(parts, start=1))


def listed(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """The objects under a key of a file's JSON, which may be absent or null."""
    values = holder.get(key) or []
    if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
        raise Refused(f"`{key}` is not a list of objects")
    return values
