"""Starts a plan as a job: now, or for each new image."""

from collections.abc import Iterable, Iterator

from django.db import transaction
from django.db.models import QuerySet

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.datasets.models import Image
from labeler.jobs.control import add_items, items_for, retry_job, start_job
from labeler.jobs.models import Item, Job, Lane
from labeler.pipelines.choose_images import images_for, items_by_folder
from labeler.pipelines.estimates import estimate
from labeler.pipelines.job_kinds import ANNOTATE, JUDGE
from labeler.pipelines.models import Pipeline, Spending
from labeler.pipelines.plan import Plan
from labeler.pipelines.routes import lane_of
from labeler.projects.models import Project

PIPELINE_BUDGET = 10.0  # for each import, since its size is unknown when the first image arrives


@transaction.atomic
def start_plan(project: Project, plan: Plan, among: QuerySet[Image], user: User | None = None) -> Job | None:
    """Makes a job with an item for each image that needs the plan. Returns None if none does."""
    expected = estimate(project, plan, among, exact=True)
    if not expected.images:
        return None
    images = images_for(project, plan, among)
    items: Iterable[Item] = items_by_folder(images) if plan.together else items_for(images)
    if plan.judges_document:
        items = [Item(name="the JSON document")]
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


def saved_pipeline(project: Project) -> Plan | None:
    pipeline = Pipeline.objects.filter(project=project).first()
    return Plan.model_validate(pipeline.plan) if pipeline else None


def save_pipeline(project: Project, plan: Plan | None) -> None:
    if plan is None:
        Pipeline.objects.filter(project=project).delete()
    elif plan.together or plan.from_people or plan.judges_document:
        raise Refused("A pipeline takes each new image by itself, from the start.")
    else:
        Pipeline.objects.update_or_create(project=project, defaults={"plan": plan.model_dump(mode="json")})


@transaction.atomic
def change_budget(spending: Spending, budget: float) -> None:
    """Sets the job's budget, and runs again what had stopped."""
    spending.budget = budget
    spending.save(update_fields=["budget"])
    retry_job(spending.job)


def _new_job(project: Project, plan: Plan, user: User | None, budget: float) -> Job:
    # Any other plan replaces marks or a picture, so queues must wait for it.
    only_advises = plan.steps == ["judge"] or (plan.annotate and plan.annotate.beside and plan.steps == ["annotate"])
    kind = JUDGE if only_advises else ANNOTATE
    job = start_job(project, kind, plan.title, [], user, plan=plan.model_dump(mode="json"))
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
