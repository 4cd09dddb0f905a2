"""Running models: routes, plans, the pipeline, calls and takes."""

from datetime import datetime
from typing import Annotated, Any

from django.shortcuts import get_object_or_404
from pydantic import BeforeValidator, Field
from rest_framework.request import Request

from judging.errors import Refused
from judging.money import dollars
from judging.routes.config import KINDS, Route
from labeler.api import Body, Page, PageQuery, Resource, each, endpoint, page_of
from labeler.datasets.resources import ImageChoice
from labeler.jobs.api import JobResource, describe_job
from labeler.pipelines import estimates, start_plans, takes
from labeler.pipelines.choose_images import images_for
from labeler.pipelines.models import Spending, Take
from labeler.pipelines.plan import Plan, make_plan
from labeler.pipelines.probes import start_probe
from labeler.pipelines.refused_schemas import note_on
from labeler.pipelines.routes import routes_for
from labeler.projects.access import Member
from labeler.projects.models import Project, Role


class RouteResource(Resource):
    """Prices are in dollars."""

    name: str
    kind: str
    model: str
    does: list[str] = Field(description="Of `annotate`, `segment`, `judge`, `edit`, and `talk` for reading prompts.")
    is_local: bool
    price_input: float = Field(description="For a million tokens.")
    price_output: float = Field(description="For a million tokens.")
    price_call: float
    note: str = Field(description="Says so if its service has refused a schema, which then goes in the prompt.")


def _with_subject(plan: Any) -> Any:
    """Makes the judge of a plan that repairs, or takes images together, one of images, unless it says otherwise.

    `make_plan` would do so too, but the body is validated first.
    """
    if not isinstance(plan, dict) or not isinstance(judge := plan.get("judge"), dict):
        return plan
    repairs = isinstance(plan.get("on_reject"), dict) and plan["on_reject"].get("action") == "repair"
    return plan | {"judge": {"subject": "image"} | judge} if repairs or plan.get("together") else plan


GivenPlan = Annotated[Plan, BeforeValidator(_with_subject)]


class PlanRun(ImageChoice):
    plan: GivenPlan


class EstimateLine(Resource):
    what: str
    route: str
    calls: int
    cost: float


class PlanEstimate(Resource):
    """In dollars, as if nothing were cached and every take were needed."""

    images: int = Field(description="How many of the chosen images the plan has something to do on.")
    is_exact: bool = Field(description="False over 5,000 images, where the figures come from a random sample.")
    lines: list[EstimateLine]
    cost: float
    budget: float = Field(description="The plan's, or one that would be enough.")


class PipelineResource(Resource):
    plan: Plan | None


class NewPipeline(Body):
    plan: GivenPlan


class CallResource(Resource):
    id: int
    subject: str = Field(description="The name of the item that it was for.")
    route: str
    outcome: str
    error: str
    reply: str
    input_tokens: int
    output_tokens: int
    cost: float
    seconds: float
    created: datetime


class Budget(Resource):
    """In dollars."""

    budget: float
    spent: float


class NewBudget(Body):
    budget: float = Field(ge=0, allow_inf_nan=False)


class TakeResource(Resource):
    id: int
    job: int
    number: int
    picture: int = Field(description="The image that it made, or the same one where marks were made again.")
    annotation: int | None
    verdict: int | None


@endpoint("GET", Role.LEAD)
def list_routes(request: Request, member: Member) -> Page[RouteResource]:
    """List the routes that the operator lets this project use."""
    return Page(results=[_route(found) for found in routes_for(member.project).values()], next=None)


@endpoint("POST", Role.LEAD, status=202)
def test_route(request: Request, member: Member, route: str) -> JobResource:
    """Try a route with a few small calls, as a job."""
    return describe_job(start_probe(member.project, route, member.user))


