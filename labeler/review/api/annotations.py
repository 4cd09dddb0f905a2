"""Annotations, their marks, and the verdicts on them."""

from datetime import datetime
from typing import Literal

from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from judging.marks import MAX_MARKS
from judging.marks import Mark as MarkValue
from judging.masks import edit_mask
from judging.pictures import to_png
from judging.strap.inventory import Scene
from labeler.api import Body, Page, PageQuery, Query, Resource, RowId, each, endpoint, page_of
from labeler.datasets.filters import filter_marks
from labeler.datasets.models import Annotation, Decision, Kind, Mark, Verdict
from labeler.datasets.resources import StoredMarkResource, describe_mark
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review.propose_annotations import propose_once
from labeler.review.resources import ItemImageVerdict, ItemMarkVerdict
from labeler.review.visible import visible_annotations, visible_verdicts

BY_IMAGE = ["image__name", "pk"]  # the index of images gives this order, however many other projects there are


class AnnotationSummary(Resource):
    id: int
    image: int
    parent: int | None = Field(description="The one that it is a fix of.")
    author: str
    author_kind: Kind
    is_current: bool
    is_aside: bool = Field(description="Never the current one: an opinion, or marks that arrived after a review.")
    created: datetime


class AnnotationResource(AnnotationSummary):
    """One set of marks on an image, from one author. It never changes."""

    marks: list[StoredMarkResource]
    scene: Scene | None = Field(description="Set on an inventory.")
    answer: str = Field(description="To the image's question, or empty.")


class NewAnnotation(Body):
    author: str = Field(min_length=1, max_length=200, pattern=r"\S", description="The name of the model.")
    marks: list[MarkValue] = Field(max_length=MAX_MARKS, description="Empty if the model found nothing.")
    scene: Scene | None = None
    beside: bool = Field(False, description="Keep them beside the current marks, to compare, and replace nothing.")


class VerdictResource(ItemMarkVerdict, ItemImageVerdict):
    id: int
    subject: Verdict.Subject
    image: int
    annotation: int | None = Field(description="Set if that is its subject.")
    mark: int | None = Field(description="Set if that is its subject.")
    review: int | None = Field(description="The same on verdicts that were given together.")
    is_advisory: bool = Field(description="It decides nothing: a blind opinion, or a model's advice.")
    is_revoked: bool = Field(description="It was given by a certificate that has been revoked.")
    created: datetime


class MarkQuery(PageQuery):
    image: RowId | None = None
    label: str | None = None
    min_score: float | None = Field(None, ge=0, le=1)
    max_score: float | None = Field(None, ge=0, le=1)
    decision: Literal["accept", "reject", "undecided"] | None = None


class TagQuery(Query):
    tag: list[str] = Field([], description="Only evidence with one of these tags counts.")


class VerdictQuery(PageQuery):
    image: RowId | None = None
    mark: RowId | None = None
    subject: Verdict.Subject | None = None
    decision: Decision | None = None
    judge: str | None = None
    judge_kind: Kind | None = None
    is_advisory: bool | None = None


@endpoint("GET", Role.VIEWER)
def list_annotations(request: Request, member: Member, image_id: int, query: PageQuery) -> Page[AnnotationSummary]:
    """List an image's annotations, oldest first."""
    image = get_object_or_404(member.project.images, pk=image_id)
    annotations = visible_annotations(member).filter(image=image).select_related("image")
    return page_of(request, query, annotations, ["pk"], each(_summary))


@endpoint("POST", Role.LEAD, status=201)
def add_annotation(request: Request, member: Member, image_id: int, body: NewAnnotation) -> AnnotationResource:
    """Add a model's marks to an image.

    They become the current ones, unless the image has been reviewed: then they are kept aside, in its history.
    Sending the same again changes nothing.
    """
    image = get_object_or_404(member.project.images, pk=image_id)
    added = propose_once(image.pk, body.author, body.marks, body.scene, member.user, beside=body.beside)
    return _annotation(member, added.pk)


@endpoint("GET", Role.VIEWER)
def get_annotation(request: Request, member: Member, annotation_id: int) -> AnnotationResource:
    """Fetch an annotation with its marks."""
    return _annotation(member, annotation_id)


@endpoint("GET", Role.VIEWER)
def list_marks(request: Request, member: Member, query: MarkQuery) -> Page[StoredMarkResource]:
    """List the marks of current annotations, image by image."""
    matching = filter_marks(member.project, query.given("label", "min_score", "max_score"))
    # As a subquery, or SQLite would start from the label's index and sort all of its marks for each page.
    marks = Mark.objects.filter(Exists(matching.filter(pk=OuterRef("pk"))), image__project=member.project)
    marks = marks.filter(**query.given("image"))
    if query.decision:
        marks = marks.filter(decision="" if query.decision == "undecided" else query.decision)
    return page_of(request, query, marks.named().select_related("image"), BY_IMAGE, each(describe_mark))


@endpoint("GET", Role.VIEWER)
def get_mark(request: Request, member: Member, mark_id: int) -> StoredMarkResource:
    """Fetch one mark, current or not."""
    mark = get_object_or_404(Mark.objects.named(), pk=mark_id)
    get_object_or_404(visible_annotations(member), pk=mark.annotation_id)
    return describe_mark(mark)


@endpoint("GET", Role.VIEWER)
def list_verdicts(request: Request, member: Member, query: VerdictQuery) -> Page[VerdictResource]:
    """List verdicts, image by image and oldest first.

    Overruled ones are here too. Other people's blind opinions are left out until their round is settled.
    """
    verdicts = visible_verdicts(member).select_related("image")
    verdicts = verdicts.filter(**query.given("image", "mark", "subject", "decision", "judge", "judge_kind"))
    if query.is_advisory is not None:
        verdicts = verdicts.filter(advisory=query.is_advisory)
    return page_of(request, query, verdicts, BY_IMAGE, each(describe_verdict))


@endpoint("GET", Role.VIEWER)
def get_verdict(request: Request, member: Member, verdict_id: int) -> VerdictResource:
    """Fetch one verdict."""
    return describe_verdict(get_object_or_404(visible_verdicts(member), pk=verdict_id))


@endpoint("GET", Role.VIEWER, media=["image/png"])
def get_repair_mask(request: Request, member: Member, verdict_id: int, query: TagQuery) -> HttpResponse:
    """Fetch a mask that is transparent where a verdict's evidence says that the image fails."""
    verdict = get_object_or_404(visible_verdicts(member).select_related("image"), pk=verdict_id)
    mask = edit_mask(map(MarkValue.model_validate, verdict.evidence), verdict.image.size, query.tag)
    return HttpResponse(to_png(mask), content_type="image/png")


def describe_verdict(verdict: Verdict) -> VerdictResource:
    ids = {name: getattr(verdict, f"{name}_id") for name in ("image", "annotation", "mark", "review")}
    return VerdictResource.of(verdict, **ids, is_advisory=verdict.advisory)


def _summary(annotation: Annotation) -> AnnotationSummary:
    return AnnotationSummary.of(
        annotation,
        image=annotation.image_id,
        parent=annotation.parent_id,
        is_current=annotation.image.annotation_id == annotation.pk,
        is_aside=annotation.aside,
    )


def _annotation(member: Member, annotation_id: int) -> AnnotationResource:
    annotation = get_object_or_404(visible_annotations(member).select_related("image"), pk=annotation_id)
    marks = [describe_mark(row) for row in annotation.mark_rows()]
    return AnnotationResource.of(_summary(annotation), marks=marks, scene=annotation.scene, answer=annotation.answer)
