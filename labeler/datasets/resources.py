"""Images, marks and their filter, as the API has them."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from django.db.models import QuerySet
from pydantic import Field, JsonValue

from judging.marks import Keypoint, Shape
from labeler.api import Body, Query, Resource, RowId
from labeler.datasets.filters import FilterForm, Filters, filter_images
from labeler.datasets.links import file_url
from labeler.datasets.models import Decision, Image, Mark, Reason, State
from labeler.projects.models import Project

OptionalReason = Reason | Literal[""]
# The filter takes a blank for "any", so an empty variable in a script would choose every image.
Words = Annotated[str, Field(pattern=r"\S")]
FINDINGS = [name for name, _ in FilterForm.base_fields["finding"].choices if name]  # type: ignore[attr-defined]


class ImageFilter(Query):
    """The gallery's filter. An image has to meet all that is given."""

    name_contains: Words | None = Field(None, description="A part of its name, in any case.")
    state: State | None = None
    split: Literal["train", "val", "test", "none"] | None = None
    label: Words | None = Field(
        None, description="One current mark has this label, and meets the attributes, scores and sizes too."
    )
    attribute: Words | None = Field(None, description="Conditions on a mark, such as `colour=red; size>3`.")
    min_score: float | None = Field(None, ge=0, le=1)
    max_score: float | None = Field(None, ge=0, le=1)
    author: Words | None = Field(None, description="The person, route or file that made a current mark.")
    judge: Words | None = Field(None, description="The person or route that gave a verdict.")
    verdict: Decision | None = Field(None, description="It has such a verdict, by `judge` if that is given.")
    finding: Annotated[Words, Field(json_schema_extra={"enum": FINDINGS})] | None = Field(
        None, description="A rule that it breaks."
    )
    import_job: RowId | None = Field(None, description="The id of the job that brought it.")
    image_tag: Words | None = None
    min_marks: int | None = Field(None, ge=0, le=10**9, description="Of its current marks that are not rejected.")
    max_marks: int | None = Field(None, ge=0, le=10**9)
    min_size: float | None = Field(
        None, ge=0, le=10**9, description="Of one box, in pixels: the side of a square of its area."
    )
    max_size: float | None = Field(None, ge=0, le=10**9)

    def filters(self) -> Filters:
        values = self.model_dump(mode="json", include=set(ImageFilter.model_fields), exclude_none=True)
        return FilterForm(values | {"name": self.name_contains}).filters(by_name=True)

    @classmethod
    def of(cls, filters: Filters) -> Self:
        return cls(**{"name_contains" if name == "name" else name: value for name, value in filters.items()})


class ImageChoice(Body):
    filter: ImageFilter | None = None
    image_ids: list[RowId] | None = Field(None, max_length=10_000, description="Only these, if they meet the filter.")

    def filters(self) -> Filters:
        return self.filter.filters() if self.filter else {}

    def among(self, project: Project) -> QuerySet[Image]:
        images = filter_images(project, self.filters())
        return images if self.image_ids is None else images.filter(pk__in=self.image_ids)


class ImageFiles(Resource):
    """Paths. All but the original are upright JPEGs."""

    original: str
    full: str
    preview: str
    thumbnail: str


class ImageResource(Resource):
    id: int
    name: str
    width: int = Field(description="Of the upright image, in pixels.")
    height: int
    format: str
    sha256: str = Field(description="Of the original.")
    state: State
    split: str = Field(description="train, val, test, or empty.")
    tags: list[str]
    import_job: int | None = Field(description="The job that brought it.")
    annotation: int | None = Field(description="The current one.")
    version: int = Field(description="The id of its last review that stands, or 0.")
    findings: list[str] = Field(description="The rules that it breaks.")
    files: ImageFiles
    created: datetime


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
    keypoints: list[Keypoint] = Field(description="A skeleton's points.")


class StoredMarkResource(MarkFields):
    image: int
    annotation: int = Field(description="The one in which it first appeared.")
    replaces: int | None = Field(description="The mark that it is a fix or a copy of.")
    decision: Decision | None = Field(description="Null while it is undecided.")
    judge_score: float | None = Field(description="A model judge's score. Higher is likelier right.")


def describe_image(image: Image) -> ImageResource:
    files = ImageFiles(**{variant: file_url(image.project, image, variant) for variant in ImageFiles.model_fields})
    return ImageResource.of(
        image,
        annotation=image.annotation_id,
        import_job=image.job_id,
        tags=sorted(tag.name for tag in image.tags.all()),
        findings=image.findings.split(),
        files=files,
    )


def describe_mark(row: Mark, **fields: Any) -> StoredMarkResource:
    stored = {"image": row.image_id, "annotation": row.annotation_id, "replaces": row.replaces_id}
    return StoredMarkResource.of(row, **dict(row.to_mark()) | stored | {"decision": row.decision or None} | fields)
