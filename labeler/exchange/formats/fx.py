"""fx: one file of marks an image. The format holds nothing else, so verdicts go in a file of their own."""

from collections.abc import Iterator
from typing import Any

from judging import fx
from judging.marks import Mark
from labeler.datasets.models import Verdict
from labeler.exchange.exports.bundle import Bundle, to_json
from labeler.exchange.exports.selection import Selection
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
            for verdict in selection.source.verdicts([chosen.image for chosen in batch]):
                place = {"index": places.get(verdict.mark_id)} if verdict.mark_id else {}
                verdicts.write(to_json(verdict_record(verdict) | place) + b"\n")
        for images in selection.rejected_images():
            for verdict in selection.source.verdicts(images):
                if verdict.subject == Verdict.Subject.IMAGE:
                    verdicts.write(to_json(verdict_record(verdict)) + b"\n")


def verdict_record(verdict: Verdict) -> dict[str, Any]:
    record: dict[str, Any] = {"image": verdict.image.name, "subject": verdict.subject, "verdict": verdict.decision}
    if verdict.mark_id:
        record["mark"] = verdict.mark_id
    record |= {"judge": verdict.judge, "judge_kind": verdict.judge_kind, "time": verdict.created.isoformat()}
    given = {
        "advisory": verdict.advisory,
        "revoked": verdict.is_revoked,
        "reason": verdict.reason,
        "comment": verdict.comment,
        "criteria": verdict.criteria,
        "evidence": [fx.write_mark(Mark.model_validate(mark)) for mark in verdict.evidence],
    }
    record |= {name: value for name, value in given.items() if value}
    return record if verdict.score is None else record | {"score": verdict.score}
