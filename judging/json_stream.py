"""JSON files that may be too large to hold in memory. All of a file is checked, in one pass."""

import contextlib
from collections.abc import Collection, Iterator
from typing import IO, Any

from pydantic_core import from_json

from judging.errors import Refused
from judging.json_text import READ_AHEAD, JsonReader
from judging.text import lines_of, unicode_of


def check(file: IO[bytes], encoding: str = "") -> None:
    reader = _reader(file, encoding)
    reader.skip()
    reader.end()


def entries(file: IO[bytes], encoding: str = "") -> Iterator[Any]:
    """Those of a file that is one list."""
    reader = _reader(file, encoding)
    yield from reader.entries()
    reader.end()


def lists(
    file: IO[bytes], keys: Collection[str], encoding: str = "", optional: str = ""
) -> Iterator[tuple[str, Iterator[Any]]]:
    """Those of the keys that the file's object has, in its order. Read each list before asking for the next."""
    reader = _reader(file, encoding)
    for key in reader.keys():  # noqa: SIM118 - it is no dictionary
        if key not in keys and not (key and key == optional and reader.peek() == "["):
            reader.skip((key,))
        elif reader.peek() == "[":
            yield key, reader.entries((key,))
        elif reader.value() is None:
            yield key, iter(())
        else:
            raise Refused(f"`{key}` is not a list")
    reader.end()


def partial_value(start: str) -> Any:
    """As much of a JSON value as its start shows. It is for telling formats apart, and refuses nothing."""
    with contextlib.suppress(ValueError):
        return from_json(start.encode(errors="replace"), allow_partial="trailing-strings")
    return None


def _reader(file: IO[bytes], encoding: str) -> JsonReader:
    if not encoding:
        encoding = unicode_of(start := file.read(READ_AHEAD), is_cut=len(start) == READ_AHEAD)
        file.seek(0)
    return JsonReader(lines_of(file, encoding, READ_AHEAD))
