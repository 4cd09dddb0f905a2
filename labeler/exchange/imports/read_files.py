"""Runs one item of an import: an archive, an image or an annotation file."""

from collections.abc import Iterator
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
from labeler.exchange.imports.read_entries import Reading
from labeler.exchange.imports.sort_files import Intake, failed_item, skipped_item
from labeler.exchange.imports.stages import Stage
from labeler.jobs.control import add_items
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item, Job

SHOWN_FILES = 20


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
    upload = item.payload["upload"]
    archive = Source(item.name, lambda: default_storage.open(upload), default_storage.size(upload))
    items = list(Intake(item.job).items([archive]))

    def store() -> str:
        add_items(item.job, items)
        transaction.on_commit(lambda: default_storage.delete(upload), robust=True)
        return "unpacked"

    return store


def _read_image(item: Item, document: Document) -> Store:
    with document.open() as file:
        add = prepare_image(item.job, item.name, document.sha256, file, split_of_new_image(document, item.name))

    def store() -> str:
        if "stamp" in item.payload and not document.options.dry_run:
            where = {name: item.payload[name] for name in ("path", "stamp")}
            LinkedFile.objects.update_or_create(where, sha256=document.sha256)
        added = add()
        if not added.is_new:
            _keep_result(item, {"is_known": True})
        return added.outcome

    return store


def _keep_result(item: Item, result: dict[str, Any]) -> None:
    """What the import's report is made from. The item's outcome is only for people."""
    Item.objects.filter(pk=item.pk).update(payload=item.payload | {"result": result})


def _read_annotations(item: Item, origin: Item, document: Document) -> Store:
    reader, reading = READERS[origin.payload["format"]], Reading(document, item, origin)
    result = reader.read(document)
    if not callable(result):
        reading.store(result)
        _require_something_stored(reading, reader.title)

    def store() -> str:
        told = _describe_marks(reading) if not callable(result) else [] if reading.is_dry_run else [result()]
        outcome = "; ".join(told + [note + f" ({count:,})" * (count > 1) for note, count in document.notes.items()])
        report = [failed_item(f"{item.name}: {place}".rstrip(": "), cause) for place, cause in document.problems]
        report += [skipped_item(item.name, f"left out: {what} ({n:,})") for what, n in document.left_out.items() if n]
        if reading.counts["waiting"] and reading.is_first:
            report.append(skipped_item(item.name, _describe_waiting(reading)))
        if document.result:
            _keep_result(item, document.result)
        if report:
            add_items(item.job, report)
        return f"{reader.title}: {outcome}" if outcome else reader.title

    return store


def _require_something_stored(reading: Reading, title: str) -> None:
    """If nothing was, and for one reason, that is the file's own outcome."""
    problems, waiting = reading.document.problems, reading.counts["waiting"]
    if reading.counts.total() == waiting:
        if len(problems) == 1 and not waiting:
            raise Refused(": ".join(filter(None, problems[0])))
        if waiting and not problems:
            raise Skipped(f"{title}: {_describe_waiting(reading)}")


def _describe_marks(reading: Reading) -> list[str]:
    counts = reading.counts
    is_many = counts["images"] + counts["unchanged"] > 1
    parts = {
        "pictures": f"{_many(counts['pictures'], 'image')} inside it",
        "images": _many(counts["marks"], "mark") + f" on {_many(counts['images'], 'image')}" * is_many,
        "unchanged": f"{_many(counts['unchanged'], 'image')} " * is_many + KNOWN,
        "listed": f"{_many(counts['listed'], 'image')} listed",
        "findings": f"{_many(counts['findings'], 'image')} with rule findings",
        "accepted": "accepted",
    }
    return [text for name, text in parts.items() if counts[name]] or ["no marks"]


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{pluralize(count)}"


def _describe_waiting(reading: Reading) -> str:
    more = reading.counts["waiting"] - 1
    others = f", nor for {more:,} other name{pluralize(more)}" if more else ""
    told = f"there is no image yet for {reading.first_waiting}{others}; the marks are kept, and join it when it comes"
    if near := reading.item.job.project.images.filter(stem=stem_of(reading.first_waiting)).first():
        told += f". {near.name} was not taken for it, since its folder or its suffix differs"
    return told + (". If this is a picture, import it with --pngs images" if reading.item.stage == Stage.MASK else "")


def describe_import(job: Job) -> Iterator[str]:
    """What came of the files that were read, in a few lines."""
    done = job.items.filter(state=Item.State.DONE).exclude(stage=Stage.ARCHIVE).order_by("stage", "pk")
    images, files = done.filter(stage=Stage.IMAGE), done.exclude(stage=Stage.IMAGE)
    files = files.exclude(pk__in=files.filter(payload__result__is_part=True).values("pk"))
    if total := images.count():
        known = images.filter(payload__result__is_known=True).count()
        verb = "would be added" if job.settings["dry_run"] else "added"
        yield f"{total - known:,} image{pluralize(total - known)} {verb}" + f", {known:,} {KNOWN}" * bool(known)
    shown = files if job.settings["dry_run"] else files[:SHOWN_FILES]
    yield from (f"{item.name}: {item.outcome}" for item in shown.iterator())
    if not job.settings["dry_run"] and (more := files.count() - SHOWN_FILES) > 0:
        yield f"and {more:,} more annotation file{pluralize(more)}"
