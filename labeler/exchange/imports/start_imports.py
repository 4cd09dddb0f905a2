"""Starts imports, from the command line's paths or from uploads. `read_files.py` runs their items."""

import functools
import io
import itertools
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.datasets.labels import lock_project
from labeler.exchange.imports.find_files import Source, is_system_file, sources_in_paths
from labeler.exchange.imports.last_steps import add_last_steps
from labeler.exchange.imports.sort_files import Intake
from labeler.exchange.imports.stages import Stage
from labeler.exchange.imports.unpack_archives import is_archive
from labeler.exchange.job_kinds import DRY_RUN, IMPORT
from labeler.exchange.options import ImportOptions
from labeler.jobs.control import BATCH, add_items, start_job, wake_workers
from labeler.jobs.kinds import kind_of
from labeler.jobs.models import COMMAND_LANE, UNFINISHED, Item, Job, Lane
from labeler.jobs.run_items import holding
from labeler.projects.models import Project

DRY_RUN_OF = "Dry run of"
PATIENCE = timedelta(minutes=30)  # for more files, before those that have come are read without them


def import_paths(
    project: Project,
    paths: Sequence[Path],
    *,
    in_place: bool = False,
    scratch: Path | None = None,
    on_file: Callable[[], None] = lambda: None,
    **options: Any,
) -> Job:
    """Copies the files into storage now, so that the job needs nothing from this machine's folders.

    `options` are those of `ImportOptions`. With `in_place`, images stay where they are. A dry run unpacks archives
    in `scratch`, which has to last until its job ends.
    """
    name = paths[0].resolve().name.encode(errors="replace").decode()
    job = _start(project, None, name + (f" and {len(paths) - 1} more" if len(paths) > 1 else ""), options)
    items = Intake(job, in_place, scratch).items(sources_in_paths(paths))
    # If this stops early, even by a kill, the lease runs out and the job says that the rest never arrived.
    with holding(job.items.filter(stage=Stage.ARRIVAL)):
        while batch := list(itertools.islice(items, BATCH)):
            for item in batch:
                item.lane = COMMAND_LANE if job.settings["dry_run"] else Lane.FILES
                on_file()
            add_items(job, batch)
    _add(job, [], more=False)
    return job


def import_uploads(
    project: Project,
    user: User,
    files: Iterable[tuple[str, UploadedFile]],
    *,
    job: Job | None = None,
    more: bool = False,
    folder: str = "",
    **options: Any,
) -> Job:
    """A large drop comes in several requests. All but the last say `more`, and all but the first name the `job`.

    With the name of the `folder` that they were found in, files of no known format are skipped and not refused.
    """
    job = job or _start(project, user, folder or "uploaded files", options)
    with transaction.atomic():
        _require_awaited(job)
    # If this process dies, the lease runs out and the job says that the rest never arrived.
    with holding(job.items.filter(stage=Stage.ARRIVAL)):
        items = list(_uploaded(job, [(name, file) for name, file in files if not is_system_file(name)], folder))
    with transaction.atomic():
        _require_awaited(job)
        _add(job, items, more=more)
    return job


def stop_waiting(job: Job) -> None:
    """The rest of its files will not come. It reads those that have, and ends as failed."""
    awaited = job.items.filter(stage=Stage.ARRIVAL, state__in=UNFINISHED, attempts=0)
    awaited.update(state=Item.State.PENDING, lease=None, not_before=None)
    wake_workers([Lane.FILES])


@transaction.atomic
def import_again(earlier: Job, user: User, **options: Any) -> Job:
    """Imports the files that a dry run or an import was given, with no second upload, and perhaps other options."""
    is_stored = kind_of(earlier).adds_images or (earlier.kind == DRY_RUN.name and earlier.user is not None)
    if not is_stored or not earlier.items.exists():
        raise Refused(f"Job {earlier.pk} is not an import or a dry run whose files are still known.")
    if kind_of(earlier).adds_images and not options:
        raise Refused(f"Job {earlier.pk} is not a dry run. To read its files another way, give the options to change.")
    if earlier.items.filter(state__in=UNFINISHED).exists():
        raise Refused("Wait for it to end.")
    lock_project(earlier.project_id)
    wanted = ImportOptions.read(**earlier.settings | {"dry_run": False} | options).model_dump()
    latest = earlier.project.jobs.latest("pk")
    if latest.settings == wanted and latest.items.filter(stage=Stage.ARCHIVE, payload__again=earlier.pk).exists():
        return latest  # the form was sent twice
    job = _start(earlier.project, user, earlier.title.removeprefix(DRY_RUN_OF).removeprefix("Import").strip(), wanted)
    _add(
        job,
        [Item(name=f"The files of job {earlier.pk}", stage=Stage.ARCHIVE, payload={"again": earlier.pk})],
        more=False,
    )
    return job


def _start(project: Project, user: User | None, what: str, options: dict[str, Any]) -> Job:
    checked = ImportOptions.read(**options)
    kind, verb = (DRY_RUN, DRY_RUN_OF) if checked.dry_run else (IMPORT, "Import")
    return start_job(project, kind, f"{verb} {what}", [_arrival()], user, **checked.model_dump())


def _arrival() -> Item:
    return Item(name="The rest of the files", stage=Stage.ARRIVAL, not_before=timezone.now() + PATIENCE)


def _require_awaited(job: Job) -> None:
    """Once it has stopped waiting, its annotation files may have been read, and later images would get no marks."""
    for arrival in job.items.filter(stage=Stage.ARRIVAL).select_for_update():
        is_held = arrival.state == Item.State.RUNNING and not arrival.attempts  # by a request that brings files
        is_patient = arrival.state == Item.State.PENDING and arrival.not_before and arrival.not_before >= timezone.now()
        if not (is_held or is_patient):
            raise Refused("This import has stopped waiting for files. Send them as a new one.")


@transaction.atomic
def _add(job: Job, items: Iterable[Item], *, more: bool) -> None:
    job.items.filter(stage=Stage.ARRIVAL).delete()
    add_items(job, itertools.chain(items, [_arrival()] if more else []))
    add_last_steps(job, COMMAND_LANE if job.settings["dry_run"] and job.user is None else Lane.FILES)
    wake_workers([Lane.FILES])


def _uploaded(job: Job, files: list[tuple[str, UploadedFile]], folder: str) -> Iterator[Item]:
    sources = []
    for name, file in files:
        if is_archive(name, file.read(512)):  # unpacking can take minutes, which is a worker's job
            upload = default_storage.save(f"uploads/{uuid.uuid4()}", file)
            yield Item(name=name.replace("\0", "?")[-600:], stage=Stage.ARCHIVE, payload={"upload": upload})
        else:
            is_chosen = not folder and "/" not in name
            sources.append(Source(name, functools.partial(_reopened, file), file.size or 0, is_chosen, folder))
    yield from Intake(job).items(sources)


def _reopened(file: UploadedFile) -> IO[bytes]:
    """Closing an upload deletes it, and intake opens a file more than once."""
    if hasattr(file, "temporary_file_path"):
        return Path(file.temporary_file_path()).open("rb")
    return io.BytesIO(b"".join(file.chunks()))
