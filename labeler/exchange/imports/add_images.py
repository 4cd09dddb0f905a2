"""Adds incoming images, or only notes them in a dry run."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import IO, NamedTuple

from judging.errors import Refused
from judging.pictures import Header, check_picture, read_picture
from judging.pyramids import holds_huge
from labeler.clips.import_clips import adopt_frame
from labeler.datasets.files import DECODING, PREVIEW_SIDE, prepare_previews, store_pyramid
from labeler.datasets.images import NAME_IS_TAKEN, image_fields
from labeler.datasets.labels import lock_project
from labeler.datasets.models import Image, State
from labeler.datasets.tallies import tally
from labeler.exchange.imports.await_images import resume_files
from labeler.exchange.models import Staged
from labeler.jobs.models import Job
from labeler.pipelines.models import Pipeline
from labeler.pipelines.start_plans import pipe_in

KNOWN = "already in the project"
THREADS = min(os.cpu_count() or 1, 4)  # Pillow decodes without Python's lock


class Incoming(NamedTuple):
    name: str
    sha256: str
    open: Callable[[], IO[bytes]]
    split: str


class Added(NamedTuple):
    image: Image
    outcome: str
    is_new: bool


def prepare_images(job: Job, files: Sequence[Incoming]) -> Callable[[], list[Added | Refused]]:
    """Decodes them now. Call the result inside a transaction, to get what became of each."""
    known = set(job.project.images.filter(name__in=[file.name for file in files]).values_list("name", flat=True))
    with ExitStack() as opened, ThreadPoolExecutor(THREADS) as threads:
        tasks: dict[int, Future[Header]] = {}
        decoded: list[Added | Refused | None] = [None] * len(files)
        for place, file in enumerate(files):
            try:
                if file.name not in known:
                    content = opened.enter_context(file.open())  # here, since opening one may ask the database
                    large = functools.partial(_read_large, file.sha256, keep=not job.settings["dry_run"])
                    tasks[place] = threads.submit(check_picture, content, large, PREVIEW_SIDE)
            except Refused as cause:
                decoded[place] = cause
        for place, task in tasks.items():
            try:
                decoded[place] = _new_image(job, files[place], task.result())
            except Refused as cause:
                decoded[place] = cause
    return lambda: _add(job, files, decoded)


def _read_large(sha256: str, file: IO[bytes], *, keep: bool) -> Header:
    if holds_huge(file):
        return store_pyramid(sha256, file, keep=keep)
    with DECODING:
        picture = read_picture(file)
        if keep:
            prepare_previews(sha256, picture)
        return picture.header


def _new_image(job: Job, file: Incoming, header: Header) -> Added:
    outcome = f"{header.size.width}x{header.size.height} {header.format}"
    outcome += f", the first of {header.frames} frames" if header.frames > 1 else ""
    fields = image_fields(file.name, file.sha256, header)
    return Added(Image(project=job.project, job=job, name=file.name, split=file.split, **fields), outcome, is_new=True)


def _add(job: Job, files: Sequence[Incoming], decoded: list[Added | Refused | None]) -> list[Added | Refused]:
    lock_project(job.project_id)
    names, is_dry_run = [file.name for file in files], job.settings["dry_run"]
    images = {image.name: image for image in job.project.images.filter(name__in=names)}
    for row in Staged.objects.filter(job=job, name__in=names) if is_dry_run else ():
        images[row.name] = Image(project=job.project, name=row.name, **row.fields)
    results: list[Added | Refused] = []
    new = []
    for file, added in zip(files, decoded, strict=True):
        if image := images.get(file.name):
            results.append(Added(image, KNOWN, is_new=False) if image.sha256 == file.sha256 else Refused(NAME_IS_TAKEN))
            if file.split and not image.split and image.sha256 == file.sha256 and not is_dry_run:
                Image.objects.filter(pk=image.pk).update(split=file.split)
        else:
            results.append(added or Refused("the project's image of this name was deleted just now; try again"))
            if isinstance(added, Added):
                new.append(images.setdefault(file.name, added.image))
    if new:
        (_stage if is_dry_run else _store)(job, new)
        resume_files(job, new)
    return results


def _stage(job: Job, images: list[Image]) -> None:
    columns = ("stem", "sha256", "format", "width", "height", "orientation", "shuffle")
    Staged.objects.bulk_create(
        Staged(job=job, name=image.name, stem=image.stem, fields={name: getattr(image, name) for name in columns})
        for image in images
    )


def _store(job: Job, images: list[Image]) -> None:
    Image.objects.bulk_create(images)
    tally(job.project_id, "", State.UNMARKED, len(images))
    has_pipeline = Pipeline.objects.filter(project=job.project_id).exists()
    for image in images:
        adopt_frame(image)
        if has_pipeline:
            pipe_in(image, job)
