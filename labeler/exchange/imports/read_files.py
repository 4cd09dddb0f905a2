"""Runs one item of an import: an archive, an image or an annotation file."""

from collections import Counter
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from labeler.datasets.images import stem_of
from labeler.datasets.models import LinkedFile
from labeler.exchange.formats import READERS
from labeler.exchange.formats.fx_run import role_in_run
from labeler.exchange.formats.png_masks import NotAMask
from labeler.exchange.imports.add_images import KNOWN, prepare_image
from labeler.exchange.imports.assign_splits import split_of_new_image
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.find_files import Source
from labeler.exchange.imports.last_steps import add_last_steps
from labeler.exchange.imports.read_entries import Reading
from labeler.exchange.imports.report_imports import describe_import as describe_import
from labeler.exchange.imports.report_imports import many
from labeler.exchange.imports.sort_files import Intake, failed_item
from labeler.exchange.imports.stages import Stage
from labeler.jobs.control import add_items
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item

MAX_LABELS = 1000  # of one file, in the report


def import_item(item: Item) -> Store:
    if "refused" in item.payload:
        raise Refused(item.payload["refused"])
    if item.stage == Stage.ARRIVAL:
        raise Refused("they never arrived; import the same files again to go on, and none is imported twice")
    if item.stage == Stage.ARCHIVE:
        return _unpack(item)
    origin = Item.objects.get(pk=item.payload["resumes"]) if "resumes" in item.payload else item
    document = Document.of(origin)
    if role := role_in_run(document):
        raise Skipped(role)
    if not origin.payload["format"]:
        return _read_image(item, document)
    try:
        return _read_annotations(item, origin, document)
    except NotAMask:
        return _read_image(item, document)


def _unpack(item: Item) -> Store:
    """An uploaded archive, or the files of an earlier import that are to be read another way."""
    if upload := item.payload.get("upload"):
        archive = Source(item.name, lambda: default_storage.open(upload), default_storage.size(upload))
        items = list(Intake(item.job).items([archive]))
    else:
        items = list(Intake(item.job).again(item.job.project.jobs.get(pk=item.payload["again"])))

    def store() -> str:
        add_items(item.job, items)
        add_last_steps(item.job)
        if upload:
            transaction.on_commit(lambda: default_storage.delete(upload), robust=True)
        return "unpacked" if upload else "found"

    return store


def _read_image(item: Item, document: Document) -> Store:
    with document.open() as file:
        add = prepare_image(item.job, item.name, document.sha256, file, split_of_new_image(document, item.name))

    def store() -> str:
        if "stamp" in item.payload and not document.options.dry_run:
            where = {name: item.payload[name] for name in ("path", "stamp")}
            LinkedFile.objects.update_or_create(where, sha256=document.sha256)
        added = add()
        if not added.is_new or item.stage != Stage.IMAGE:
            _keep_result(item, {"is_known": not added.is_new, "is_picture": True})
        return added.outcome

    return store


def _keep_result(item: Item, result: dict[str, Any]) -> None:
    """What the import's report is made from. The item's outcome is only for people."""
    Item.objects.filter(pk=item.pk).update(payload=item.payload | {"result": result})


def _read_annotations(item: Item, origin: Item, document: Document) -> Store:
    reader, reading = READERS[origin.payload["format"]], Reading(document, item, origin)
    document.result["format"] = origin.payload["format"]
    result = reader.read(document)
    if not callable(result):
        reading.store(result)
        _require_something_stored(reading, reader.title)

    def store() -> str:
        told = _describe_marks(reading) if not callable(result) else [] if reading.is_dry_run else [result()]
        told += [note + f" ({count:,})" * (count > 1) for note, count in (+document.notes).items()]
        told += [f"left out: {what} ({count:,})" for what, count in (+document.left_out).items()]
        told += [_describe_waiting(reading)] if reading.counts["waiting"] and reading.is_first else []
        _keep_result(item, _result_of(reading))
        if document.problems:
            add_items(
                item.job, (failed_item(f"{item.name}: {place}".rstrip(": "), why) for place, why in document.problems)
            )
        return f"{reader.title}: {'; '.join(told)}" if told else reader.title

    return store


def _result_of(reading: Reading) -> dict[str, Any]:
    document = reading.document
    details = {"notes": list(+document.notes), "left_out": +document.left_out, "shown": reading.shown}
    details |= {"labels": dict(reading.labels.most_common(MAX_LABELS)), "first_waiting": reading.first_waiting}
    counts = +reading.counts if reading.is_first else +reading.counts - Counter(waiting=reading.counts["waiting"])
    return document.result | counts | {name: value for name, value in details.items() if value}


def _require_something_stored(reading: Reading, title: str) -> None:
    """If nothing was, and for one reason, that is the file's own outcome."""
    problems, waiting = reading.document.problems, reading.counts["waiting"]
    if reading.counts.total() == waiting:
        if len(problems) == 1 and not waiting:
            raise Refused(": ".join(filter(None, problems[0])))
        if waiting and not problems:
            _keep_result(reading.item, _result_of(reading))
            raise Skipped(f"{title}: {_describe_waiting(reading)}")


def _describe_marks(reading: Reading) -> list[str]:
    counts = reading.counts
    is_many = counts["images"] + counts["unchanged"] > 1
    parts = {
        "pictures": f"{many(counts['pictures'], 'image')} inside it",
        "images": many(counts["marks"], "mark") + f" on {many(counts['images'], 'image')}" * is_many,
        "unchanged": f"{many(counts['unchanged'], 'image')} " * is_many + KNOWN,
        "listed": f"{many(counts['listed'], 'image')} listed",
        "findings": f"{many(counts['findings'], 'image')} with rule findings",
        "accepted": "accepted",
    }
    return [text for name, text in parts.items() if counts[name]] or ["no marks"]


def _describe_waiting(reading: Reading) -> str:
    if reading.awaited:
        return reading.awaited
    more = reading.counts["waiting"] - 1
    others = f", nor for {more:,} other name{pluralize(more)}" if more else ""
    told = f"there is no image yet for {reading.first_waiting}{others}; the marks are kept, and join it when it comes"
    if near := reading.item.job.project.images.filter(stem=stem_of(reading.first_waiting)).first():
        told += f". {near.name} was not taken for it, since its folder or its suffix differs"
    return told + (". If this is a picture, import it with --pngs images" if reading.item.stage == Stage.MASK else "")
