"""JSON as people and their editors save it."""

import json
import math
import re
from typing import Any

from judging.errors import Refused

MAX_DEPTH = 64
FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


def decode_text(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refused(f"line {line} is not valid UTF-8; save the file with the UTF-8 encoding") from None


def read_json(data: bytes) -> Any:
    text = decode_text(data)
    fenced = FENCE.fullmatch(text.strip())  # a model's reply, saved as it came
    return parse_json(fenced[1] if fenced else text)


def json_in_prose(text: str) -> Any:
    """The one object in a model's reply. It is parsed whole or not at all, so half a list never passes for all."""
    if not text.lstrip().startswith("{") and (fenced := FENCE.search(text)):
        text = fenced[1]
    start, end = text.find("{"), text.rfind("}")
    if start < 0:
        raise Refused("there is no JSON object in it")
    return parse_json(text[start : end + 1] or text)


def parse_json(text: str) -> Any:
    if not text.strip():
        raise Refused("the file is empty")
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise Refused(f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise Refused(f"values nest deeper than {MAX_DEPTH} levels") from None
    except ValueError as error:
        raise Refused(str(error)) from None
    check_storable(value)
    return value


def check_storable(value: Any, path: tuple[str | int, ...] = ()) -> None:
    """Refuse what Python's parser lets through but JSON or a database cannot hold."""
    if len(path) > MAX_DEPTH:
        raise Refused(f"values nest deeper than {MAX_DEPTH} levels")
    if isinstance(value, dict):
        for key, item in value.items():
            check_storable(key, path)
            check_storable(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            check_storable(item, (*path, index))
    elif isinstance(value, float) and not math.isfinite(value):
        raise Refused(f"{_place(path)}{value} is not a JSON number")
    elif isinstance(value, str) and ("\0" in value or not (value.isascii() or _is_unicode(value))):
        raise Refused(f"{_place(path)}the text {value!r:.60} holds a NUL or half of a surrogate pair")


def _is_unicode(text: str) -> bool:
    return text.encode(errors="ignore").decode() == text


def _place(path: tuple[str | int, ...]) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part:.40}" for part in path)
    return f"{place.lstrip('.')}: " if place else ""


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if (first := result.setdefault(key, value)) is not value and first != value:  # NaN differs from itself
            raise Refused(f"the key {key!r:.60} is in one object twice, with different values")
    return result
