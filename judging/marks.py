"""The one mark type. Formats convert to and from it at the edges."""

import operator
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from judging import geometry
from judging.geometry import Box, Point
from judging.rle import PixelMask
from judging.shapes import SHAPES, ShapeKind

if TYPE_CHECKING:
    Shape = str
else:
    Shape = Literal[tuple(SHAPES)]
ModelShape = Literal["point", "line", "polygon", "box", "note"]  # those that a vision model can be asked to draw
Fraction = Annotated[float, Field(ge=0, le=1, strict=True)]
OrderedBox = Annotated[tuple[Fraction, Fraction, Fraction, Fraction], AfterValidator(geometry.in_order)]

Overhanging = Annotated[float, Field(ge=-10, le=10, strict=True)]

MAX_MARKS = 10_000
_OVERHANGING = TypeAdapter(tuple[tuple[Overhanging, Overhanging], ...])


class Keypoint(BaseModel):
    """One point of a skeleton. A hidden one is behind something, and an absent one has no place."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    at: tuple[Fraction, Fraction] | None
    state: Literal["visible", "hidden", "absent"]

    @model_validator(mode="after")
    def _has_its_place(self) -> Self:
        if (self.at is None) != (self.state == "absent"):
            raise ValueError("a visible or hidden keypoint needs `at`, and an absent one takes none")
        return self


class Mark(BaseModel):
    """A shape on an image, or a note about all of it. It says nothing about whether anything is good."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    shape: Shape = "note"
    box: OrderedBox | None = None
    points: tuple[tuple[Fraction, Fraction], ...] = ()
    label: str | None = None
    tag: str | None = None
    color: str | None = None
    score: Fraction | None = None
    mask: PixelMask | None = None  # where it has one, this is its area in every mask export
    extra: dict[str, JsonValue] = {}
    # The rest of the STRAP object that this mark stands for: see `judging.strap.convert`.
    strap: dict[str, Any] | None = None
    # Left out of dumps when empty, so that the hashes by which stored marks are recognised stay the same.
    keypoints: tuple[Keypoint, ...] = Field((), exclude_if=operator.not_)

    @field_validator("points", mode="wrap")
    @classmethod
    def _within_reach(cls, points: Any, inside: Any, info: ValidationInfo) -> Any:
        may_overhang = SHAPES[info.data.get("shape", "note")].may_overhang
        return _OVERHANGING.validate_python(points) if may_overhang else inside(points)

    @model_validator(mode="after")
    def _has_its_geometry(self) -> Self:
        kind = self.kind
        if kind.has_box != (self.box is not None):
            raise ValueError("a box mark needs `box`, as does a skeleton, and no other shape takes one")
        if self.keypoints and not kind.has_keypoints:
            raise ValueError(f"a {self.shape} takes no keypoints")
        kind.check(self)
        return self

    @classmethod
    def unchecked(cls, fields: dict[str, Any]) -> Self:
        """From fields as validation would leave them. It is for imports and exports of millions.

        Pydantic's `model_construct` is slower than validating, so this sets what unpickling does.
        """
        mark = object.__new__(cls)
        _set(mark, "__dict__", BLANK | fields)
        _set(mark, "__pydantic_fields_set__", _ALL_FIELDS)
        _set(mark, "__pydantic_extra__", None)
        _set(mark, "__pydantic_private__", None)
        return mark

    @property
    def kind(self) -> ShapeKind:
        return SHAPES[self.shape]

    @property
    def bounds(self) -> Box | None:
        """The tightest box round the mark. A note has none."""
        return SHAPES[self.shape].bounds(self)

    @property
    def vertices(self) -> tuple[Point, ...]:
        """Its points, or a box's four corners."""
        return geometry.corners(self.box) if self.box else self.points

    @property
    def image_index(self) -> int | None:
        """Which of several images annotated together this mark is on, counted from 0."""
        index = self.extra.get("image")
        return index if type(index) is int and index >= 0 else None

    def changed(self, **fields: Any) -> "Mark":
        """A copy with other values, validated like a new mark."""
        return Mark.model_validate({**dict(self), **fields})


BLANK = dict(Mark())  # every field, with its default
_ALL_FIELDS = set(BLANK)
_set = object.__setattr__
