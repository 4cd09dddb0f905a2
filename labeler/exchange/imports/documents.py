"""One incoming file, as the format modules see it."""

import contextlib
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from judging import json_stream
from judging.errors import Refused
from judging.json_text import parse_json, read_json
from labeler.datasets.files import open_linked, open_original
from labeler.datasets.models import LinkedFile
from labeler.exchange.imports.stages import Stage
from labeler.exchange.options import ImportOptions
from labeler.jobs.models import Item, Job

START_BYTES = 2**18  # what a format is told by
MAX_JSON_BYTES = 64 * 2**20  # of one value that is read whole: a file about one image, or one line
STREAMED_FROM = 4 * 2**20
MAX_PROBLEMS = 1000  # listed for one file; the rest are counted
ROWS_AT_ONCE = 64  # they may hold whole images
Rows = Iterator[tuple[str, dict[str, Any]]]  # each with its place in the file


@dataclass(eq=False)
class Document:
    name: str
    open: Callable[[], IO[bytes]]
    size: int
    job: Job  # the import that brought it
    chosen: bool = False  # named by the user, as against found in a folder
    within: str = ""  # the name of the folder that was imported
    path: Path | None = None  # where it lay, if the operator imported it from the command line
    sha256: str = ""
    # The report on reading it.
    notes: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    problems: list[tuple[str, str]] = field(default_factory=list)

    @classmethod
    def of(cls, item: Item) -> Self:
        file = item.payload
        link = LinkedFile(file["sha256"], file["path"], file["stamp"]) if "stamp" in file else None
        return cls(
            item.name,
            lambda: open_linked(link) if link else open_original(file["sha256"]),
            file["size"],
            item.job,
            file.get("chosen", False),
            file.get("within", ""),
            Path(file["path"]) if "path" in file else None,
            file["sha256"],
        )

    def __hash__(self) -> int:
        return hash(self.sha256)

    def __eq__(self, other: object) -> bool:
        """Lets what is read from a stored file be cached."""
        return isinstance(other, Document) and (other.name, other.sha256) == (self.name, self.sha256)

    @cached_property
    def options(self) -> ImportOptions:
        return ImportOptions(**self.job.settings)

    @property
    def folder(self) -> str:
        """Empty, or with a slash at its end."""
        return self.name[: self.name.rfind("/") + 1]

    @property
    def file_name(self) -> str:
        return self.name[len(self.folder) :]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def refuse(self, place: str, cause: str) -> None:
        """Report one part of the file as failed. The rest go on."""
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append((place, cause))
        else:
            self.left_out[f"further refusals, past the {MAX_PROBLEMS:,} listed"] += 1

    def others(self, stage: Stage, format_name: str) -> list[Self]:
        """The files of one format in the same import, the nearest first."""
        items = self.job.items.filter(state=Item.State.DONE, stage=stage, payload__format=format_name)
        return sorted(map(self.of, items), key=lambda other: self.distance_to(other.name))

    def distance_to(self, name: str) -> tuple[int, int]:
        """How many folders up, and then down, another file lies."""
        own, other = self.name.split("/")[:-1], name.split("/")[:-1]
        shared = next(
            (n for n, (a, b) in enumerate(zip(own, other, strict=False)) if a != b), min(len(own), len(other))
        )
        return len(own) - shared, len(other) - shared

    # For telling formats apart. None of these refuses anything.

    @cached_property
    def start(self) -> bytes:
        with self.open() as file:
            return file.read(START_BYTES)

    @cached_property
    def text_start(self) -> str:
        """Empty if the file is not text."""
        text = self.start.decode(json.detect_encoding(self.start), errors="replace").lstrip("\ufeff")
        return "" if "\0" in text[:1000] else text

    @cached_property
    def _json_start(self) -> tuple[Any, bool]:
        text = re.sub(r"^\s*(```(json)?\s*)?", "", self.text_start, flags=re.IGNORECASE)
        if not text.startswith(("{", "[")):
            return None, False
        try:
            value, end = json.JSONDecoder().raw_decode(text)
        except (ValueError, RecursionError):
            return json_stream.partial_value(text), False
        return value, "\n" not in text[:end] and re.match(r"\s*[\r\n]\s*\{", text[end:]) is not None

    @property
    def is_lines(self) -> bool:
        value, has_more = self._json_start
        return has_more or (self.suffix in (".jsonl", ".ndjson") and not isinstance(value, list))

    @property
    def is_parquet(self) -> bool:
        return self.start.startswith(b"PAR1")

    @property
    def keys(self) -> dict[str, Any]:
        """The start of its JSON object. Empty unless the file is one object."""
        value = self._json_start[0]
        return value if isinstance(value, dict) and not self.is_lines else {}

    @cached_property
    def first_row(self) -> dict[str, Any]:
        """Of JSON Lines, a JSON list or Parquet. A lone object is one row."""
        value = self._json_start[0]
        if self.is_parquet:
            with contextlib.suppress(Refused):
                value = next((row for _, row in self._parquet_rows()), None)
        elif isinstance(value, list) and value:
            value = value[0]
        return value if isinstance(value, dict) else {}

    # For reading.

    def require_small(self) -> None:
        """For a format that is read whole."""
        if self.size > MAX_JSON_BYTES:
            raise Refused(f"the file is over the limit of {MAX_JSON_BYTES // 2**20} MiB for its format")

    def json(self) -> Any:
        self.require_small()
        with self.open() as file:
            return read_json(file.read())

    def check_json(self) -> None:
        if self.size < STREAMED_FROM:
            self.json()
        else:
            with self.open() as file:
                json_stream.check(file)

    def json_lists(self, *keys: str) -> Iterator[tuple[str, Rows]]:
        """The lists under those of the keys that its object has. Store nothing until the last has been read."""
        if self.size >= STREAMED_FROM:
            with self.open() as file:
                for key, values in json_stream.lists(file, keys):
                    yield key, _objects(values, f" of `{key}`")
            return
        for key, values in self.json().items():
            if key in keys:
                if not isinstance(values, list | None):
                    raise Refused(f"`{key}` is not a list")
                yield key, _objects(values or (), f" of `{key}`")

    def _json_rows(self) -> Rows:
        if self.size < STREAMED_FROM:
            if not isinstance(values := self.json() or [], list):
                raise Refused("it is not a JSON list")
            yield from _objects(values)
        else:
            self.check_json()  # first, so that a file that was cut short is not half imported
            with self.open() as file:
                yield from _objects(json_stream.entries(file))

    def lines(self, encoding: str = "") -> Iterator[str]:
        """With their ends; a very long one comes in pieces. Text that is not Unicode is taken for Windows-1252."""
        with self.open() as file:
            encoding = encoding or json.detect_encoding(self.start)
            if encoding == "utf-8" and not self.is_lines and "\ufffd" in self.text_start[:-1]:
                encoding = "cp1252"
                self.notes["not UTF-8, so read as Windows-1252"] = 1
            try:
                text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")
                for number, line in enumerate(iter(lambda: text.readline(MAX_JSON_BYTES), ""), start=1):
                    if not line.isascii() and re.search("[\udc80-\udcff]", line):
                        raise Refused(f"line {number} is not valid UTF-8; save the file with the UTF-8 encoding")
                    yield "\n" if line.startswith("```") else line.lstrip("\ufeff")  # a fence from a model's reply
            except (LookupError, UnicodeError):
                raise Refused(f"it cannot be read as {encoding}; save the file with the UTF-8 encoding") from None

    def rows(self) -> Rows:
        """The rows of JSON Lines, a JSON list or Parquet, each with its place. A bad line is reported and passed."""
        if self.is_parquet:
            yield from self._parquet_rows()
        elif self.keys:
            yield "the row", self.json()
        elif not self.is_lines:
            yield from self._json_rows()
        else:
            for number, line in enumerate(self.lines(), start=1):
                if len(line) == MAX_JSON_BYTES:
                    raise Refused(f"line {number} is over the limit of {MAX_JSON_BYTES // 2**20} MiB")
                try:
                    if line.strip() and not isinstance(row := parse_json(line), dict):
                        raise Refused("not a JSON object")
                except Refused as cause:
                    self.refuse(f"line {number}", str(cause).replace("line 1, ", ""))
                    continue
                if line.strip():
                    yield f"line {number}", row

    def _parquet_rows(self) -> Rows:
        import pyarrow.parquet  # slow to load, and few imports need it

        try:
            with self.open() as file:
                batches = pyarrow.parquet.ParquetFile(file, buffer_size=2**20).iter_batches(ROWS_AT_ONCE)
                rows = (row for batch in batches for row in batch.to_pylist())
                yield from ((f"row {number}", row) for number, row in enumerate(rows, start=1))
        except (pyarrow.ArrowException, OSError) as error:
            raise Refused(f"the Parquet file is damaged: {error}") from None


def _objects(values: Iterable[Any], where: str = "") -> Rows:
    for number, value in enumerate(values, start=1):
        if not isinstance(value, dict):
            raise Refused(f"entry {number}{where} is not an object")
        yield f"entry {number}{where}", value
