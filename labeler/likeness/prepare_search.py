"""The jobs that get a project ready to be searched, and keep it so."""

import time

from django.db import transaction

from judging.routes.config import Route
from labeler.accounts.models import User
from labeler.datasets.labels import lock_project
from labeler.datasets.models import Image, Mark
from labeler.jobs.control import start_job
from labeler.jobs.kinds import NextStep, Store
from labeler.jobs.models import UNFINISHED, Item, Job, Lane
from labeler.jobs.report_progress import progress_reporter
from labeler.likeness.embed_images import embed_lacking, finish_pass, lacking, newest_for, spaces_for, words_space
from labeler.likeness.indexes import index_to_search, update_index
from labeler.likeness.job_kinds import EMBED
from labeler.likeness.models import IMAGES, MARKS, Space
from labeler.pipelines.routes import find_route
from labeler.projects.models import Project

STEP_SECONDS = 60  # an item of the models' lane has a time limit, so a long pass is made in steps


@transaction.atomic
def start_embedding(project: Project, user: User | None, route: Route | None = None) -> Job:
    """For search by likeness, or with a route for search by words. Returns the job under way, if there is one."""
    lock_project(project.pk)
    if item := embedding_now(project, route):
        return item.job
    title = f"Prepare search by {'words' if route else 'likeness'}"
    return start_job(project, EMBED, title, [Item(name="The images")], user, route=route.name if route else "")


def catch_up(project: Project, user: User, route: Route | None = None) -> None:
    """Embeds what has come since the last pass. After one that was cancelled or failed, a lead has to start it."""
    names = [words_space(route)] if route else [MARKS, IMAGES]
    if any(map(is_behind, project.spaces.filter(name__in=names))) and not stopped_job(project, route):
        start_embedding(project, user, route)


def stopped_job(project: Project, route: Route | None = None) -> Job | None:
    """The latest, if it was cancelled or failed."""
    latest = project.jobs.filter(kind=EMBED.name, settings__route=route.name if route else "").order_by("pk").last()
    return latest if latest and latest.items.filter(state__in=[Item.State.FAILED, Item.State.CANCELLED]) else None


def embedding_now(project: Project, route: Route | None = None) -> Item | None:
    items = Item.objects.filter(state__in=UNFINISHED, lane__in=[Lane.MODELS, Lane.FILES], job__kind=EMBED.name)
    return items.filter(job__project=project, job__settings__route=route.name if route else "").first()


def is_behind(space: Space) -> bool:
    """Whether marks or images have come since its last whole pass began, or its index is lost."""
    if space.indexed and index_to_search(space) is None:
        return True
    if space.name != MARKS:
        return Image.objects.filter(pk__gt=space.seen, project=space.project_id).exists()
    new = Mark.objects.filter(pk__gt=space.seen, image__project=space.project_id, is_current=True, vector=None)
    return new.exclude(shape="note").exists()


def embed_item(item: Item) -> Store:
    project, report, deadline = item.job.project, progress_reporter(item), time.monotonic() + STEP_SECONDS
    route = find_route(project, name, "embed") if (name := item.job.settings["route"]) else None
    spaces = spaces_for(project, route)
    at = item.payload or {"newest": list(map(newest_for, spaces)), "total": lacking(project, spaces).count()}
    at = {"after": 0, "done": 0} | at
    if item.lane == Lane.FILES:
        finish_pass(spaces, at["newest"])
        left = lacking(project, spaces).filter(pk__lte=at["after"]).order_by("pk").first()
        note = (
            f" Some are left for the next time, such as {left.name}, which changed or could not be read."
            if left
            else ""
        )
        return lambda: f"Looked at {at['done']:,} image{'s' * (at['done'] != 1)}.{note}"
    item.payload = at
    for image_id, _ in embed_lacking(project, spaces, route, at["after"]):
        at["after"], at["done"] = image_id, at["done"] + 1
        at["share"] = min(0.99, at["done"] / max(1, at["total"]))
        report(at["share"], "looking at the images")
        if time.monotonic() > deadline:
            return lambda: NextStep(f"{at['share']:.0%}: looking at the images", Lane.MODELS, at)
    return lambda: NextStep("building the index", Lane.FILES, at)


def reindex_item(item: Item) -> Store:
    for space in item.job.project.spaces.all():
        update_index(space)
    return lambda: "done"
