"""The one mark type. Formats convert to and from it at the edges."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

from judging import geometry
from judging.geometry import Box, Point
from judging.rle import PixelMask

Shape = Literal["point", "line", "polygon", "box", "note"]
Fraction = Annotated[float, Field(ge=0, le=1, strict=True)]
OrderedBox = Annotated[tuple[Fraction, Fraction, Fraction, Fraction], AfterValidator(geometry.in_order)]

MAX_MARKS = 10_000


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

    @model_validator(mode="after")
    def _has_its_geometry(self) -> Self:
        if (self.shape == "box") != (self.box is not None):
            raise ValueError("a box mark needs `box`, and no other shape takes one")
        if self.shape == "point" and len(self.points) != 1:
            raise ValueError("a point mark needs exactly one point")
        if self.shape in ("line", "polygon") and len(self.points) < 2:
            raise ValueError(f"a {self.shape} needs at least two points")
        if self.shape in ("box", "note") and self.points:
            raise ValueError(f"a {self.shape} takes no points")
        if self.shape == "note" and self.mask:
            raise ValueError("a note takes no mask")
        return self

    @classmethod
    def unchecked(cls, fields: dict[str, Any]) -> Self:
        """From every field, in order, as validation would leave it. It is for imports and exports of millions.

        Pydantic's `model_construct` is slower than validating, so this goes the way that unpickling does.
        """
        mark = cls.__new__(cls)
        mark.__setstate__({**_STATE, "__dict__": fields})
        return mark

    @property
    def bounds(self) -> Box | None:
        """The tightest box round the mark. A note has none."""
        return geometry.bounds(self.points) if self.points else self.box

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
_STATE = Mark(**BLANK).__getstate__()
