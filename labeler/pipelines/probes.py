"""Tests a route from a worker, which is where its key and its model have to be."""

from django.db import transaction

from judging.steps.probe import probe
from labeler.accounts.models import User
from labeler.jobs.control import start_job
from labeler.jobs.kinds import Store
from labeler.jobs.models import Item, Job
from labeler.pipelines.calls import RecordedModel
from labeler.pipelines.estimates import MIN_BUDGET
from labeler.pipelines.job_kinds import PROBE
from labeler.pipelines.models import Spending
from labeler.pipelines.routes import find_route, lane_of
from labeler.projects.models import Project

CALLS, PROMPT_TOKENS = 6, 5000  # at most


@transaction.atomic
def start_probe(project: Project, name: str, user: User) -> Job:
    route = find_route(project, name)
    job = start_job(project, PROBE, f"Test the route {name}", [Item(name=name, lane=lane_of(route))], user)
    Spending.objects.create(job=job, budget=max(MIN_BUDGET, CALLS * route.cost(PROMPT_TOKENS, route.max_tokens)))
    return job


def probe_item(item: Item) -> Store:
    route = find_route(item.job.project, item.name).model_copy(update={"tries": 1})
    outcome = probe(RecordedModel(route, item), take=item.pk)
    return lambda: outcome
