"""Verdicts as a table for spreadsheets."""

import csv
import io
from typing import Any

from judging.errors import Refused
from judging.spreadsheets import as_text
from labeler.datasets.images import in_name_order
from labeler.datasets.models import Verdict
from labeler.exchange.exports.bundle import Bundle, to_json
from labeler.exchange.exports.selection import Selection
from labeler.exchange.formats.fx import verdict_record

COLUMNS = (
    *("image", "subject", "mark", "label", "verdict", "judge", "judge_kind", "advisory", "revoked", "score"),
    *("reason", "comment", "criteria_passed", "criteria_failed", "evidence", "time"),
)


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
            for verdict in selection.source.verdicts(images):
                table.writerow({name: as_text(value) for name, value in _cells(verdict).items()})
                judged.add(verdict.image_id)
                marks.add(verdict.mark_id)
                bundle.record["verdicts"] += 1
            selection.exported.update(images=len(judged), marks=len(marks - {None}))
            selection.left_out["images with no verdict"] += len(images) - len(judged)


def _cells(verdict: Verdict) -> dict[str, Any]:
    record, label = verdict_record(verdict), verdict.mark and verdict.mark.label
    return record | {
        "label": label.current.name if label else "",
        "criteria_passed": "\n".join(one["criterion"] for one in verdict.criteria if one["passed"]),
        "criteria_failed": "\n".join(one["criterion"] for one in verdict.criteria if not one["passed"]),
        "evidence": to_json(record["evidence"]).decode() if verdict.evidence else "",
    }
