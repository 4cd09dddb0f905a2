"""Deleting a project, which erases all that it holds. Projects have no bin: an archive is the way to keep one."""

import uuid

from django.apps import apps
from django.db import transaction
from django.db.models import QuerySet

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.datasets.erasers import Erasing
from labeler.datasets.labels import lock_project
from labeler.datasets.models import Image
from labeler.deleting.batches import items_of
from labeler.deleting.bin_images import delete_images
from labeler.deleting.erase_images import ERASED_AT_ONCE, begin_erasing, finish_erasing, in_stored_order, run_erasers
from labeler.deleting.job_kinds import DELETE_PROJECT, ERASE
from labeler.deleting.remove_files import Doomed
from labeler.exchange.archive.tables import FILES, rows_of
from labeler.jobs.control import add_items, cancel_job, start_job
from labeler.jobs.kinds import NextStep, StopJob, Store
from labeler.jobs.models import UNFINISHED, Item, Job
from labeler.projects.find_projects import MAX_NAME, slug_of
from labeler.projects.models import Project

GOING = " (being deleted)"


@transaction.atomic
def start_deleting_project(project: Project, user: User, name: str) -> Job:
    """Closes the project, frees its names and starts erasing it. `name` is typed as a check."""
    lock_project(project.pk)
    if slug_of(name) != slug_of(project.name):
        raise Refused(f"To delete the project, give its name: “{project.name}”. Nothing was deleted.")
    for job in project.jobs.filter(items__state__in=UNFINISHED).exclude(kind=ERASE.name).distinct():
        cancel_job(job)
    for rows in (project.memberships, project.invitations, project.former_slugs):
        rows.all().delete()
    project.name = project.name.removesuffix(GOING)[: MAX_NAME - len(GOING)] + GOING
    project.slug = f"deleted-{uuid.uuid4().hex}"
    project.save(update_fields=["name", "slug"])
    items = [*items_of(in_stored_order(_images_of(project)), ERASED_AT_ONCE), _last_item()]
    return start_job(project, DELETE_PROJECT, "Delete the project", items, user)


def delete_project_item(item: Item) -> Store:
    if "doomed" not in item.payload:
        return lambda: _remove_rest(item) if item.stage else _remove_images(item)
    finish = finish_erasing(item)
    return (lambda: _remove_project(item, finish)) if item.stage else finish


def _images_of(project: Project) -> QuerySet[Image]:
    return Image.with_deleted.filter(project=project)


def _last_item() -> Item:
    return Item(name="All the rest", stage=1)


def _remove_images(item: Item) -> NextStep:
    """Erases a batch of images with their rows, since a whole project's would take too much memory at once."""
    ids = item.payload["ids"]
    delete_images(item.job.project, ids, item.job.user)
    step = begin_erasing(item, ids)
    Image.with_deleted.filter(pk__in=ids).delete()
    return step


def _remove_rest(item: Item) -> str | NextStep:
    project = item.job.project
    stopped = Item.objects.filter(job__project=project, job__kind__in=[DELETE_PROJECT.name, ERASE.name])
    stopped = stopped.exclude(pk=item.pk).exclude(state=Item.State.DONE)
    if item.job.items.filter(state=Item.State.FAILED).exists():
        raise StopJob("Some of its images could not be erased. Put that right, then retry.")
    if late := in_stored_order(_images_of(project)):  # from an item that was in mid-run when the job began
        add_items(item.job, [*items_of(late, ERASED_AT_ONCE), _last_item()])
        return "more images have come"
    erasing = Erasing(project, [], set(), is_whole_project=True)
    run_erasers(erasing)
    for label, column in FILES.items():
        rows = rows_of(apps.get_model(label), project).exclude(**{column: ""})
        erasing.originals.update(rows.values_list(column, flat=True))
        rows.update(**{column: ""})
    doomed = Doomed(originals=sorted(erasing.originals), names=sorted(erasing.files))
    for payload in stopped.filter(payload__has_key="doomed").values_list("payload", flat=True):
        doomed += Doomed.model_validate(payload["doomed"])  # an erasing that was stopped half-way
    return NextStep("removing files", item.lane, {"doomed": doomed.model_dump(), "told": ""})


def _remove_project(item: Item, finish: Store) -> str | NextStep:
    item.job.project.delete()
    return finish()
