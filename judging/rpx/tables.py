"""Checks the tables of an RPX release against each other, against its clips' mappings and against its checksums."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from judging.json_text import decode_text
from judging.rpx.coverage import VQA_CHECK
from judging.rpx.folder import clips_in, identities_in, naming, prompts_in, rows_in
from judging.rpx.vocab import CLIP_TABLE, OBJECT_TABLE, read_clip_rows
from judging.rpx.vqa import VQA_TABLE, ids_asked_about

CHECKSUMS = "SHA256SUMS"


def check_tables(root: Path) -> dict[str, list[str]]:
    """The faults that each check finds. One whose files are not there is left out."""
    faults = {}
    if (root / CHECKSUMS).exists():
        faults["checksum_check"] = list(_checksums(root))
    tables = [root / name for name in (OBJECT_TABLE, CLIP_TABLE)]
    if pairs := [one for one in tables if one.with_suffix(".jsonl").exists() and one.with_suffix(".parquet").exists()]:
        faults["parquet_jsonl_equality_check"] = [fault for table in pairs for fault in _differences(table)]
    if (path := root / f"{CLIP_TABLE}.jsonl").exists():
        with naming(path):
            rows = list(rows_in(path))
            clips = read_clip_rows(rows)
        faults["no_duplicates_check"] = list(_duplicates(rows))
        prompts = prompts_in(root)
        faults["rows_check"] = list(_wrong_prompts(rows, prompts))
        for key in clips_in(root):
            listed = {index: entry["object"]["id"] for index, entry in clips.get(key, ({}, ""))[0].items()}
            mapped = {index: found for index, found in identities_in(root, key).items() if prompts.get(found)}
            differing = sorted({index for index, _ in listed.items() ^ mapped.items()})
            faults["rows_check"] += [f"{key}: index {n}: its row and its mapping differ" for n in differing]
    if (path := root / VQA_TABLE).exists():
        with naming(path):
            asked = ids_asked_about(rows_in(path))
        unknown = sorted(asked - prompts_in(root).keys())
        faults[VQA_CHECK] = [f"{VQA_TABLE}: the catalogue has no object {found}" for found in unknown]
    return faults


def _checksums(root: Path) -> Iterator[str]:
    with naming(root / CHECKSUMS):
        lines = decode_text((root / CHECKSUMS).read_bytes()).splitlines()
    for line in filter(str.strip, lines):
        checksum, _, name = line.strip().partition(" ")
        path = root / name.lstrip(" *")
        if not path.is_file():
            yield f"{name.strip()}: {CHECKSUMS} lists it, but it is not there"
            continue
        with naming(path), path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != checksum.lower():
                yield f"{name.strip()}: it does not have the checksum in {CHECKSUMS}"


def _differences(table: Path) -> Iterator[str]:
    forms = []
    for path in (table.with_suffix(".jsonl"), table.with_suffix(".parquet")):
        with naming(path):
            forms.append([row for _, row in rows_in(path)])
    if forms[0] != forms[1]:
        yield f"{table.name}: its JSON Lines and its Parquet hold different rows"


def _duplicates(rows: list[tuple[str, Any]]) -> Iterator[str]:
    for column in ("mask_index", "source_catalog_id"):
        counts = Counter((row["scene_id"], row.get("phase"), row[column]) for _, row in rows)
        for (scene, phase, value), count in counts.items():
            if count > 1:
                yield f"{scene}/{'ego' if phase is None else phase}: {count} rows have the {column} {value}"


def _wrong_prompts(rows: list[tuple[str, Any]], prompts: dict[str, str]) -> Iterator[str]:
    for place, row in rows:
        wanted = prompts.get(str(row["source_catalog_id"]))
        if not wanted or row.get("prompt_text") != wanted:
            yield f"{CLIP_TABLE}.jsonl: {place}: its object's prompt is {repr(wanted) if wanted else 'missing'}"
