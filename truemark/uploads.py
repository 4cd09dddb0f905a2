"""Sends a file or a folder as one import, in as many requests as it takes."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from truemark.api import Api
from truemark.errors import TruemarkError
from truemark.jobs import Job, progress_bar

BATCH_FILES = 100  # the most that a server takes in a request
BATCH_BYTES = 64 * 2**20


def upload(api: Api, path: Path, progress: bool | None, options: dict[str, Any]) -> Job:
    root, folder = (path, path.resolve().name) if path.is_dir() else (path.parent, "")
    batches = list(_batches(_files_in(path, ()) if folder else iter([path])))
    if not batches:
        raise FileNotFoundError(f"There are no files in {path}.")
    status = None
    try:
        with progress_bar(progress) as bar:
            task = bar.add_task(f"Upload {path.resolve().name}", total=sum(map(len, batches)))
            for batch in batches:
                more = batch is not batches[-1]
                names = [file.relative_to(root).as_posix().encode(errors="replace").decode() for file in batch]
                form = {"name": names, "folder": folder, "more": more} | ({"job": status["id"]} if status else options)
                with ExitStack() as opened:
                    files = [("file", ("file", opened.enter_context(file.open("rb")))) for file in batch]
                    # Repeating the first request would start a second job, and the last would find the job closed.
                    status = api.request("POST", "imports/", is_safe=bool(status) and more, data=form, files=files)
                bar.advance(task, len(batch))
    except BaseException:
        if status:  # or the job would wait half an hour for the rest
            with suppress(TruemarkError):
                api.post(f"imports/{status['id']}/abandon/")
        raise
    assert status is not None
    return Job(api, status)


def _files_in(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """The files under a folder, but for hidden ones. It follows links, unless they lead back up."""
    if folder.resolve() not in above:
        for entry in sorted(entry for entry in folder.iterdir() if not entry.name.startswith(".")):
            yield from _files_in(entry, (*above, folder.resolve())) if entry.is_dir() else [entry]


def _batches(files: Iterator[Path]) -> Iterator[list[Path]]:
    batch: list[Path] = []
    total = 0
    for file in files:
        size = file.stat().st_size
        if batch and (len(batch) == BATCH_FILES or total + size > BATCH_BYTES):
            yield batch
            batch, total = [], 0
        batch.append(file)
        total += size
    if batch:
        yield batch
