"""Verdicts as records: for the fx export's `verdicts.jsonl`, and as a table for spreadsheets."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from django.db.models import F, Q

from judging import fx
from judging.errors import Refused
from judging.marks import Mark
from judging.spreadsheets import as_text
from labeler.datasets.images import in_name_order
from labeler.datasets.models import Review, Verdict
from labeler.exchange.exports.bundle import Bundle, to_json
from labeler.exchange.exports.selection import Selection

COLUMNS = (
    *("image", "subject", "mark", "label", "verdict", "judge", "judge_kind", "advisory", "revoked", "score"),
    *("reason", "comment", "criteria_passed", "criteria_failed", "evidence", "time"),
)


def verdict_records(which: Q) -> Iterator[tuple[Verdict, dict[str, Any]]]:
    still_blind = Q(review__action=Review.Action.OPINION, review__version=F("image__version"))
    verdicts = Verdict.objects.filter(which).exclude(still_blind).select_related("image", "mark__label__merged_into")
    for verdict in (
        verdicts.defer("mark__geometry", "mark__mask", "mark__strap").order_by("image__name", "pk").iterator()
    ):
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
        yield verdict, record if verdict.score is None else record | {"score": verdict.score}


def write_table(selection: Selection, bundle: Bundle) -> None:
    """Every verdict on the images that meet the filter, whatever became of them."""
    if selection.options.split or selection.options.labels or selection.options.tags:
        raise Refused("This table has every verdict on an image, so it takes no split and no choice of tags or labels.")
    bundle.record["verdicts"] = 0
    with bundle.open("verdicts.csv") as file, io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
        table = csv.DictWriter(text, COLUMNS, extrasaction="ignore")
        table.writeheader()
        for images in in_name_order(selection.images(), 200):
            judged, marks = set(), set()
            for verdict, record in verdict_records(Q(image__in=images)):
                table.writerow({name: as_text(value) for name, value in _cells(verdict, record).items()})
                judged.add(verdict.image_id)
                marks.add(verdict.mark_id)
                bundle.record["verdicts"] += 1
            selection.exported.update(images=len(judged), marks=len(marks - {None}))
            selection.left_out["images with no verdict"] += len(images) - len(judged)


def _cells(verdict: Verdict, record: dict[str, Any]) -> dict[str, Any]:
    label = verdict.mark and verdict.mark.label
    return record | {
        "label": label.current.name if label else "",
        "criteria_passed": "\n".join(one["criterion"] for one in verdict.criteria if one["passed"]),
        "criteria_failed": "\n".join(one["criterion"] for one in verdict.criteria if not one["passed"]),
        "evidence": to_json(record["evidence"]).decode() if verdict.evidence else "",
    }
