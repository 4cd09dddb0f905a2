"""Files that no format reads. One that is about the project's images may be labels, so it fails the import."""

import re
from collections.abc import Iterator

from judging.errors import Refused
from judging.pictures import SUFFIXES
from labeler.exchange.archive import tables
from labeler.exchange.exports.bundle import MANIFEST
from labeler.exchange.formats import box_table, xml_text
from labeler.exchange.formats.trace import RESPONSES_FILE
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.find_files import subject_of
from labeler.exchange.imports.pair_images import find_images
from labeler.jobs.kinds import Skipped

OWN_RECORDS = re.compile(
    r"manifest(_summary)?\.json|SHA256SUMS|verdicts\.(jsonl|csv)|(objects|crops)\.jsonl|.*\.(rows|original)"
    r"|trace_shard_\d+\.jsonl(\.zst)?|label_config\.xml"
)
DESCRIPTIONS = re.compile(r"(readme|licen[cs]e|notice|changelog|citation)\b.*", re.IGNORECASE)
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".geojson")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
BY_SUFFIX = {
    **dict.fromkeys(
        (".txt", ".gt", ".label", ".labels", ".ann", ".yaml", ".yml", ".xml", *JSON_SUFFIXES, *TABLE_SUFFIXES), ""
    ),
    **dict.fromkeys((".npy", ".npz"), "NumPy arrays"),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "a spreadsheet; save it as CSV"),
    **dict.fromkeys((".tfrecord", ".record"), "TFRecord"),
    ".mat": "a MATLAB file",
    ".pkl": "a pickle",
    ".h5": "HDF5",
    ".pts": "facial landmarks",
    ".roi": "an ImageJ region",
    ".odgt": "CrowdHuman",
    ".manifest": "SageMaker Ground Truth",
}
BY_CONTENT = {  # the first whose every part is in the file's start
    ("geometryType", "classTitle"): "Supervisely",
    ('"data_row"',): "Labelbox",
    ("Labeled Data",): "Labelbox",
    ('"slots"', '"item"'): "V7 Darwin",
    ("box2d",): "BDD100K or Scalabel",
    ("source-ref",): "SageMaker Ground Truth",
    ("FeatureCollection",): "GeoJSON",
    ('"asset"', '"regions"'): "VoTT",
    ('"instances"', '"className"'): "SuperAnnotate",
    ('"dm_format_version"',): "Datumaro",
    ('"categories"', '"items"', '"label_id"'): "Datumaro",
    ('"vid"', '"xy"'): "VIA 3",
    ("<dataset", "<box"): "dlib's imglab",
    ("<ASAP_Annotations",): "ASAP",
    ("<PcGts",): "PAGE XML",
    ("gtboxes",): "CrowdHuman",
}
IMAGE_NAME = re.compile(rf"""[^\s"',;<>=|]{{1,300}}(?:{"|".join(map(re.escape, SUFFIXES))})\b""", re.IGNORECASE)
NOT_LABELS = re.compile(r"P0: |\s*<(\?xml[^>]*>\s*<)?(x:xmpmeta|PAMDataset)")  # KITTI's calibration, and metadata
LABELS_NAME = re.compile(r"(?i)(^|[/_-])(labels|annotations?|bboxes|ground[ _-]?truth|gt)\.\w+$|\.(tf)?record$")
MOST_NAMES = 50


def why_skipped(document: Document) -> str:
    if document.file_name == MANIFEST and f'"kind": "{tables.KIND}"' in document.text_start:
        raise Refused("this is a project's archive; the operator restores it with `truemark import NEW-NAME ARCHIVE`")
    is_responses = document.file_name == RESPONSES_FILE and document.first_row.keys() <= {"instance_id", "response"}
    is_own = is_responses or OWN_RECORDS.fullmatch(document.file_name)
    if is_own and not document.chosen and "annotations" not in document.keys:
        return "part of an export's record, not of its marks"
    return ""


def recognises(document: Document) -> bool:
    return (document.suffix in BY_SUFFIX or document.is_parquet) and not DESCRIPTIONS.fullmatch(document.file_name)


def read(document: Document) -> Iterator[Entry]:
    """A damaged file is refused with the place of the damage."""
    if document.suffix in TABLE_SUFFIXES and not document.text_start and b"\0" in document.start:
        raise Refused("it holds NUL characters, so it is not text; save it again as CSV")
    if document.suffix == ".xml":
        xml_text.check(document)
    elif document.is_lines or document.is_parquet:
        next(document.rows(), None)
    elif document.suffix in JSON_SUFFIXES:
        document.check_json()
    if document.problems:
        raise Refused(": ".join(document.problems[0]))
    cause = "not an annotation format that Truemark reads" + _guess(document)
    is_labels = _known_by_content(document) or LABELS_NAME.search(document.name) or _is_about_images(document)
    if document.chosen or (is_labels and not NOT_LABELS.match(document.text_start)):
        raise Refused(f"{cause}. If it holds labels, convert it to a format such as COCO; if not, leave it out")
    raise Skipped(cause)


def _known_by_content(document: Document) -> str:
    return next((name for parts, name in BY_CONTENT.items() if all(part in document.text_start for part in parts)), "")


def _guess(document: Document) -> str:
    text = document.text_start
    if likely := _known_by_content(document) or BY_SUFFIX.get(document.suffix):
        return f"; it looks like {likely}"
    if document.suffix in TABLE_SUFFIXES:
        return f"; {box_table.advice(document)}"
    if document.first_row:
        return f"; its {'keys' if document.keys else 'columns'} are {', '.join(document.first_row):.200}"
    first = text.strip()[:80].splitlines()[:1]
    if document.suffix == ".txt" and first:
        has_numbers = re.search(r"(?:[\s,;]-?[\d.]+){2}", text[:500]) is not None
        of_many = "a list of images" + " with their boxes" * has_numbers
        kind = of_many if IMAGE_NAME.match(first[0]) else "coordinates" if has_numbers else "a caption"
        return f"; it starts {first[0]!r}, which looks like {kind}"
    return ""


def _is_about_images(document: Document) -> bool:
    """Whether it is named after one, or names some."""
    subject = subject_of(document.file_name)
    start = document.text_start[:20_000]
    names = IMAGE_NAME.findall(start)
    if document.suffix in TABLE_SUFFIXES:
        names += [re.split(r"[,;\t|]", line)[0].strip('" ') for line in start.splitlines()]
    entries = [Entry([subject or document.file_name], lambda image: None, is_sidecar=True)]
    entries += [
        Entry([f"/{name}"], lambda image: None) for name in list(dict.fromkeys(filter(None, names)))[:MOST_NAMES]
    ]
    return any(find_images(document, entries, document.job))
