"""A data set's health: its figures, the images behind them, and the estimate of its error."""

from datetime import datetime
from typing import Literal

from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from labeler.api import Body, Page, PageQuery, Query, Resource, each, endpoint, page_of
from labeler.certificates.api import AuditBatch, AuditsWanted, describe_audit
from labeler.datasets.resources import ImageResource, Words, describe_image
from labeler.inspection import health_audits as audits
from labeler.inspection import health_figures as figures
from labeler.inspection.health_figures import CELLS, CROWDS, SIZES
from labeler.inspection.health_models import DrawnMark, ErrorEstimate
from labeler.projects.access import Member
from labeler.projects.models import Role


class HealthQuery(Query):
    label: Words | None = Field(None, description="Keeps sizes, places and objects an image to this label.")


class BinQuery(HealthQuery):
    split: Literal["train", "val", "test", "none"] | None = None
    size: int | None = Field(None, ge=0, description="Where one of `sizes` starts.")
    cell: int | None = Field(None, ge=0, lt=CELLS**2, description="One of `places`, row by row from 0.")
    objects: int | None = Field(None, ge=0, description="Where one of `objects_an_image` starts.")
    after: str = Field("", description="Where the page starts, as in the `next` of the page before.")
    limit: int = Field(100, ge=1, le=1000)


class HealthBin(Resource):
    start: int = Field(description="It holds values from this up to the next one's start.")
    count: int


class Health(Resource):
    suspects: dict[str, dict[str, int]] = Field(description="Open ones, by label and kind.")
    balance: dict[str, dict[str, int]] = Field(description="Objects, by label and split.")
    images: int = Field(description="How many the other figures were counted on.")
    is_sample: bool = Field(description="Those are a random sample, since the project is large.")
    sizes: list[HealthBin] = Field(description="Objects, by the side of a square of their box's area, in pixels.")
    places: list[list[int]] = Field(description="Objects, by the cell that their centre is in. Rows are from the top.")
    objects_an_image: list[HealthBin] = Field(description="Images, by how many objects they have.")


class HealthImage(Resource):
    image: ImageResource
    marks: list[int] = Field(description="Those that the figure counts.")


class ErrorEstimateResource(Resource):
    id: int
    created: datetime
    accepted: int = Field(description="How many marks it was drawn from.")
    right: int
    wrong: int
    unsure: int
    left: int
    error: float | None = Field(description="The share that is wrong. Null until none is left.")
    interval: tuple[float, float] | None = Field(description="At 95% confidence.")
    claim: str
    wrong_marks: list[int]


class NewErrorEstimate(Body):
    count: int = Field(audits.USUAL_DRAWS, ge=1, le=audits.MOST_DRAWS, description="How many marks to draw.")


class DrawnAnswer(Body):
    answer: DrawnMark.Answer


@endpoint("GET", Role.VIEWER)
def get_health(request: Request, member: Member, query: HealthQuery) -> Health:
    """Count a project's suspects, and its objects by label, split, size and place."""
    spread = figures.spread_of(member.project, query.label)
    return Health.of(
        spread,
        suspects=figures.suspects_by_label(member.project),
        balance=figures.balance_of(member.project),
        sizes=[HealthBin(start=start, count=spread.sizes[start]) for start in SIZES],
        places=[[spread.cells[row * CELLS + column] for column in range(CELLS)] for row in range(CELLS)],
        objects_an_image=[HealthBin(start=start, count=spread.crowds[start]) for start in CROWDS],
    )


@endpoint("GET", Role.VIEWER)
def list_health_images(request: Request, member: Member, query: BinQuery) -> Page[HealthImage]:
    """List the images behind a figure, by name.

    A page may be short, or empty, and still have a `next`.
    """
    wanted = figures.Bin(**query.model_dump(exclude={"after", "limit"}))
    page, marks = figures.images_in(member.project, wanted, query.after, query.limit)
    following = request.query_params.copy()
    following["after"] = page.next
    return Page(
        results=[HealthImage(image=describe_image(one), marks=[m.pk for m in marks[one.pk]]) for one in page.rows],
        next=f"{request.get_full_path().partition('?')[0]}?{following.urlencode()}" if page.next else None,
    )


@endpoint("GET", Role.VIEWER)
def list_error_estimates(request: Request, member: Member, query: PageQuery) -> Page[ErrorEstimateResource]:
    """List the audits of accepted marks, the latest first."""
    return page_of(request, query, member.project.error_estimates.all(), ["-pk"], each(_describe))


@endpoint("POST", Role.LEAD, status=201)
def add_error_estimate(request: Request, member: Member, body: NewErrorEstimate) -> ErrorEstimateResource:
    """Draw accepted marks at random, to estimate how many of all are wrong."""
    return _describe(audits.start_estimate(member.project, body.count, member.user))


@endpoint("DELETE", Role.LEAD)
def delete_error_estimate(request: Request, member: Member, estimate_id: int) -> None:
    """Drop an audit of accepted marks that is not finished."""
    audits.drop_estimate(get_object_or_404(member.project.error_estimates, pk=estimate_id))


@endpoint("POST", Role.REVIEWER)
def take_drawn_marks(request: Request, member: Member, body: AuditsWanted) -> AuditBatch:
    """Take the next accepted marks to audit."""
    project = member.project
    taken = audits.take_drawn(project, member.user, body.count, body.holding)
    described = [describe_audit(project, one.pk, one.mark, one.mark.to_mark().label) for one in taken]
    return AuditBatch(audits=described, left=audits.unanswered(project).count())


@endpoint("POST", Role.REVIEWER)
def answer_drawn_mark(request: Request, member: Member, drawn_id: int, body: DrawnAnswer) -> None:
    """Say whether a drawn mark is right, or correct your answer. It changes no label."""
    drawn = get_object_or_404(DrawnMark, pk=drawn_id, estimate__project=member.project)
    audits.answer_drawn(drawn, member.user, body.answer)


def _describe(estimate: ErrorEstimate) -> ErrorEstimateResource:
    tally = audits.tally_of(estimate)
    return ErrorEstimateResource.of(
        tally,
        id=estimate.pk,
        created=estimate.created,
        accepted=estimate.accepted,
        error=tally.rates and tally.rates[0],
        interval=tally.rates and tally.rates[1:],
        wrong_marks=list(estimate.drawn.filter(answer=DrawnMark.Answer.REJECT).values_list("mark", flat=True)),
    )
