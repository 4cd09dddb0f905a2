"""The files of an RPX release: tars, tables and `manifest_summary.json`."""

import io
import itertools
import json
import tarfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

from judging.rpx.catalogue import ATTRIBUTES, Facts
from judging.rpx.coverage import Report, Status
from judging.rpx.vocab import COLUMNS, INTEGER_COLUMNS, LIST_COLUMNS, Row

SUMMARY = "manifest_summary.json"
SUMMARY_VERSION = "tracking-text-vocab-manifest-1.0"
ROWS_AT_ONCE = 20_000
LIMITATIONS = {
    Status.PLACEHOLDER: "Listed as `unknown`. With no identity, they have no row and no prompt.",
    Status.NOT_IN_CATALOGUE: "Their object is not in the catalogue, so they have no row and no prompt.",
    Status.NO_COLOUR: "Their object has no colour, so they have no row and no prompt.",
    Status.REPEATED: "Their object has another index in the same clip.",
}


def write_tar(file: IO[bytes], members: Iterable[tuple[str, bytes]]) -> None:
    with tarfile.open(fileobj=file, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for name, data in members:
            member = tarfile.TarInfo(name)  # with no date or owner, so that the same data gives the same bytes
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))


def write_parquet(file: IO[bytes], table: str, lines: IO[bytes]) -> None:
    """Made from the table's JSON Lines, so the two cannot differ. The types hold even for a column of nulls."""
    import pyarrow  # slow to load
    import pyarrow.parquet

    types = dict.fromkeys(INTEGER_COLUMNS, pyarrow.int64()) | dict.fromkeys(
        LIST_COLUMNS, pyarrow.list_(pyarrow.string())
    )
    schema = pyarrow.schema([(name, types.get(name, pyarrow.string())) for name in COLUMNS[table]])
    lines.seek(0)
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while batch := list(itertools.islice(lines, ROWS_AT_ONCE)):
            writer.write_table(pyarrow.Table.from_pylist(list(map(json.loads, batch)), schema))


def summary(
    report: Report, objects: Sequence[Facts], counts: Row, revisions: Mapping[str, set[str]], hashes: Mapping[str, str]
) -> dict[str, Any]:
    """`report` is the coverage check of the masks as they were written."""
    checks = report.to_json()
    return {
        "schema_version": SUMMARY_VERSION,
        "counts": {
            **counts,
            "object_catalog_vocab_rows": len(objects),
            "mos_conditions": report.totals["mos"],
            "ego_conditions": report.totals["ego"],
            "total_scene_conditions": report.totals["clips"],
            "excluded_sentinel_entries": len(report.listed[Status.PLACEHOLDER]),
        },
        "source_revisions": {
            name: min(found) if len(found) == 1 else sorted(found) or None
            for name, found in ((name, given - {""}) for name, given in revisions.items())
        },
        "coverage_and_validation": _catalogue_audits(objects) | checks,
        "known_limitations": _limitations(report),
        "output_sha256": dict(sorted(hashes.items())),
    }


def _catalogue_audits(objects: Sequence[Facts]) -> dict[str, Any]:
    """These only inform: a prompt needs nothing but a name and a colour."""
    gaps, sharing = [], defaultdict(list)
    for facts in objects:
        if missing := [name for name in ATTRIBUTES if not getattr(facts, name)]:
            gaps.append({"source_catalog_id": facts.source_id, "missing": missing})
        sharing[facts.prompt].append(facts.source_id)
    collisions = [{"prompt_text": text, "source_catalog_ids": ids} for text, ids in sharing.items() if text and ids[1:]]
    return {
        "catalog_completeness_check": {"ok": not gaps, "objects_with_gaps": gaps},
        "duplicate_prompt_audit": {"collision_groups": len(collisions), "collisions": collisions},
    }


def _limitations(report: Report) -> list[dict[str, Any]]:
    found = [
        {"id": status.name.lower(), "affected_entries": len(report.listed[status]), "description": description}
        for status, description in LIMITATIONS.items()
        if report.listed[status]
    ]
    if missing := report.totals[Status.NO_IDENTITY]:
        description = "These indices show in the masks and have no entry in mask_to_object.json, so they have no row."
        found.insert(0, {"id": "undeclared_mask_indices", "affected_occurrences": missing, "description": description})
    return found
