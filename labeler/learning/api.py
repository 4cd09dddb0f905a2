"""Training, the models that it makes, and the loop."""

from datetime import datetime

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from judging.learning.scores import Scores
from labeler.api import Body, Page, PageQuery, Resource, each, endpoint, page_of
from labeler.jobs.api import JobResource, describe_job
from labeler.learning import use_models
from labeler.learning.keep_learning import loop_of, set_learning
from labeler.learning.train_models import start_training
from labeler.pipelines.models import LearnedModel
from labeler.pipelines.routes import route_to
from labeler.projects.access import Member
from labeler.projects.models import Role


class LearnedModelResource(Resource):
    number: int
    route: str = Field(description="Its name as a route, and as the author of marks. `learned` is the one in use.")
    in_use: bool
    note: str = Field(description="Why it was not put to use.")
    examples: dict[str, int] = Field(description="How many objects of each label it learned from.")
    scores: Scores = Field(description="On images that it had not seen.")
    seconds: float
    created: datetime


class LearnedModelDetail(LearnedModelResource):
    images: list[int] = Field(description="The ids of those that it learned from.")


class LoopResource(Resource):
    keeps_learning: bool
    due_at: int = Field(description="The number of reviewed images at which it next trains, if it keeps learning.")


class NewLoop(Body):
    keeps_learning: bool


def find_model(member: Member, number: int) -> LearnedModel:
    return get_object_or_404(member.project.learned_models, number=number)


@endpoint("POST", Role.LEAD, status=202)
def train_model(request: Request, member: Member) -> JobResource:
    """Train a model on the images that were reviewed as a whole.

    If a training is under way, the answer is that one's job. With too few examples, the error says what is missing.
    """
    return describe_job(start_training(member.project, member.user))


@endpoint("GET", Role.VIEWER)
def list_learned_models(request: Request, member: Member, query: PageQuery) -> Page[LearnedModelResource]:
    """List the project's models, the newest first."""

    def describe(model: LearnedModel) -> LearnedModelResource:
        return LearnedModelResource.of(model, route=route_to(model).name)

    return page_of(request, query, member.project.learned_models.all(), ["-pk"], each(describe))


@endpoint("GET", Role.VIEWER)
def get_learned_model(request: Request, member: Member, number: int) -> LearnedModelDetail:
    """Get a model, with its images."""
    return _detail(find_model(member, number))


@endpoint("POST", Role.LEAD)
def use_learned_model(request: Request, member: Member, number: int) -> LearnedModelDetail:
    """Make this model the route `learned`."""
    use_models.use_model(find_model(member, number), member.user)
    return _detail(find_model(member, number))


@endpoint("GET", Role.LEAD, media=["application/zip"])
def download_learned_model(request: Request, member: Member, number: int) -> FileResponse:
    """Download a model, with the one file of Python that runs it."""
    name, content = use_models.download_of(find_model(member, number))
    return FileResponse(content, as_attachment=True, filename=name)


@endpoint("GET", Role.VIEWER)
def get_loop(request: Request, member: Member) -> LoopResource:
    """See whether the project keeps learning."""
    return LoopResource.of(loop_of(member.project))


@endpoint("PUT", Role.LEAD)
def put_loop(request: Request, member: Member, body: NewLoop) -> LoopResource:
    """Turn on or off training as reviews come in, and marking again what nobody has touched."""
    return LoopResource.of(set_learning(member.project, body.keeps_learning, member.user))


def _detail(model: LearnedModel) -> LearnedModelDetail:
    images = list(model.images.order_by("pk").values_list("pk", flat=True))
    return LearnedModelDetail.of(model, route=route_to(model).name, images=images)
