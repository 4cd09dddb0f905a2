"""Chooses a plan's images, says what it will cost, and starts it."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.text import capfirst

from judging.errors import Refused
from judging.routes.calls import PIXELS_A_TOKEN
from judging.routes.config import Route
from judging.steps.review_marks import MARKS_A_CALL
from labeler.accounts.models import User
from labeler.datasets.images import in_name_order
from labeler.datasets.models import Decision, Image, Kind, Mark, State, Verdict
from labeler.jobs.control import add_items, items_for, start_job
from labeler.jobs.models import Item, Job, Lane
from labeler.pipelines.annotating import needs_marks, suits
from labeler.pipelines.models import Pipeline, Spending, Take
from labeler.pipelines.plan import Plan, Step
from labeler.pipelines.routes import lane_of
from labeler.projects.models import Project
from labeler.review.leases import awaiting_model

MAX_TOGETHER = 8
USUAL_MARKS = 10  # on an image that has yet to be annotated
# Tokens of a usual call besides its pictures, in and out. They are guesses; the budget is what is exact.
USUAL_TOKENS = {"inventory": (4000, 3000), "annotate": (1500, 500), "judge": (1500, 500), "edit": (200, 4200)}
MIN_BUDGET = 1.0
PIPELINE_BUDGET = 10.0  # for each import, since its size is unknown when the first image arrives


@dataclass(frozen=True)
class Line:
    what: str
    route: Route
    calls: int
    cost: float


@dataclass(frozen=True)
class Estimate:
    images: int
    lines: list[Line]
    budget: float

    @property
    def cost(self) -> float:
        return sum(line.cost for line in self.lines)


def images_for(project: Project, plan: Plan, among: QuerySet[Image]) -> QuerySet[Image]:
    """Those of `among` on which the plan has something to do."""
    if plan.annotate or (plan.judge and plan.judge.subject == "marks"):
        among = among.filter(suits(plan))
    if plan.from_people:
        by_a_person = Verdict.objects.filter(
            image=OuterRef("pk"), judge_kind=Kind.PERSON, decision=Decision.REJECT, mark=None
        )
        return among.filter(Exists(by_a_person), state=State.REWORK if plan.retakes_marks else State.REJECTED)
    if plan.on_reject and not plan.retakes_marks:  # a loop has judged its own takes
        among = among.filter(~Exists(Take.objects.filter(picture=OuterRef("pk"), number__gt=1)))
    if plan.annotate:
        among = among.filter(~Exists(awaiting_model().filter(image=OuterRef("pk"))))
    if plan.steps == ["annotate"]:
        return among.filter(needs_marks(plan, plan.routes(project, "annotate")[0]))
    among = among.exclude(state=State.REJECTED)
    if plan.steps == ["segment"]:
        return among.filter(Exists(_live_marks().filter(image=OuterRef("pk"), shape="box", mask__isnull=True)))
    return among if plan.annotate or plan.judges_image else among.exclude(annotation=None)


def estimate(project: Project, plan: Plan, among: QuerySet[Image]) -> Estimate:
    """As if nothing were cached, every reply were valid, and every take were needed."""
    images = images_for(project, plan, among)
    count = 1 if _is_one_document(plan) else images.count()
    groups = sum(1 for _ in _groups(images)) if plan.together else count
    marks = count * USUAL_MARKS if plan.annotate else _live_marks().filter(image__in=images).count()

    def line(step: Step, route: Route, times: int, what: str) -> Line:
        calls = groups
        if step == "judge" and plan.judge and plan.judge.subject == "marks" and route.does("talk"):
            calls = marks if route.is_local else max(count, math.ceil(marks / MARKS_A_CALL))
        is_inventory = step == "annotate" and plan.annotate is not None and not (plan.annotate.prompt or plan.answers)
        text, reply = USUAL_TOKENS[
            "edit" if route.does("edit") else "inventory" if is_inventory else step.replace("segment", "judge")
        ]
        pictures = count * route.image_size**2 * 3 // 4 // PIXELS_A_TOKEN
        cost = calls * route.cost(text, min(reply, route.max_tokens)) + pictures * route.price_input / 1e6
        return Line(what, route, calls * times, cost * times)

    lines = [
        line(step, plan.routes(project, step)[0], 1, _verb(plan, step).title())
        for step in dict.fromkeys(plan.steps)
        if step != "retake"
    ]
    if plan.on_reject:
        maker, *judges = plan.routes(project, "retake")
        more = plan.on_reject.max_takes - 1 if judges else 1
        lines.append(line("annotate", maker, more, "Further takes, at most"))
        lines += [line("judge", route, more, "Judging them") for route in judges]
    usual = max(MIN_BUDGET, math.ceil(2 * sum(line.cost for line in lines)))
    return Estimate(count, lines, usual if plan.budget is None else plan.budget)


@transaction.atomic
def start_plan(project: Project, plan: Plan, among: QuerySet[Image], user: User | None = None) -> Job | None:
    """Returns None if there is nothing to do."""
    expected = estimate(project, plan, among)
    if not expected.images:
        return None
    images = images_for(project, plan, among)
    items = (
        [Item(name="the JSON document")]
        if _is_one_document(plan)
        else _groups(images)
        if plan.together
        else items_for(images)
    )
    job = _new_job(project, plan, user, expected.budget)
    add_items(job, _in_first_lane(project, plan, items))
    return job


def pipe_in(image: Image, import_job: Job) -> None:
    """Queue the project's pipeline for a new image. It starts once the import has ended, and the marks are in."""
    pipeline = Pipeline.objects.select_for_update().filter(project=image.project_id).first()
    if pipeline is None:
        return
    plan, project = Plan.model_validate(pipeline.plan), import_job.project
    job = import_job.followers.first()
    if job is None:
        job = _new_job(project, plan, import_job.user, PIPELINE_BUDGET if plan.budget is None else plan.budget)
        job.after = import_job
        job.save(update_fields=["after"])
    add_items(job, _in_first_lane(project, plan, [Item(name=image.name, image=image)]))


