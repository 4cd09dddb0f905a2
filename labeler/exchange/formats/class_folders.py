"""A folder for each class, as classifiers' loaders expect. An image's class is a whole-image note."""

import re
from collections.abc import Iterator

from judging.canvas import foreign_mark
from judging.marks import Mark
from labeler.datasets.labels import add_labels
from labeler.datasets.models import Image
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Selection
from labeler.exchange.exports.write_pictures import free_stem
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.last_steps import class_of, imported_names
from labeler.exchange.spool import Spool

MAX_FOLDER = 60  # characters


def read(document: Document) -> Iterator[Entry]:
    def marks(image: Image) -> list[Mark]:
        return [foreign_mark("note", class_of(image.name))]

    if document.options.folders == "auto":
        document.notes["folders read as classes; if they are not, use --folders none"] = 1
    if not document.options.dry_run:
        add_labels(document.job.project, sorted({class_of(name) for name in imported_names(document.job)}))
    for name in imported_names(document.job):
        if class_of(name):
            yield Entry([name], marks, gives_way=True)
        else:
            document.left_out["classes for images that are in no class's folder"] += 1


def write(selection: Selection, bundle: Bundle) -> None:
    folders: dict[str, str] = {}
    taken = Spool()
    for batch in selection.batches():
        for chosen in batch:
            notes = {mark.label for mark in chosen.marks if mark.shape == "note" and mark.label}
            if len(labels := notes or {mark.label for mark in chosen.marks if mark.label}) != 1:
                selection.leave_out([chosen], "images with several labels" if labels else "images with no label")
                continue
            bundle.losses["marks' places"] += sum(mark.shape != "note" for mark in chosen.marks)
            part = f"{chosen.split or 'train'}/" if selection.is_split else ""
            stem, suffix = free_stem(chosen.image, taken, f"{part}{folder_for(labels.pop(), folders)}/", is_flat=True)
            bundle.write_image(stem + suffix, chosen.image)


def folder_for(label: str, folders: dict[str, str]) -> str:
    """A label is any text, and two that differ must not share a folder, even where case is ignored."""
    if label not in folders:
        name = re.sub(r"[^\w -]", "_", label)[:MAX_FOLDER].strip() or "_"
        taken = {folder.casefold() for folder in folders.values()}
        while name.casefold() in taken:
            name += "_"
        folders[label] = name
    return folders[label]
