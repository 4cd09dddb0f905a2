"""Exports a project to a folder, as a job to a zip for download, or one image at once."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.certificates.records import require_revocations_finished
from labeler.datasets.models import Image
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.risks import Contents, risks_of
from labeler.exchange.exports.selection import Selection
from labeler.exchange.formats import WRITERS, Writer
from labeler.exchange.job_kinds import EXPORT
from labeler.exchange.options import ExportOptions
from labeler.jobs.control import start_job
from labeler.jobs.kinds import Store
from labeler.jobs.models import Item, Job
from labeler.projects.access import Member
from labeler.projects.models import Project

Manifest = dict[str, Any]


def writer_of(format_name: str) -> Writer:
    if format_name not in WRITERS:
        raise Refused(f"There is no format {format_name!r:.60}. There are: {', '.join(WRITERS)}.")
    return WRITERS[format_name]


def checked_selection(project: Project, options: ExportOptions) -> Selection:
    """Refuses what cannot be exported, before anything is written."""
    writer, selection = writer_of(options.format), Selection(project, options)
    if options.from_version and not writer.reads_versions:
        raise Refused(f"{writer.title} holds more than a version keeps. Choose another format, or no version.")
    if writer.holds_marks:
        selection.check()
    return selection


def write_export(
    project: Project, options: ExportOptions, bundle: Bundle, on_image: Callable[[], None] = lambda: None
) -> Manifest:
    writer, selection = writer_of(options.format), checked_selection(project, options)
    selection.on_image = on_image
    if options.format != "archive":  # which is a backup, and holds them whole
        bundle.record["certificates"] = selection.source.certificates()  # first, since it may refuse
    bundle.folder.mkdir(parents=True, exist_ok=True)
    if options.has_parts and not writer.splits_itself:
        for part in selection.parts():
            writer.write(part, bundle.within(part.part))
    else:
        writer.write(selection, bundle)
        for split, names in selection.names if selection.splits and not writer.splits_itself else ():
            bundle.write(f"splits/{split}.txt", "".join(f"{name}\n" for name in names).encode())
    if not writer.keeps_fields:
        bundle.losses["images' own fields, such as licences"] += selection.contents.described
    selection.contents.unsearched = selection.source.count_unsearched() if writer.is_for_training else 0
    warnings = [*selection.source.warnings(), *risks_in(selection.contents, writer), *bundle.warnings]
    manifest = _manifest(selection, bundle) | {"warnings": warnings}
    bundle.finish(manifest)
    return manifest


def risks_in(contents: Contents, writer: Writer) -> list[str]:
    return list(risks_of(contents, is_for_training=writer.is_for_training, needs_val=writer.needs_val))


def _manifest(selection: Selection, bundle: Bundle) -> Manifest:
    options = selection.options
    split = {"shares": options.split, "seed": options.seed, "images": dict(sorted(selection.splits.items()))}
    return {
        "project": selection.project.slug,
        **options.model_dump(include={"format", "marks", "tags", "labels", "filters"}),
        **selection.source.record(),
        "split": split if options.split or selection.splits else None,
        "exported": dict(selection.exported),
        "accepted_by": [
            {"judge": judge, "kind": kind, "marks": count}
            for (kind, judge), count in sorted(selection.accepted_by.items())
        ],
        "left_out": dict(sorted((+selection.left_out).items())),
        "not_held_by_format": dict(sorted((+bundle.losses).items())),
        **bundle.record,
    }


def describe_export(manifest: Manifest) -> str:
    images, marks = manifest["exported"]["images"], manifest["exported"]["marks"]
    lines = [f"Exported {images:,} image{pluralize(images)} with {marks:,} mark{pluralize(marks)}."]
    counts = {
        "Split": manifest["split"] and manifest["split"]["images"],
        "Left out": manifest["left_out"],
        "Not held by this format": manifest["not_held_by_format"],
    }
    for heading, counted in counts.items():
        if counted:
            lines.append(f"{heading}: " + "; ".join(f"{what} ({count:,})" for what, count in counted.items()) + ".")
    return "\n".join(lines + [f"Warning: {warning}" for warning in manifest["warnings"]])


def export_image(image: Image, options: ExportOptions) -> tuple[str, bytes]:
    """The name and the content of the file that an export would hold for this image."""
    writer = writer_of(options.format)
    if not writer.image_file:
        raise Refused(f"The {options.format} format has no single file for one image.")
    require_revocations_finished(image.project)
    selection = Selection(
        image.project,
        options.model_copy(update={"split": [], "redeal": False, "by_split": False, "images": False}),
        only=image,
    )
    with tempfile.TemporaryDirectory() as folder:
        writer.write(selection, Bundle(Path(folder)))
        if not selection.exported["images"]:
            raise Refused(f"{image.name} is left out, as one of the {next(iter(selection.left_out), 'filtered out')}.")
        path = Path(folder, writer.image_file.format(image.name))
        return path.name, path.read_bytes()


def start_export(project: Project, user: User, format_name: str, **values: Any) -> Job:
    """`values` are those of `ExportOptions`. The caller checks the user's role against the writer's `role`."""
    options, title = ExportOptions.read(format=format_name, **values), f"Export {writer_of(format_name).title}"
    checked_selection(project, options)
    if options.from_version:
        title += f" of version {options.from_version}"
    item = Item(name="-".join(filter(None, [project.slug, options.from_version, format_name])) + ".zip")
    return start_job(project, EXPORT, title, [item], user, **options.model_dump())


def export_item(item: Item) -> Store:
    job = item.job
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as archive:
        bundle = Bundle(Path(folder))
        manifest = write_export(job.project, ExportOptions(**job.settings), bundle)
        bundle.write_zip(archive)
        default_storage.save(archive_name(job), File(archive))
    return lambda: describe_export(manifest)


def open_export(member: Member, job_id: int) -> tuple[str, IO[bytes]]:
    """The name and the content of an export's zip."""
    job = get_object_or_404(member.project.jobs, pk=job_id, kind=EXPORT.name)
    member.require(writer_of(job.settings["format"]).role)
    item = job.items.get()
    if item.state != Item.State.DONE:
        raise Refused(f"This export is not done: it is {item.get_state_display().lower()}.")
    if not default_storage.exists(archive_name(job)):
        raise Http404
    return item.name, default_storage.open(archive_name(job))


def archive_name(job: Job) -> str:
    return f"exports/{job.pk}.zip"