def save_pipeline(project: Project, plan: Plan | None) -> None:
    if plan is None:
        Pipeline.objects.filter(project=project).delete()
    elif plan.together or plan.from_people or _is_one_document(plan):
        raise Refused("A pipeline takes each new image by itself, from the start.")
    else:
        Pipeline.objects.update_or_create(project=project, defaults={"plan": plan.model_dump(mode="json")})


def title_of(plan: Plan) -> str:
    named = [
        f"{_verb(plan, step)} with {getattr(plan, step).route}"
        for step in dict.fromkeys(plan.steps)
        if step != "retake"
    ]
    return str(capfirst(", ".join(named + ([f"{plan.on_reject.action} on reject"] if plan.on_reject else []))))


def _verb(plan: Plan, step: Step) -> str:
    return "answer" if step == "annotate" and plan.answers else step


def _new_job(project: Project, plan: Plan, user: User | None, budget: float) -> Job:
    kind = "judge" if plan.steps == ["judge"] else "annotate"
    job = start_job(project, kind, title_of(plan), [], user, plan=plan.model_dump(mode="json"))
    Spending.objects.create(job=job, budget=budget)
    return job


def _in_first_lane(project: Project, plan: Plan, items: Iterable[Item]) -> Iterator[Item]:
    try:
        lane = lane_of(*plan.routes(project, plan.steps[0]))
    except Refused:  # a saved pipeline's route is gone. That fails its job, and must not fail the import.
        lane = Lane.MODELS
    for item in items:
        item.lane = lane
        yield item


def _groups(images: QuerySet[Image]) -> Iterator[Item]:
    in_order = itertools.chain.from_iterable(in_name_order(images.only("name")))
    for _, in_folder in itertools.groupby(in_order, lambda image: PurePosixPath(image.name).parent):
        while some := list(itertools.islice(in_folder, MAX_TOGETHER)):
            yield Item(name=some[0].name, image=some[0], payload={"images": [image.pk for image in some]})


def _is_one_document(plan: Plan) -> bool:
    return plan.judge is not None and plan.judge.document is not None


def _live_marks() -> QuerySet[Mark]:
    return Mark.objects.filter(is_current=True).exclude(decision=Decision.REJECT)
