"""One incoming file, as the format modules see it."""

import contextlib
import functools
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Self

from judging import json_stream
from judging.errors import Refused
from judging.json_text import OPENING, JsonReader
from judging.text import MARKED, encoding_of, lines_of
from labeler.datasets.files import open_linked, open_original
from labeler.datasets.models import LinkedFile
from labeler.exchange.imports.stages import Stage
from labeler.exchange.options import ImportOptions
from labeler.jobs.kinds import kinds_where
from labeler.jobs.models import Item, Job

START_BYTES = 2**18  # what a format is told by
MAX_JSON_BYTES = 64 * 2**20  # of one value that is read whole: a file about one image, or one line
MAX_PROBLEMS = 1000  # listed for one file; the rest are counted
ROWS_AT_ONCE = 64  # they may hold whole images
PHOTOS = (b"\xff\xd8\xff", b"\x89PNG")  # how most files start, which saves trying them as text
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
    result: dict[str, Any] = field(default_factory=dict)  # kept with its item, for the report and for later files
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
        return isinstance(other, Document) and (other.name, other.sha256, other.options) == (
            self.name,
            self.sha256,
            self.options,
        )

    @cached_property
    def options(self) -> ImportOptions:
        return _options(tuple(self.job.settings.items()))

    @property
    def folder(self) -> str:
        """Empty, or with a slash at its end."""
        return self.name[: self.name.rfind("/") + 1]

    @property
    def file_name(self) -> str:
        return self.name[len(self.folder) :]

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.name)[1].lower()

    def refuse(self, place: str, cause: str) -> None:
        """Report one part of the file as failed. The rest go on."""
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append((place, cause))
        else:
            self.left_out[f"further refusals, past the {MAX_PROBLEMS:,} listed"] += 1

    def others(self, stage: Stage, format_name: str) -> list[Self]:
        """The files of one format in the same import, the nearest first."""
        items = _done_items(self.job, self.job.created, self.job.revision, stage, format_name)
        return sorted(map(self.of, items), key=lambda other: self.distance_to(other.name))

    def earlier(self, stage: Stage, format_name: str) -> list[Self]:
        """The files of one format in all of the project's imports."""
        imports = self.job.project.jobs.filter(kind__in=kinds_where(lambda kind: kind.adds_images))
        return list(
            map(
                self.of,
                Item.objects.filter(job__in=imports, state=Item.State.DONE, stage=stage, payload__format=format_name),
            )
        )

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
    def encoding(self) -> str:
        return encoding_of(self.start, self.options.encoding, is_cut=self.size > START_BYTES)

    @cached_property
    def text_start(self) -> str:
        """Empty if the file is not text."""
        if self.start.startswith(PHOTOS):
            return ""
        text = self.start.decode(self.encoding, errors="replace").lstrip("\ufeff")
        return "" if "\0" in text[:1000] else text

    @cached_property
    def _json_start(self) -> tuple[Any, bool]:
        """Its first value, and whether that is a line with another after it."""
        text = OPENING.sub("", self.text_start, count=1)
        if not text.startswith(("{", "[")):
            return None, False
        return json_stream.partial_value(text), re.match(r"\{[^\r\n]*\}\s*[\r\n]\s*\{", text) is not None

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
            return JsonReader(lines_of(file, self._json_encoding())).whole()

    def check_json(self) -> None:
        with self.open() as file:
            json_stream.check(file, self._json_encoding())

    def json_lists(self, *keys: str, optional: str = "") -> Iterator[tuple[str, Rows]]:
        """The lists under those of the keys that its object has. Store nothing until the last has been read.

        Whatever is wrong with the `optional` one is passed over.
        """
        with self.open() as file:
            for key, values in json_stream.lists(file, keys, self._json_encoding(), optional):
                yield (
                    key,
                    _objects(
                        (one for one in values if isinstance(one, dict)) if key == optional else values, f" of `{key}`"
                    ),
                )

    def _json_rows(self) -> Rows:
        self.check_json()  # first, so that a file that was cut short is not half imported
        with self.open() as file:
            yield from _objects(json_stream.entries(file, self._json_encoding()))

    def lines(self, encoding: str = "") -> Iterator[str]:
        """With their ends; a very long one comes in pieces."""
        with self.open() as file:
            for line in lines_of(file, encoding or self._noted_encoding(), MAX_JSON_BYTES):
                yield "\n" if line.startswith("```") else line  # a fence from a model's reply

    def _noted_encoding(self) -> str:
        if self.encoding not in MARKED:
            self.notes[f"read as {self.encoding}; if its text looks wrong, give another with --encoding"] = 1
        return self.encoding

    def _json_encoding(self) -> str:
        """JSON is Unicode, unless the import says otherwise."""
        return self._noted_encoding() if self.options.encoding or self.encoding.startswith("utf") else "utf_8"

    def rows(self) -> Rows:
        """The rows of JSON Lines, a JSON list or Parquet, each with its place. A bad line is reported and passed."""
        if self.is_parquet:
            yield from self._parquet_rows()
        elif self.keys:
            yield "the row", self.json()
        elif not self.is_lines:
            yield from self._json_rows()
        else:
            for number, line in enumerate(self.lines(self._json_encoding()), start=1):
                if len(line) == MAX_JSON_BYTES:
                    raise Refused(f"line {number} is over the limit of {MAX_JSON_BYTES // 2**20} MiB")
                try:
                    if line.strip() and not isinstance(row := JsonReader([line.rstrip()], line=number).whole(), dict):
                        raise Refused("not a JSON object")
                except Refused as cause:
                    self.refuse(f"line {number}", str(cause))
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


@functools.lru_cache(maxsize=8)  # every label file asks, after that stage has ended. A retry raises the revision.
def _done_items(job: Job, started: datetime, revision: int, stage: Stage, format_name: str) -> list[Item]:
    return list(job.items.filter(state=Item.State.DONE, stage=stage, payload__format=format_name))


@functools.lru_cache(maxsize=8)
def _options(settings: tuple[tuple[str, Any], ...]) -> ImportOptions:
    return ImportOptions(**dict(settings))


def _objects(values: Iterable[Any], where: str = "") -> Rows:
    for number, value in enumerate(values, start=1):
        if not isinstance(value, dict):
            raise Refused(f"entry {number}{where} is not an object")
        yield f"entry {number}{where}", value
