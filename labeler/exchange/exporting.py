"""Exports a project to a folder, or as a job to a zip for download."""

import tempfile
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.template.defaultfilters import pluralize

from labeler.accounts.models import User
from labeler.exchange.bundle import Bundle
from labeler.exchange.formats import WRITERS
from labeler.exchange.selection import Selection
from labeler.jobs.control import start_job
from labeler.jobs.kinds import Store
from labeler.jobs.models import Item, Job
from labeler.projects.models import Project


def write_export(selection: Selection, format_name: str, bundle: Bundle) -> dict[str, Any]:
    """Returns the manifest."""
    bundle.folder.mkdir(parents=True, exist_ok=True)
    WRITERS[format_name].write(selection, bundle)
    manifest = {
        "project": selection.project.slug,
        "format": format_name,
        "marks": "all" if selection.undecided_too else "accepted",
        "tags": selection.tags,
        "exported": dict(selection.exported),
        "left_out": dict(sorted(selection.left_out.items())),
        "not_held_by_format": dict(sorted((+bundle.losses).items())),
    }
    bundle.finish(manifest)
    return manifest


def describe_export(manifest: dict[str, Any]) -> str:
    images, marks = manifest["exported"]["images"], manifest["exported"]["marks"]
    lines = [f"Exported {images:,} image{pluralize(images)} with {marks:,} mark{pluralize(marks)}."]
    for heading, key in (("Left out", "left_out"), ("Not held by this format", "not_held_by_format")):
        if manifest[key]:
            lines.append(
                f"{heading}: " + "; ".join(f"{what} ({count:,})" for what, count in manifest[key].items()) + "."
            )
    return "\n".join(lines)


def start_export(project: Project, user: User, format_name: str, *, undecided_too: bool, tags: list[str]) -> Job:
    title = f"Export {WRITERS[format_name].title}"
    item = Item(name=f"{project.slug}-{format_name}.zip")
    return start_job(project, "export", title, [item], user, format=format_name, undecided_too=undecided_too, tags=tags)


def export_item(item: Item) -> Store:
    job = item.job
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as archive:
        bundle = Bundle(Path(folder))
        selection = Selection(job.project, job.settings["undecided_too"], job.settings["tags"])
        manifest = write_export(selection, job.settings["format"], bundle)
        bundle.write_zip(archive)
        default_storage.save(archive_name(job), File(archive))
    return lambda: describe_export(manifest)


def archive_name(job: Job) -> str:
    return f"exports/{job.pk}.zip"
