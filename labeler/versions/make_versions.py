"""Starting, finding and deleting versions."""

import difflib
import unicodedata
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.certificates.records import require_revocations_finished
from labeler.datasets.filters import Filters, filter_images
from labeler.datasets.labels import lock_project
from labeler.errors import Conflict
from labeler.events.record_events import record_event
from labeler.jobs.control import cancel_job, start_job
from labeler.jobs.models import UNFINISHED, Item
from labeler.projects.models import Project
from labeler.versions.job_kinds import MAKE
from labeler.versions.models import MAX_NAME, Version

MAX_NOTE = 2000
# An app that estimates the error of accepted labels adds its function here, in its `job_kinds.py`. It is called at
# the version's moment, only reads, and returns JSON for the manifest, or None. A `claim` in it is shown on the page.
AUDITORS: list[Callable[[Version], dict[str, Any] | None]] = []


def made_versions(project: Project) -> QuerySet[Version]:
    return project.versions.exclude(made=None)


def find_version(project: Project, name: str) -> Version:
    name = spelled(name)
    if version := project.versions.filter(name=name).first() if _is_text(name) else None:
        if version.made is None:
            raise Refused(f"The version “{name}” is not ready: its job has not finished.")
        return version
    names = list(made_versions(project).order_by("-pk").values_list("name", flat=True))
    close = difflib.get_close_matches(name, names, 1)
    hint = f"Did you mean “{close[0]}”?" if close else f"There are: {', '.join(names[:10]) or 'none yet'}."
    raise Refused(f"There is no version {name!r:.90}. {hint}")


def next_name(project: Project) -> str:
    taken = set(project.versions.values_list("name", flat=True))
    return next(f"v{number}" for number in range(len(taken) + 1, 2 * len(taken) + 2) if f"v{number}" not in taken)


@transaction.atomic
def start_version(
    project: Project, name: str, user: User | None = None, note: str = "", filters: Filters | None = None
) -> Version:
    """Starts freezing the images that meet the filter. It replaces a version of this name whose job stopped."""
    name = _checked(name)
    if len(note) > MAX_NOTE:
        raise Refused(f"A version's note has at most {MAX_NOTE:,} characters.")
    if not filter_images(project, filters or {}).exists():
        raise Refused("No image meets the filter." if filters else "There are no images yet, so nothing to keep.")
    require_revocations_finished(project)
    lock_project(project.pk)
    if same := project.versions.filter(name=name).first():
        if same.made or is_being_made(same):
            raise Conflict(f"There is already a version “{name}”, and a version never changes. Choose another name.")
        same.delete()
    version = project.versions.create(name=name, note=note.strip(), filters=filters or {}, user=user)
    version.job = start_job(project, MAKE, f"Make version {name}", [Item(name=name)], user)
    version.save(update_fields=["job"])
    return version


def is_being_made(version: Version) -> bool:
    return not version.made and Item.objects.filter(job=version.job_id or 0, state__in=UNFINISHED).exists()


@transaction.atomic
def delete_version(version: Version, user: User | None = None) -> None:
    """Deletes a version, and frees its name. Its images and marks stay in the project."""
    if version.job:
        cancel_job(version.job)
    record_event(version.project_id, "version.deleted", user, version=version.pk, name=version.name)
    version.delete()


def describe_version(version: Version) -> str:
    images, marks = version.counts.total_images, version.counts.accepted_marks
    return (
        f"{images:,} image{pluralize(images)}, {version.counts.finished_images:,} finished, "
        f"with {marks:,} accepted mark{pluralize(marks)}"
    )


def _checked(name: str) -> str:
    name = spelled(name)
    if not name:
        raise Refused("Give the version a name, such as v1.")
    if len(name) > MAX_NAME or not _is_text(name) or "/" in name or "\\" in name or name.startswith("-"):
        raise Refused(
            f"A version's name has at most {MAX_NAME} characters, with no slash among them and no dash at the start."
        )
    return name


def spelled(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def _is_text(name: str) -> bool:
    return not any(unicodedata.category(character) in ("Cc", "Cs") for character in name)
