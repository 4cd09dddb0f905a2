"""JSON that is too large to hold in memory, in any of the encodings that `json_text` takes."""

import codecs
import contextlib
import json
from collections.abc import Collection, Iterator
from types import SimpleNamespace
from typing import IO, Any

import ijson

from judging.errors import Refused
from judging.json_text import MAX_DEPTH

OPENERS, CLOSERS = {"start_map", "start_array"}, {"end_map", "end_array"}
TOO_DEEP = f"values nest deeper than {MAX_DEPTH} levels"
Events = Iterator[tuple[str, Any]]


def check(file: IO[bytes]) -> None:
    with _explained(file):
        events = ijson.basic_parse(_as_utf8(file), use_float=True)
        for event, _ in events:
            _skip(events, event)


def entries(file: IO[bytes]) -> Iterator[Any]:
    """Those of a file that is one list."""
    with _explained(file):
        yield from ijson.items(_as_utf8(file), "item", use_float=True)


def lists(file: IO[bytes], keys: Collection[str]) -> Iterator[tuple[str, Iterator[Any]]]:
    """Those of the keys that the file's object has, in its order. Read each one's entries before asking for the next.

    All of the file is checked, in one pass. ijson's own `items` would take a pass for each key.
    """

    def listed(events: Events) -> Iterator[Any]:
        with _explained(file):
            yield from _entries(events, depth=2)

    with _explained(file):
        events = ijson.basic_parse(_as_utf8(file), use_float=True)
        for event, key in events:
            if event == "map_key":
                event, _ = next(events)
                if key not in keys:
                    _skip(events, event)
                elif event not in ("start_array", "null"):
                    raise Refused(f"`{key}` is not a list")
                else:
                    yield key, listed(events) if event == "start_array" else iter(())


def _entries(events: Events, depth: int) -> Iterator[Any]:
    for event, value in events:
        if event == "end_array":
            return
        yield _build(events, event, depth + 1) if event in OPENERS else value


def _build(events: Events, opener: str, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise Refused(TOO_DEEP)
    if opener == "start_array":
        return list(_entries(events, depth))
    fields = {}
    for event, key in events:
        if event == "end_map":
            break
        event, value = next(events)
        fields[key] = _build(events, event, depth + 1) if event in OPENERS else value
    return fields


def _skip(events: Events, first: str) -> None:
    depth = int(first in OPENERS)
    for event, _ in events if depth else ():
        if event in OPENERS and (depth := depth + 1) > MAX_DEPTH:
            raise Refused(TOO_DEEP)
        if event in CLOSERS and not (depth := depth - 1):
            return


def partial_value(start: str) -> Any:
    """As much of a JSON value as its start shows. It is for telling formats apart, and refuses nothing."""
    builder = ijson.ObjectBuilder()
    with contextlib.suppress(ijson.JSONError, UnicodeError):
        for event, value in ijson.basic_parse(start.encode(errors="replace"), use_float=True, buf_size=256):
            builder.event(event, value)
    return getattr(builder, "value", None)


def _as_utf8(file: IO[bytes]) -> Any:
    encoding = json.detect_encoding(file.read(4))
    file.seek(len(codecs.BOM_UTF8) if encoding == "utf-8-sig" else 0)
    if encoding.startswith("utf-8"):
        return file
    return SimpleNamespace(read=codecs.EncodedFile(file, "utf-8", encoding).read)  # its `readinto` does not recode


@contextlib.contextmanager
def _explained(file: IO[bytes]) -> Iterator[None]:
    try:
        yield
    except (ijson.JSONError, UnicodeError) as error:
        detail = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        words = " ".join(detail.split("(right here)")[0].split())
        raise Refused(f"not valid JSON, shortly before byte {file.tell():,}: {words:.200}") from None
