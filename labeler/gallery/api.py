"""Listing images, and acting on many at once."""

import unicodedata
from typing import Literal

from django.db.models import Count, QuerySet
from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from judging.errors import Refused
from labeler.api import Page, PageQuery, Resource, each, endpoint, page_of
from labeler.datasets.filters import filter_images
from labeler.datasets.models import Image, State
from labeler.datasets.models.images import ImageTag
from labeler.datasets.resources import ImageChoice, ImageFilter, ImageResource, describe_image
from labeler.datasets.sort_images import Sort, with_order
from labeler.datasets.tallies import count_states
from labeler.gallery.arrange_images import Arrangement, start_arranging
from labeler.gallery.bulk import Action, start_bulk
from labeler.gallery.count_labels import count_by_split
from labeler.jobs.api import JobResource, describe_job
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.versions.histograms import by_label_and_split


class ImageQuery(ImageFilter, PageQuery):
    name: str | None = Field(None, description="Its whole name, such as `a/1.jpg`.")
    sort: Sort = Sort.NAME


class NewArrangement(ImageChoice):
    action: Arrangement
    value: str = Field(description="A split or `none`, shares such as `80/10/10`, or a tag.")


class ImageTagResource(Resource):
    name: str
    images: int


class LabelCounts(Resource):
    labels: dict[str, dict[str, int]] = Field(
        description="Marks by label and split. Those with no label, or no split, are under an empty name."
    )
    is_exact: bool = Field(description="False if some are estimates, which they are only when you ask for that.")


class CountQuery(ImageFilter):
    marks: Literal["accepted", "all"] = Field("all", description="`all` adds the undecided, never the rejected.")
    estimate: bool = Field(False, description="In a large project, count common labels on a sample, which is quicker.")


class Progress(Resource):
    images: int
    states: dict[State, int] = Field(description="How many images are in each state.")


class BulkAction(ImageChoice):
    action: Action
    comment: str = Field("", description="Needed for `rework`.")


@endpoint("GET", Role.VIEWER)
def get_progress(request: Request, member: Member) -> Progress:
    """Count a project's images by state."""
    counts = count_states(member.project)
    return Progress(images=counts.total(), states={state: counts[state] for state in State})


@endpoint("GET", Role.VIEWER)
def list_images(request: Request, member: Member, query: ImageQuery) -> Page[ImageResource]:
    """List images, with the gallery's filters and orders."""
    images = filter_images(member.project, query.filters())
    if query.name is not None:
        images = images.filter(name=unicodedata.normalize("NFC", query.name))
    return page_of(request, query, *with_order(images.prefetch_related("tags"), query.sort), each(describe_image))


@endpoint("GET", Role.VIEWER)
def get_image(request: Request, member: Member, image_id: int) -> ImageResource:
    """Describe one image."""
    return describe_image(get_object_or_404(member.project.images, pk=image_id))


@endpoint("GET", Role.VIEWER)
def list_image_tags(request: Request, member: Member) -> Page[ImageTagResource]:
    """List the tags that images have."""
    tags = ImageTag.objects.filter(image__in=member.project.images.all()).values_list("name").annotate(Count("pk"))
    return Page(results=[ImageTagResource(name=name, images=count) for name, count in tags.order_by("name")], next=None)


@endpoint("GET", Role.VIEWER)
def count_labels(request: Request, member: Member, query: CountQuery) -> LabelCounts:
    """Count marks by label and split, on the images that meet the filter."""
    only_accepted = query.marks == "accepted"
    counts = count_by_split(member.project, query.filters(), only_accepted=only_accepted, estimate=query.estimate)
    return LabelCounts(labels=by_label_and_split(counts.marks), is_exact=counts.is_exact)


@endpoint("POST", Role.LEAD, status=202)
def start_bulk_action(request: Request, member: Member, body: BulkAction) -> JobResource:
    """Accept, reject or send back many images, as a job.

    With a label or scores in the filter, the two actions on marks touch only the marks that match.
    """
    return describe_job(start_bulk(member, _chosen(member, body), body.action, body.filters(), body.comment))


@endpoint("POST", Role.LEAD, status=202)
def arrange_images(request: Request, member: Member, body: NewArrangement) -> JobResource:
    """Set many images' splits or tags, as a job.

    A clip's other frames and a picture's other takes go to the same split. Dealing spares images that have one.
    """
    return describe_job(start_arranging(member.project, member.user, _chosen(member, body), body.action, body.value))


def _chosen(member: Member, body: ImageChoice) -> QuerySet[Image]:
    if body.filter is None and body.image_ids is None:
        raise Refused('Give `image_ids` or a `filter`. For every image, give `"filter": {}`.')
    images = body.among(member.project)
    if not images.exists():
        raise Refused("No image matches.")
    return images
