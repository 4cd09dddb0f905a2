"""Files that hold no marks, and JSON or XML that no format knows."""

import re
from collections.abc import Iterator

from judging.errors import Refused
from labeler.exchange.archive import tables
from labeler.exchange.exports.bundle import MANIFEST
from labeler.exchange.formats import xml_text
from labeler.exchange.formats.trace import RESPONSES_FILE
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.find_files import subject_of
from labeler.exchange.imports.pair_images import find_images
from labeler.jobs.kinds import Skipped

OWN_RECORDS = re.compile(
    r"manifest(_summary)?\.json|SHA256SUMS|verdicts\.(jsonl|csv)|(objects|crops)\.jsonl|.*\.(rows|original)"
    r"|trace_shard_\d+\.jsonl(\.zst)?"
)


def why_skipped(document: Document) -> str:
    if document.file_name == MANIFEST and f'"kind": "{tables.KIND}"' in document.text_start:
        raise Refused("this is a project's archive; the operator restores it with `truemark import NEW-NAME ARCHIVE`")
    is_responses = document.file_name == RESPONSES_FILE and document.first_row.keys() <= {"instance_id", "response"}
    is_own = is_responses or OWN_RECORDS.fullmatch(document.file_name)
    if is_own and not document.chosen and "annotations" not in document.keys:
        return "part of an export's record, not of its marks"
    return ""


def recognises(document: Document) -> bool:
    return document.suffix in (".json", ".jsonl", ".ndjson", ".xml") or document.is_parquet


def read(document: Document) -> Iterator[Entry]:
    """A damaged file is refused with the place of the damage, since it may be someone's marks."""
    if document.suffix == ".xml":
        xml_text.check(document)
    elif document.is_lines or document.is_parquet:
        next(document.rows(), None)
    else:
        document.check_json()
    if document.problems:
        raise Refused(": ".join(document.problems[0]))
    cause = "not an annotation format that Truemark reads"
    if document.first_row and not document.keys:
        cause += f"; its columns are {', '.join(document.first_row):.200}"
    sidecar = Entry([subject_of(document.file_name)], lambda image: None, is_sidecar=True)
    if document.chosen or any(find_images(document, [sidecar], document.job)):
        raise Refused(cause)
    raise Skipped(cause)
