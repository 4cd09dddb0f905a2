"""JSON that is too large to hold in memory, in any of the encodings that `json_text` takes."""

import codecs
import contextlib
import json
from collections.abc import Iterator
from types import SimpleNamespace
from typing import IO, Any

import ijson

from judging.errors import Refused
from judging.json_text import MAX_DEPTH

OPENERS, CLOSERS = ("start_map", "start_array"), ("end_map", "end_array")


def scan(file: IO[bytes]) -> set[str]:
    """Checks all of the file, so that one that was cut short is not half imported. Returns its top-level keys."""
    keys, depth = set(), 0
    with _explained(file):
        for event, value in ijson.basic_parse(_as_utf8(file), use_float=True):
            if event == "number":
                continue
            if event in OPENERS:
                if (depth := depth + 1) > MAX_DEPTH:
                    raise Refused(f"values nest deeper than {MAX_DEPTH} levels")
            elif event in CLOSERS:
                depth -= 1
            elif depth == 1 and event == "map_key":
                keys.add(value)
    return keys


def entries(file: IO[bytes], key: str = "") -> Iterator[Any]:
    """The entries of the list under a top-level key, or of the file's own list."""
    with _explained(file):
        yield from ijson.items(_as_utf8(file), f"{key}.item".lstrip("."), use_float=True)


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