@endpoint("POST", Role.LEAD)
def estimate_plan(request: Request, member: Member, body: PlanRun) -> PlanEstimate:
    """Say what a plan would cost, and start nothing."""
    project = member.project
    expected = estimates.estimate(project, _completed(project, body.plan), body.among(project))
    return PlanEstimate.of(expected, lines=[EstimateLine.of(line, route=line.route.name) for line in expected.lines])


@endpoint("POST", Role.LEAD, status=202)
def start_plan(request: Request, member: Member, body: PlanRun) -> JobResource | None:
    """Run a plan, as a job.

    A plan that costs money has to name its `budget`. Answers 204 when no image needs the plan.
    """
    project = member.project
    plan, images = _completed(project, body.plan), body.among(project)
    cost = estimates.estimate(project, plan, images).cost if plan.budget is None else 0
    if cost and (plan.judges_document or images_for(project, plan, images).exists()):  # a sample always shows a cost
        raise Refused(f"This would cost about {dollars(cost)}. Give the plan a `budget`, at which it stops.")
    job = start_plans.start_plan(project, plan, images, member.user)
    return describe_job(job) if job else None


@endpoint("GET", Role.LEAD)
def get_pipeline(request: Request, member: Member) -> PipelineResource:
    """Fetch the plan that runs on each new image."""
    return PipelineResource(plan=start_plans.saved_pipeline(member.project))


@endpoint("PUT", Role.LEAD)
def put_pipeline(request: Request, member: Member, body: NewPipeline) -> PipelineResource:
    """Run a plan on each image that is imported from now on."""
    start_plans.save_pipeline(member.project, plan := _completed(member.project, body.plan))
    return PipelineResource(plan=plan)


@endpoint("DELETE", Role.LEAD)
def delete_pipeline(request: Request, member: Member) -> None:
    """Run nothing on new images."""
    start_plans.save_pipeline(member.project, None)


@endpoint("GET", Role.VIEWER)
def list_calls(request: Request, member: Member, job_id: int, query: PageQuery) -> Page[CallResource]:
    """List the calls that a job made to models."""
    calls = get_object_or_404(member.project.jobs, pk=job_id).calls.all()
    return page_of(request, query, calls, ["pk"], each(CallResource.of))


@endpoint("GET", Role.VIEWER)
def get_budget(request: Request, member: Member, job_id: int) -> Budget:
    """Say what a job that calls models has spent."""
    return Budget.of(get_object_or_404(Spending, job=job_id, job__project=member.project))


@endpoint("PUT", Role.LEAD)
def put_budget(request: Request, member: Member, job_id: int, body: NewBudget) -> Budget:
    """Change a job's budget, and run again what had stopped."""
    spending = get_object_or_404(Spending, job=job_id, job__project=member.project)
    start_plans.change_budget(spending, body.budget)
    return Budget.of(spending)


@endpoint("GET", Role.VIEWER)
def list_takes(request: Request, member: Member, image_id: int, query: PageQuery) -> Page[TakeResource]:
    """List the takes that loops made of an image."""
    made = get_object_or_404(member.project.images, pk=image_id).takes.all()
    return page_of(request, query, made, ["pk"], each(_take))


@endpoint("POST", Role.LEAD)
def keep_take(request: Request, member: Member, image_id: int, take_id: int) -> None:
    """Choose one take over the others."""
    takes.keep_take(member, get_object_or_404(Take, pk=take_id, image=image_id, image__project=member.project))


def _completed(project: Project, plan: Plan) -> Plan:
    """What the caller left out takes the same defaults as on the Models page."""
    return make_plan(project, **plan.model_dump(exclude_unset=True))


def _route(found: Route) -> RouteResource:
    return RouteResource.of(found, note=note_on(found), does=sorted(KINDS[found.kind].does))


def _take(take: Take) -> TakeResource:
    ids = {name: getattr(take, f"{name}_id") for name in ("job", "picture", "annotation", "verdict")}
    return TakeResource.of(take, **ids)
