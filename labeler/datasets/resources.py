"""Images, marks and their filter, as the API has them."""

from typing import Any, Literal, Self

from pydantic import Field, JsonValue

from judging.marks import Shape
from judging.strap.rules import RULES
from labeler.api import Query, Resource
from labeler.datasets.filters import FilterForm, Filters
from labeler.datasets.models import Decision, Mark, Reason, State

OptionalReason = Reason | Literal[""]


class ImageFilter(Query):
    """The gallery's filter. An image has to meet all that is given."""

    name_contains: str | None = Field(None, description="A part of its name, in any case.")
    state: State | None = None
    label: str | None = Field(None, description="One current mark has this label and lies within the scores.")
    min_score: float | None = Field(None, ge=0, le=1)
    max_score: float | None = Field(None, ge=0, le=1)
    author: str | None = Field(None, description="The person, route or file that made a current mark.")
    judge: str | None = Field(None, description="The person or route that gave a verdict.")
    verdict: Decision | None = Field(None, description="It has such a verdict, by `judge` if that is given.")
    finding: str | None = Field(
        None, description="A STRAP rule that it breaks.", json_schema_extra={"enum": ["any", *RULES, None]}
    )

    def filters(self) -> Filters:
        values = self.model_dump(mode="json", include=set(ImageFilter.model_fields), exclude_none=True)
        return FilterForm(values | {"name": self.name_contains}).filters()

    @classmethod
    def of(cls, filters: Filters) -> Self:
        return cls(**{"name_contains" if name == "name" else name: value for name, value in filters.items()})


class StoredMask(Resource):
    """COCO's compressed run lengths, at the upright image's full size."""

    # Not a `PixelMask`, which would decode every mask again to check it.
    size: tuple[int, int] = Field(description="Height, then width.")
    counts: str


class MarkFields(Resource):
    id: int
    shape: Shape
    box: tuple[float, float, float, float] | None
    points: list[tuple[float, float]]
    label: str | None
    tag: str | None
    color: str | None
    score: float | None
    mask: StoredMask | None
    extra: dict[str, JsonValue] = Field(description="Any other fields that it came with.")
    strap: dict[str, Any] | None = Field(description="In an inventory, the rest of its object.")


class StoredMark(MarkFields):
    image: int
    annotation: int = Field(description="The one in which it first appeared.")
    replaces: int | None = Field(description="The mark that it is a fix or a copy of.")
    decision: Decision | None = Field(description="Null while it is undecided.")
    judge_score: float | None = Field(description="A model judge's score. Higher is likelier right.")


def describe_mark(row: Mark, **fields: Any) -> StoredMark:
    stored = {"image": row.image_id, "annotation": row.annotation_id, "replaces": row.replaces_id}
    return StoredMark.of(row, **dict(row.to_mark()) | stored | {"decision": row.decision or None} | fields)
