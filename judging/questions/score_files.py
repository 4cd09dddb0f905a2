"""Scores a file of responses against a file of rows."""

import contextlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from judging.errors import Refused
from judging.geometry import Size
from judging.json_text import JsonReader
from judging.pictures import read_picture
from judging.questions.instances import Instance, Row, read_instance
from judging.questions.scoring import score_response
from judging.text import lines_of, unicode_of

KEPT = ("instance_id", "answer_gt", "annotation_gt", "reward_contract")  # the rest of a row would only fill memory


@dataclass(frozen=True)
class Known:
    instance: Instance
    size: Size | None
    image: Path | None

    def image_size(self) -> Size | None:
        """The size that the row states, or else its image's. Only distances need it, so none is opened for boxes."""
        if self.size is None and self.image and self.instance.witness_type.shape != "box":
            with contextlib.suppress(OSError, ValueError), self.image.open("rb") as file:
                return Size(*read_picture(file).pixels.size)
        return self.size


def read_truths(path: Path) -> dict[str, Known]:
    truths: dict[str, Known] = {}
    for place, row in _rows(path):
        try:
            row = _parsed(row)
            instance = read_instance({name: row[name] for name in KEPT if name in row})
            known = Known(instance, _stated_size(row), _image_path(row, path.parent))
            if truths.setdefault(instance.id, known).instance.truth != instance.truth:
                raise Refused(f"an earlier row has the id {instance.id:.80} too, with another truth")
        except Refused as error:
            raise Refused(f"{path}, {place}: {error}") from None
    return truths


def score_lines(truths: dict[str, Known], path: Path) -> Iterator[Row]:
    """One result for each response, in order. One that cannot be scored has `error` in place of scores."""
    for place, line in _rows(path):
        result: Row = {"instance_id": None}
        try:
            row = _parsed(line)
            if missing := {"instance_id", "response"} - row.keys():
                raise Refused(f"it has no {min(missing)}")
            result["instance_id"] = row["instance_id"]
            if (known := truths.get(str(row["instance_id"]))) is None:
                raise Refused(f"no truth has the id {row['instance_id']!s:.80}")
            size = known.image_size()
            result |= asdict(score_response(known.instance, row["response"], size))
            if size is None and known.instance.witness_type.shape != "box":
                result["warning"] = "the image was not found, so distances were scored for an unknown size"
        except Refused as error:
            result["error"] = f"{path}, {place}: {error}"
        yield result


def _rows(path: Path) -> Iterator[tuple[str, JsonReader | Row]]:
    try:
        with path.open("rb") as file:
            start = file.peek()  # and not seek, so that a pipe can be read
            if start.startswith(b"PAR1"):
                yield from _parquet_rows(path)
                return
            lines = enumerate(lines_of(file, unicode_of(start, is_cut=True)), start=1)
            yield from (
                (f"line {number}", JsonReader([line], line=number, is_stored=False))
                for number, line in lines
                if line.strip()
            )
    except OSError as error:
        raise Refused(f"{path}: {error.strerror or error}") from None
    except Refused as cause:
        raise Refused(f"{path}: {cause}") from None


def _parquet_rows(path: Path) -> Iterator[tuple[str, Row]]:
    import pyarrow.parquet  # slow to load

    try:
        file = pyarrow.parquet.ParquetFile(path)
        batches = file.iter_batches(columns=[name for name in file.schema_arrow.names if name != "images"])
        rows = (row for batch in batches for row in batch.to_pylist())
        yield from ((f"row {number}", row) for number, row in enumerate(rows, start=1))
    except pyarrow.ArrowException as error:
        raise Refused(f"{path} is damaged: {error}") from None


def _parsed(line: JsonReader | Row) -> Row:
    row = line.whole() if isinstance(line, JsonReader) else line
    if not isinstance(row, dict):
        raise Refused("not a JSON object")
    return row


def _stated_size(row: Row) -> Size | None:
    match row:
        case {"image_size": [int(width), int(height)]}:
            return Size(width, height)
        case {"image_sizes_exported": [{"width": int(width), "height": int(height)}, *_]}:
            return Size(width, height)
    return None


def _image_path(row: Row, folder: Path) -> Path | None:
    match row:
        case {"images": [{"path": str(path)} | str(path), *_]}:
            return folder / path
    return None
