"""What is done for an import's images once every file has been read: classes from folders, and backgrounds."""

from collections.abc import Iterator

from labeler.datasets.labels import lock_project
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.pair_images import words_in
from labeler.exchange.imports.stages import Stage
from labeler.exchange.options import ImportOptions
from labeler.exchange.split_names import split_named
from labeler.jobs.control import add_items
from labeler.jobs.models import UNFINISHED, Item, Job

FOLDERS, BACKGROUNDS = "class-folders", "backgrounds"
NAMES = {FOLDERS: "The images' folders", BACKGROUNDS: "Images with no label file"}
SAMPLE = 200


def add_last_steps(job: Job, lane: str = "") -> None:
    """Call it in the transaction that adds files. It waits for the last of them."""
    lock_project(job.project_id)
    items, options = job.items.filter(state__in=Item.State.values), ImportOptions(**job.settings)
    is_early = job.items.filter(state__in=UNFINISHED, stage__in=[Stage.ARCHIVE, Stage.ARRIVAL]).exists()
    if is_early or items.filter(stage=Stage.LAST).exists():
        return
    wanted = [FOLDERS] * (options.folders == "classes" or (options.folders == "auto" and _are_classes(job, options)))
    wanted += [BACKGROUNDS] * (options.unlabelled == "empty")
    blank = {"size": 0, "sha256": "", "within": ""}
    add_items(
        job, (Item(name=NAMES[one], stage=Stage.LAST, lane=lane, payload=blank | {"format": one}) for one in wanted)
    )


def _are_classes(job: Job, options: ImportOptions) -> bool:
    """Folders are as often days or cameras. They count if no file gives labels and something else points to it."""
    items = job.items.filter(state__in=Item.State.values)
    labelled = items.filter(stage__gt=Stage.ARRIVAL, payload__has_key="format").exclude(payload__format="unknown")
    names = items.filter(stage=Stage.IMAGE).values_list("name", flat=True)
    sample = [*names.order_by("pk")[:SAMPLE], *names.order_by("-pk")[:SAMPLE]]
    if labelled.exists() or not all(classes := {class_of(name) for name in sample}) or len(classes) < 2:
        return False
    is_below_splits = all(any(map(split_named, name.split("/")[-3:-2])) and name.count("/") < 4 for name in sample)
    return (
        all(words_in(name) for name in classes) and (options.accepted or is_below_splits) and not job.project.has_clips
    )


def class_of(name: str) -> str:
    """Its own folder, unless that is a split. In `test/train/1.jpg` it is the class."""
    folders = name.split("/")[:-1]
    return folders[-1] if folders and (not split_named(folders[-1]) or any(map(split_named, folders[:-1]))) else ""


def imported_names(job: Job) -> Iterator[str]:
    done, after = job.items.filter(state=Item.State.DONE, stage=Stage.IMAGE).order_by("pk"), 0
    while names := dict(done.filter(pk__gt=after).values_list("pk", "name")[:2000]):
        yield from names.values()
        after = max(names)


def read_backgrounds(document: Document) -> Iterator[Entry]:
    for name in imported_names(document.job):
        yield Entry([name], lambda image: None if image.annotation_id else [], gives_way=True)
