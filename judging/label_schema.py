"""What a project says of a label: its parent, shapes, description, typed attributes and skeleton."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from judging.canvas import RESERVED
from judging.marks import Mark, Shape
from judging.shapes.skeleton import MAX_KEYPOINTS

MAX_ATTRIBUTES, MAX_OPTIONS, MAX_DESCRIPTION = 100, 2000, 5000
# Marks already use these fields for something else.
TAKEN = frozenset(
    {"image", "keypoints", "mask_index", "repaired", "rotated_box", "rotation", "score", "skeleton", "skeleton_box"}
)
UNSEARCHABLE = re.compile(r'[=<>;"]|^[+-]?\d+$')

Word = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300, pattern=r"^[^\x00-\x1f]*$")
]
Number = Annotated[float, Field(allow_inf_nan=False)]
AttributeType = Literal["choice", "boolean", "number", "text"]


def _distinct(names: Iterable[str]) -> Any:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise ValueError(f"“{name}” is there twice")
        seen.add(name)
    return names


Words = Annotated[tuple[Word, ...], AfterValidator(_distinct)]


def field_of(name: str) -> str:
    """The key in `Mark.extra` for an attribute. As in imports, `color` becomes `color_`, since marks have their own."""
    return f"{name}_" if name in RESERVED else name


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Attribute(_Part):
    """A typed value that the label's marks hold among their extra fields."""

    name: Word
    type: AttributeType
    options: Words = Field((), max_length=MAX_OPTIONS, description="The values of a choice.")
    default: bool | int | Number | str | None = None
    required: bool = False
    min: Number | None = None
    max: Number | None = None

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if self.name in TAKEN:
            raise ValueError(f"marks already have a field called “{self.name}”, so choose another name")
        if UNSEARCHABLE.search(self.name):
            raise ValueError('its name cannot be a number, or hold = < > ; or ", since no filter could find it')
        if (self.type == "choice") != bool(self.options):
            raise ValueError("a choice needs options, and no other type takes any")
        if self.type != "number" and (self.min, self.max) != (None, None):
            raise ValueError("only a number has a lowest and a highest value")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("its lowest value is above its highest")
        if self.default is not None and not self.allows(self.default):
            raise ValueError(f"its default must be {self.wanted}")
        return self

    @property
    def field(self) -> str:
        return field_of(self.name)

    @property
    def wanted(self) -> str:
        """What it allows, in words."""
        if self.type == "number":
            limits = (("at least", self.min), ("at most", self.max))
            return ", ".join(["a number", *(f"{word} {limit:g}" for word, limit in limits if limit is not None)])
        if self.type == "choice":
            return "one of " + ", ".join(self.options[:20]) + (" and more" if self.options[20:] else "")
        return "true or false" if self.type == "boolean" else "text"

    def allows(self, value: Any) -> bool:
        if self.type == "number":
            low, high = -math.inf if self.min is None else self.min, math.inf if self.max is None else self.max
            return type(value) in (int, float) and bool(low <= value <= high)
        if self.type == "boolean":
            return isinstance(value, bool)
        return isinstance(value, str) and "\0" not in value and (self.type == "text" or value in self.options)

    def is_set_in(self, extra: Mapping[str, Any]) -> bool:
        return extra.get(self.field) not in (None, "")


class Skeleton(_Part):
    """A label's keypoints, in the order that they are drawn and exported."""

    points: Words = Field(min_length=1, max_length=MAX_KEYPOINTS)
    edges: tuple[tuple[int, int], ...] = Field((), max_length=5 * MAX_KEYPOINTS, description="Places, from 0.")

    @model_validator(mode="after")
    def _joins_its_points(self) -> Self:
        if not all(0 <= end < len(self.points) for edge in self.edges for end in edge):
            raise ValueError("an edge ends at a keypoint that the skeleton lacks")
        return self


_SIDED = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
_JOINED = "15 13,13 11,16 14,14 12,11 12,5 11,6 12,5 6,5 7,6 8,7 9,8 10,1 2,0 1,0 2,1 3,2 4,3 5,4 6"
PERSON = Skeleton.model_validate(  # COCO's
    {
        "points": ["nose", *(f"{side}_{part}" for part in _SIDED for side in ("left", "right"))],
        "edges": [pair.split() for pair in _JOINED.split(",")],
    }
)


class Definition(_Part):
    parent: Word | None = Field(None, description="A wider class. It need not be a label itself.")
    description: str = Field("", max_length=MAX_DESCRIPTION, pattern=r"^[^\x00]*$")
    shapes: tuple[Shape, ...] = Field((), description="Those that it may be drawn as. Empty allows any.")
    attributes: tuple[Attribute, ...] = Field((), max_length=MAX_ATTRIBUTES)
    skeleton: Skeleton | None = None

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        _distinct(self.shapes)
        _distinct(attribute.field for attribute in self.attributes)
        return self

    def allows_shape(self, shape: str) -> bool:
        return not self.shapes or shape in self.shapes

    def with_defaults(self, mark: Mark) -> Mark:
        unset = (one for one in self.attributes if one.default is not None and not one.is_set_in(mark.extra))
        defaults = {attribute.field: attribute.default for attribute in unset}
        return mark.model_copy(update={"extra": mark.extra | defaults}) if defaults else mark

    def filled_from(self, other: "Definition") -> "Definition":
        """With whatever `other` says where this one says nothing."""
        own = {attribute.field for attribute in self.attributes}
        added = (attribute for attribute in other.attributes if attribute.field not in own)
        values = {name: value or getattr(other, name) for name, value in self}
        return Definition.model_validate(values | {"attributes": (*self.attributes, *added)[:MAX_ATTRIBUTES]})
