"""Runs one item of an import: an archive, an image or an annotation file. Small files take their neighbours along."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from labeler.datasets.images import stem_of
from labeler.datasets.models import LinkedFile
from labeler.exchange.formats import READERS, Reader
from labeler.exchange.formats.fx_run import role_in_run
from labeler.exchange.formats.png_masks import NotAMask
from labeler.exchange.imports.add_images import KNOWN, Incoming, prepare_images
from labeler.exchange.imports.assign_splits import split_of_new_image
from labeler.exchange.imports.claim_batches import Ending, claim_batch, end_batch, stopped
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.find_files import Source
from labeler.exchange.imports.last_steps import add_last_steps
from labeler.exchange.imports.read_entries import Reading, store_sidecars
from labeler.exchange.imports.report_imports import many
from labeler.exchange.imports.sort_files import Intake, failed_item
from labeler.exchange.imports.stages import Stage
from labeler.jobs.control import add_items
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item

MAX_LABELS = 1000  # of one file, in the report
Finish = Callable[[], list[Ending]]  # to call in the transaction that ends the items


def import_item(item: Item) -> Store:
    if "refused" in item.payload:
        raise Refused(item.payload["refused"])
    if item.stage == Stage.ARRIVAL:
        raise Refused("they never arrived; import the same files again to go on, and none is imported twice")
    if item.stage == Stage.ARCHIVE:
        return _unpack(item)
    finish = _read(claim_batch(item, _goes_in_batches))
    return lambda: end_batch(finish())


def _goes_in_batches(item: Item) -> bool:
    name = item.payload.get("format")
    return name == "" or (name in READERS and READERS[name].is_sidecar)


def _read(items: list[Item]) -> Finish:
    """They are all images, or all files about one image each, unless there is only one."""
    endings: list[Ending] = []
    pictures: list[tuple[Item, Document]] = []
    readings: list[tuple[Reading, Any]] = []
    for item in items:
        origin = Item.objects.get(pk=item.payload["resumes"]) if "resumes" in item.payload else item
        document = Document.of(origin)
        try:
            if role := role_in_run(document):
                raise Skipped(role)
            if name := origin.payload["format"]:
                document.result["format"] = name
                readings.append(_start_reading(Reading(document, item, origin), READERS[name]))
            else:
                pictures.append((item, document))
        except NotAMask:
            pictures.append((item, document))
        except (Refused, Skipped) as cause:
            endings.append(stopped(item, cause))
    store_sidecars([(reading, left) for reading, left in readings if isinstance(left, list)])
    add_pictures = _read_images(pictures) if pictures else list
    order = {item.pk: place for place, item in enumerate(items)}
    return lambda: sorted(
        [*endings, *add_pictures(), *(_end_reading(*one) for one in readings)], key=lambda one: order[one.item.pk]
    )


def _start_reading(reading: Reading, reader: Reader) -> tuple[Reading, Any]:
    """With what is left to do: a sidecar's entries, a function to call in the last transaction, or nothing."""
    result = reader.read(reading.document)
    if callable(result) or reader.is_sidecar:
        return reading, result if callable(result) else list(result)
    reading.store(result)
    return reading, None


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


def _read_images(pictures: list[tuple[Item, Document]]) -> Finish:
    job = pictures[0][0].job
    files = [Incoming(item.name, one.sha256, one.open, split_of_new_image(one, item.name)) for item, one in pictures]
    add = prepare_images(job, files)

    def finish() -> list[Ending]:
        endings, links = [], {}
        for (item, document), added in zip(pictures, add(), strict=True):
            if isinstance(added, Refused):
                endings.append(stopped(item, added))
                continue
            is_usual = added.is_new and item.stage == Stage.IMAGE
            endings.append(
                Ending(item, added.outcome, None if is_usual else {"is_known": not added.is_new, "is_picture": True})
            )
            if "stamp" in item.payload and not job.settings["dry_run"]:
                links[document.sha256] = LinkedFile(document.sha256, item.payload["path"], item.payload["stamp"])
        LinkedFile.objects.bulk_create(
            links.values(), update_conflicts=True, update_fields=["path", "stamp"], unique_fields=["sha256"]
        )
        return endings

    return finish


def _end_reading(reading: Reading, left: Any) -> Ending:
    item, document, waiting = reading.item, reading.document, reading.counts["waiting"]
    title = READERS[document.result["format"]].title
    if not callable(left) and reading.counts.total() == waiting:  # if for one reason, that is the file's own outcome
        if len(document.problems) == 1 and not waiting:
            return stopped(item, Refused(": ".join(filter(None, document.problems[0]))))
        if waiting and not document.problems:
            return stopped(item, Skipped(f"{title}: {_describe_waiting(reading)}"), _result_of(reading))
    told = _describe_marks(reading) if not callable(left) else [] if reading.is_dry_run else [left()]
    told += [note + f" ({count:,})" * (count > 1) for note, count in (+document.notes).items()]
    told += [f"left out: {what} ({count:,})" for what, count in (+document.left_out).items()]
    told += [_describe_waiting(reading)] if waiting and reading.is_first else []
    if document.problems:
        add_items(
            item.job, (failed_item(f"{item.name}: {place}".rstrip(": "), why) for place, why in document.problems)
        )
    return Ending(item, f"{title}: {'; '.join(told)}" if told else title, _result_of(reading))


def _result_of(reading: Reading) -> dict[str, Any]:
    document = reading.document
    details: dict[str, Any] = {"notes": list(+document.notes), "left_out": +document.left_out, "shown": reading.shown}
    details |= {"labels": dict(reading.labels.most_common(MAX_LABELS)), "first_waiting": reading.first_waiting}
    details["awaits_classes"] = bool(reading.awaited)
    counts = +reading.counts if reading.is_first else +reading.counts - Counter(waiting=reading.counts["waiting"])
    return document.result | counts | {name: value for name, value in details.items() if value}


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
