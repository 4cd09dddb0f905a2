"""Adds an incoming image, or only notes it in a dry run."""

from collections.abc import Callable
from typing import IO, NamedTuple

from judging.errors import Refused
from judging.pictures import read_picture
from labeler.clips.import_clips import adopt_frame
from labeler.datasets.files import prepare_previews
from labeler.datasets.images import NAME_IS_TAKEN, add_image, image_fields
from labeler.datasets.labels import lock_project
from labeler.datasets.models import Image
from labeler.exchange.imports.await_images import resume_files
from labeler.exchange.models import Staged
from labeler.jobs.models import Job
from labeler.pipelines.start_plans import pipe_in

KNOWN = "already in the project"


class Added(NamedTuple):
    image: Image
    outcome: str
    is_new: bool


def prepare_image(job: Job, name: str, sha256: str, file: IO[bytes], split: str) -> Callable[[], Added]:
    """Decodes it now. Call the result inside a transaction."""
    if known := job.project.images.filter(name=name).first():
        if known.sha256 != sha256:
            raise Refused(NAME_IS_TAKEN)

        def keep() -> Added:
            if split and not known.split and not job.settings["dry_run"]:
                Image.objects.filter(pk=known.pk).update(split=split)
            return Added(known, KNOWN, is_new=False)

        return keep
    file.seek(0)
    picture = read_picture(file)
    is_dry_run = job.settings["dry_run"]
    if not is_dry_run:
        prepare_previews(sha256, picture)
    outcome = f"{picture.pixels.width}x{picture.pixels.height} {picture.format}"
    outcome += f", the first of {picture.frames} frames" if picture.frames > 1 else ""

    def add() -> Added:
        lock_project(job.project_id)
        if is_dry_run:
            fields = image_fields(name, sha256, picture)
            row, _ = Staged.objects.get_or_create(job=job, stem=fields["stem"], name=name, defaults={"fields": fields})
            if row.fields["sha256"] != sha256:
                raise Refused(NAME_IS_TAKEN)
            image = Image(project=job.project, name=name, **fields)
        else:
            image, is_new = add_image(job.project, name, sha256, picture)
            if split and not image.split:
                image.split = split
                image.save(update_fields=["split"])
            if is_new:
                adopt_frame(image)
                pipe_in(image, job)
        resume_files(job, image)
        return Added(image, outcome, is_new=True)

    return add
