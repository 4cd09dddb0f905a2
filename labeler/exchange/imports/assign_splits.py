"""Gives incoming images their splits. A later import never changes one, since a lead may have set it."""

import functools
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from labeler.datasets.models import Image
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.stages import Stage
from labeler.exchange.split_names import split_named, split_of_file, split_of_folders
from labeler.jobs.models import Item, Job


def split_of_new_image(document: Document, name: str) -> str:
    if (chosen := document.options.split) != "auto":
        return "" if chosen == "none" else chosen
    stated = _stated_folders(document.job, document.job.created, document.job.revision)
    found = (stated[folder] for folder in sorted(stated, key=len, reverse=True) if name.startswith(folder))
    return next(found, "") or split_of_folders(name, document.within)


def state_folders(document: Document, parts: dict[str, list[str]]) -> None:
    """Takes the folders that a `data.yaml` gives for each split. One that it gives for two says nothing."""
    splits = defaultdict(set)
    for split, paths in parts.items():
        for path in paths:
            # Roboflow writes `../train/images` for a folder beside the file, and Ultralytics forgives it.
            splits[posixpath.normpath(document.folder + path.replace("\\", "/").removeprefix("../")) + "/"].add(split)
    document.result["folders"] = folders = {folder: own.pop() for folder, own in splits.items() if len(own) == 1}
    for folder in sorted(folders, key=len, reverse=True) if document.options.split == "auto" else ():
        document.job.project.images.filter(split="", name__startswith=folder).update(split=folders[folder])


@functools.lru_cache(maxsize=4)  # every image asks. More files raise the revision.
def _stated_folders(job: Job, started: datetime, revision: int) -> dict[str, str]:
    lists = job.items.filter(state=Item.State.DONE, stage=Stage.CONTEXT).values_list("payload", flat=True)
    return {folder: split for one in lists for folder, split in one.get("result", {}).get("folders", {}).items()}


def store_splits(found: Iterable[tuple[Document, Entry, Image]]) -> None:
    """What an entry states outranks the folder of an image that came with it. The file's own name only fills gaps."""
    moved = defaultdict(list)
    for document, entry, image in found:
        if (chosen := document.options.split) == "none":
            return
        stated = chosen if chosen != "auto" else split_named(entry.split or entry.subset)
        is_results = document.result.get("format") == "coco-results" or document.options.beside
        split = stated or (
            "" if is_results else (split_of_folders if entry.is_sidecar else split_of_file)(document.name)
        )
        if entry.split and not stated:
            document.left_out[f"the split {entry.split!r:.40}, which is none of train, val and test"] += 1
        elif split and split != image.split:
            if not image.split or (stated and image.created >= document.job.created):
                moved[split].append(image.pk)
            else:
                document.left_out[f"the split {split}, for images that are already in {image.split}"] += 1
    for split, ids in moved.items():
        Image.objects.filter(pk__in=ids).update(split=split)
