"""Listing images, and acting on many at once."""

import unicodedata

from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from judging.errors import Refused
from labeler.api import Page, PageQuery, Resource, each, endpoint, page_of
from labeler.datasets.filters import filter_images
from labeler.datasets.models import State
from labeler.datasets.resources import ImageChoice, ImageFilter, ImageResource, describe_image
from labeler.datasets.tallies import count_states
from labeler.gallery.bulk import Action, start_bulk
from labeler.jobs.api import JobResource, describe_job
from labeler.projects.access import Member
from labeler.projects.models import Role


class ImageQuery(ImageFilter, PageQuery):
    name: str | None = Field(None, description="Its whole name, such as `a/1.jpg`.")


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
    """List images by name, with the gallery's filters."""
    images = filter_images(member.project, query.filters())
    if query.name is not None:
        images = images.filter(name=unicodedata.normalize("NFC", query.name))
    return page_of(request, query, images, ["name"], each(describe_image))


@endpoint("GET", Role.VIEWER)
def get_image(request: Request, member: Member, image_id: int) -> ImageResource:
    """Describe one image."""
    return describe_image(get_object_or_404(member.project.images, pk=image_id))


@endpoint("POST", Role.LEAD, status=202)
def start_bulk_action(request: Request, member: Member, body: BulkAction) -> JobResource:
    """Accept, reject or send back many images, as a job.

    With a label or scores in the filter, the two actions on marks touch only the marks that match.
    """
    if body.filter is None and body.image_ids is None:
        raise Refused('Give `image_ids` or a `filter`. For every image, give `"filter": {}`.')
    images = body.among(member.project)
    if not images.exists():
        raise Refused("No image matches.")
    return describe_job(start_bulk(member, images, body.action, body.filters(), body.comment))
