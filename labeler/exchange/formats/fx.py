"""fx: one file of marks an image. The format holds nothing else, so verdicts go in a file of their own."""

from collections.abc import Iterator

from django.db.models import Q

from judging import fx
from labeler.datasets.models import State, Verdict
from labeler.exchange.exports.bundle import Bundle, to_json
from labeler.exchange.exports.deal_splits import splits_of
from labeler.exchange.exports.selection import Selection
from labeler.exchange.formats.verdicts import verdict_records
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.find_files import subject_of


def recognises(document: Document) -> bool:
    return "kind" in document.keys and ("annotations" in document.keys or document.keys["kind"] == fx.KIND)


def read(document: Document) -> Iterator[Entry]:
    marks = fx.read_marks(document.json())
    yield Entry([subject_of(document.file_name)], lambda image: marks, is_sidecar=True)


def write(selection: Selection, bundle: Bundle) -> None:
    with bundle.open("verdicts.jsonl") as verdicts:
        for batch in selection.batches():
            for chosen in batch:
                bundle.write_json(f"{chosen.name}.annotations.json", fx.write_marks(chosen.marks))
                bundle.losses["inventories' scene fields"] += chosen.has_scene_fields
                if selection.options.images:
                    bundle.write_image(chosen.name, chosen.image)
            places = {row.pk: place for chosen in batch for place, row in enumerate(chosen.rows)}
            for verdict, record in verdict_records(Q(image__in=[chosen.image for chosen in batch])):
                place = {"index": places.get(verdict.mark_id)} if verdict.mark_id else {}
                verdicts.write(to_json(record | place) + b"\n")
        rejected = Q(image__in=selection.images().filter(state=State.REJECTED), subject=Verdict.Subject.IMAGE)
        for verdict, record in verdict_records(rejected):
            split = splits_of([verdict.image], selection.options)[verdict.image_id] if selection.part else ""
            if selection.part in ("", split or "train"):
                verdicts.write(to_json(record) + b"\n")
