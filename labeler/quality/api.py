"""Gold, and the quality page's figures."""

from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from labeler.api import Body, Page, PageQuery, Resource, each, endpoint, page_of
from labeler.datasets.resources import ImageChoice, ImageResource, describe_image
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.quality.accuracy import ReviewerAccuracy, accuracies
from labeler.quality.agreement import AgreementFigures, agreement_in
from labeler.quality.comparison import Comparison, ComparisonQuery, compare
from labeler.quality.costs import CostFigures, costs_of
from labeler.quality.outcomes import sample_outcomes
from labeler.quality.predictions import Source, sources_in
from labeler.quality.progress import ProgressFigures, progress_in
from labeler.quality.scoreboard import SourceFigures, scoreboard
from labeler.review.gold import keys


class NewGold(ImageChoice):
    at_most: int | None = Field(None, ge=1, le=keys.MAX_GOLD, description="Draw this many of them at random.")


class AddedGold(Resource):
    added: int


class NewGoldRates(Body):
    gold_rate: float = Field(ge=0, le=keys.MAX_RATE, description="The share of a reviewer's items that are gold.")
    planted_rate: float = Field(ge=0, le=1, description="The share of those that get a planted mistake.")


class GoldRates(Resource):
    gold_rate: float
    planted_rate: float


class Sources(Resource):
    sources: list[Source]


class QualityResource(Resource):
    progress: ProgressFigures
    reviewers: list[ReviewerAccuracy]
    agreement: AgreementFigures
    sources: list[SourceFigures] = Field(description="Models and judges, against people.")
    source_images: int = Field(description="How many reviewed images `sources` rests on.")
    are_sources_sampled: bool
    costs: CostFigures


@endpoint("GET", Role.LEAD)
def list_gold(request: Request, member: Member, query: PageQuery) -> Page[ImageResource]:
    """List the gold images."""
    images = keys.gold_images(member.project).select_related("project").prefetch_related("tags")
    return page_of(request, query, images, ["name"], each(describe_image))


@endpoint("POST", Role.LEAD, status=201)
def add_gold(request: Request, member: Member, body: NewGold) -> AddedGold:
    """Make gold of the chosen images whose right answer is known."""
    return AddedGold(added=keys.add_gold(member.project, body.among(member.project), body.at_most))


@endpoint("DELETE", Role.LEAD)
def delete_gold(request: Request, member: Member, image_id: int) -> None:
    """Stop using an image as gold."""
    image = get_object_or_404(member.project.images, pk=image_id)
    keys.remove_gold(member.project, member.project.images.filter(pk=image.pk))


@endpoint("GET", Role.LEAD)
def get_gold_rates(request: Request, member: Member) -> GoldRates:
    """Say how much gold is mixed into queues."""
    return GoldRates.of(member.project)


@endpoint("PUT", Role.LEAD)
def put_gold_rates(request: Request, member: Member, body: NewGoldRates) -> GoldRates:
    """Set how much gold is mixed into queues.

    While it is above 0, reviewers see only their own work, and most of the API refuses them.
    """
    keys.set_rates(member.project, body.gold_rate, body.planted_rate)
    return GoldRates.of(member.project)


@endpoint("GET", Role.LEAD)
def get_quality(request: Request, member: Member) -> QualityResource:
    """Give the quality page's figures. A share is `hits` of `total`, with a 95% interval."""
    project = member.project
    sample = sample_outcomes(project)
    return QualityResource(
        progress=progress_in(project),
        reviewers=accuracies(project),
        agreement=agreement_in(project),
        sources=scoreboard(sample.outcomes),
        source_images=sample.images,
        are_sources_sampled=sample.is_partial,
        costs=costs_of(project),
    )


@endpoint("GET", Role.LEAD)
def list_sources(request: Request, member: Member) -> Sources:
    """List the models and files that have marked reviewed images, the newest first."""
    return Sources(sources=sources_in(member.project))


@endpoint("GET", Role.LEAD)
def get_comparison(request: Request, member: Member, query: ComparisonQuery) -> Comparison:
    """Measure one or two models or files against people, on the reviewed images that they have marked."""
    return compare(member.project, query)
