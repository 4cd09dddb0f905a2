"""Imports images, and the fx and STRAP files beside them."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from judging.errors import Refused
from judging.json_text import read_json
from labeler.accounts.models import User
from labeler.datasets.annotations import describe_proposal, propose_marks
from labeler.datasets.files import load_picture, open_original, prepare_previews
from labeler.datasets.images import add_image
from labeler.datasets.models import Kind, State, Who
from labeler.datasets.state import lock_image
from labeler.exchange.formats import read_annotation
from labeler.exchange.intake import Stage, is_zip, take_in
from labeler.exchange.sidecars import image_of
from labeler.exchange.sources import Source, is_system_file, sources_in_paths
from labeler.jobs.control import add_items, start_job
from labeler.jobs.kinds import Store
from labeler.jobs.models import Item, Job
from labeler.pipelines.starting import pipe_in
from labeler.projects.models import Project
from labeler.review.recording import accept_undecided

ON_IMPORT = Who(Kind.RULE, "accepted on import")


def import_paths(
    project: Project,
    paths: Sequence[Path],
    *,
    accepted: bool = False,
    on_file: Callable[[], None] = lambda: None,
) -> Job:
    """Copies the files into storage now, so that the job needs nothing from this machine's folders."""
    items = []
    for item in take_in(sources_in_paths(paths)):
        items.append(item)
        on_file()
    title = f"Import {paths[0].resolve().name}" + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    return start_job(project, "import", title.encode(errors="replace").decode(), items, None, accepted=accepted)


def import_uploads(
    project: Project,
    user: User,
    files: Iterable[tuple[str, UploadedFile]],
    *,
    job: Job | None,
    accepted: bool,
) -> Job:
    """A browser sends a large drop in several requests. Passing the first one's `job` adds to it."""
    items = [item for name, file in files if not is_system_file(name) for item in _uploaded(name, file)]
    if job is None:
        return start_job(project, "import", "Import uploaded files", items, user, accepted=accepted)
    with transaction.atomic():
        add_items(job, items)
    return job


def _uploaded(name: str, file: UploadedFile) -> Iterable[Item]:
    if is_zip(file, name):  # unpacking can take minutes, which is a worker's job
        upload = default_storage.save(f"uploads/{uuid.uuid4()}", file)
        return [Item(name=name.replace("\0", "?"), stage=Stage.ARCHIVE, payload={"upload": upload})]
    return take_in([Source(name, lambda: file, file.size or 0, chosen="/" not in name)])


def import_item(item: Item) -> Store:
    if "refused" in item.payload:
        raise Refused(item.payload["refused"])
    return {Stage.ARCHIVE: _unpack, Stage.IMAGE: _import_image, Stage.MARKS: _import_marks}[Stage(item.stage)](item)


def _unpack(item: Item) -> Store:
    upload = item.payload["upload"]
    items = list(take_in([Source(item.name, lambda: default_storage.open(upload), default_storage.size(upload))]))

    def store() -> str:
        add_items(item.job, items)
        transaction.on_commit(lambda: default_storage.delete(upload), robust=True)
        return "unpacked"

    return store


def _import_image(item: Item) -> Store:
    project, sha256 = item.job.project, item.payload["sha256"]
    if project.images.filter(name=item.name, sha256=sha256).exists():
        return lambda: "already in the project"
    picture = load_picture(sha256)
    prepare_previews(sha256, picture)

    def store() -> str:
        image, is_new = add_image(project, item.name, sha256, picture)
        if is_new:
            pipe_in(image, item.job)
        frames = f", the first of {picture.frames} frames" if picture.frames > 1 else ""
        return f"{picture.pixels.width}x{picture.pixels.height} {picture.format}{frames}"

    return store


def _import_marks(item: Item) -> Store:
    sha256 = item.payload["sha256"]
    with open_original(sha256) as file:
        marks, scene = read_annotation(read_json(file.read()))
    found = image_of(item.job.project, item.name)
    if item.job.items.filter(name=found.name, stage=Stage.IMAGE, state=Item.State.FAILED).exists():
        raise Refused(f"its image was refused, and the {found.name} in the project is a different one")

    def store() -> str:
        image = lock_image(found.pk)
        outcome = "already in the project"
        annotation = image.annotations.filter(author_kind=Kind.IMPORT, author=item.name).order_by("pk").last()
        if annotation is None or annotation.source != sha256:
            over = ON_IMPORT.name if item.job.settings["accepted"] else ""
            annotation = propose_marks(image.pk, marks, scene, Who(Kind.IMPORT, item.name), sha256, over=over)
            outcome = describe_proposal(annotation, len(marks))
            if image.annotation and not annotation.aside:
                outcome += f"; those from {image.annotation.author} move to the history"
            image.refresh_from_db()
        if item.job.settings["accepted"] and image.annotation == annotation and image.state == State.UNREVIEWED:
            accept_undecided(image, ON_IMPORT)
            outcome += ", accepted"
        return outcome

    return store
