"""JSON as people and their editors save it. One reader serves small files and those too large to hold."""

import io
import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from pydantic_core import from_json, to_json

from judging.errors import Refused
from judging.text import lines_of, unicode_of

MAX_DEPTH = 64
MAX_VALUE = 64 * 2**20  # characters in one value that is read whole
READ_AHEAD = 2**18
FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
OPENING = re.compile(r"\s*(```(json\w*)?\s*)?", re.IGNORECASE)  # a model's reply may be saved with its code fence
SPACE = re.compile(r"[ \t\r\n]*")
RUN, SINGLY = 2**13, 100  # characters that are parsed together, and entries that are read alone after that fails
BETWEEN_OBJECTS = re.compile(r"\}\s*,\s*\{")
NO_BRACKET = bytes(set(range(256)) - set(b"[]{}"))
TOO_DEEP = f"values nest deeper than {MAX_DEPTH} levels"
Path = tuple[str | int, ...]


def decode_text(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    return "".join(lines_of(io.BytesIO(data), unicode_of(data)))


def read_json(data: bytes) -> Any:
    return parse_json(decode_text(data))


def json_in_prose(text: str) -> Any:
    """The one object in a model's reply. It is parsed whole or not at all, so half a list never passes for all."""
    if not text.lstrip().startswith("{") and (fenced := FENCE.search(text)):
        text = fenced[1]
    start, end = text.find("{"), text.rfind("}")
    if start < 0:
        raise Refused("there is no JSON object in it")
    return parse_json(text[start : end + 1] or text)


def parse_json(text: str) -> Any:
    return JsonReader([text]).whole()


class JsonReader:
    """Walks text that comes in pieces, and holds only the value that it is reading."""

    def __init__(self, pieces: Iterable[str], *, line: int = 1, is_stored: bool = True) -> None:
        self._pieces, self._is_stored = iter(pieces), is_stored
        self._text, self._at, self._line, self._column = "", 0, line, 0
        if not self.peek():
            raise Refused("the file is empty")
        self._at = opening.end() if (opening := OPENING.match(self._text)) else 0
        self._is_fenced = bool(opening and opening[1])

    def whole(self) -> Any:
        value = self.value()
        self.end()
        return value

    def value(self, path: Path = ()) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if end + 2 < len(self._text) or not self._read_more():  # or a number could go on
                    break
            except json.JSONDecodeError as error:
                if len(self._text) - self._at > MAX_VALUE:
                    raise self._invalid(f"{error.msg}, or a value is over {MAX_VALUE >> 20} MiB", error.pos) from None
                if not self._read_more():
                    raise self._invalid(error.msg, error.pos) from None
            except RecursionError:
                raise Refused(TOO_DEEP) from None
            except ValueError as error:
                raise Refused(str(error)) from None
        self._at = end
        if self._is_stored:
            check_storable(value, path)
        return value

    def entries(self, path: Path = ()) -> Iterator[Any]:
        """Those of the list that comes next."""
        place, singly = 0, 0
        for _ in self._places("[", "]"):
            run = None if singly else self._run_of_objects()
            singly = 0 if run else (singly or SINGLY) - 1
            yield from run or [self.value((*path, place))]
            place += len(run) if run else 1

    def _run_of_objects(self) -> list[Any] | None:
        """Many of a list's objects in one call, which is several times faster. None if they need a closer look."""
        if len(self._text) - self._at < 2 * RUN:
            self._read_more()
        end = BETWEEN_OBJECTS.search(self._text, self._at + RUN, self._at + 2 * RUN)
        if not end or "\\u" in (text := self._text[self._at : end.start() + 1]):
            return None
        try:
            values: list[Any] = from_json(f"[{text}]", allow_inf_nan=False)
        except (ValueError, TypeError):  # it is cut inside one of them, or is no JSON
            return None
        again = to_json(values)
        brackets = again.translate(None, NO_BRACKET)
        for _ in range(MAX_DEPTH // 8):
            brackets = brackets.replace(b"[]", b"").replace(b"{}", b"")
        if brackets or again.count(b":") != text.count(":") or b"Infinity" in again:  # deep, or a key came twice
            return None
        self._at = end.start() + 1
        return values

    def keys(self) -> Iterator[str]:
        """Those of the object that comes next. Read or skip each one's value before asking for the next."""
        seen = set()
        for _ in self._places("{", "}"):
            if self.peek() != '"':
                raise self._invalid("Expecting property name enclosed in double quotes", self._at)
            if (key := self.value()) in seen:
                raise Refused(f"the key {key!r:.60} is in one object twice")
            seen.add(key)
            self._take(":")
            yield key

    def skip(self, path: Path = ()) -> None:
        """Check the value that comes next, a part at a time."""
        if self.peek() == "[":
            for _ in self.entries(path):
                pass
        elif self.peek() == "{" and len(path) < 2:
            for key in self.keys():
                self.skip((*path, key))
        else:
            self.value(path)

    def end(self) -> None:
        for character in "```" * self._is_fenced:
            self._take(character)
        if self.peek():
            raise self._invalid("Extra data", self._at)

    def peek(self) -> str:
        """The next character that is not a space. It is empty at the end."""
        while True:
            self._at = space.end() if (space := SPACE.match(self._text, self._at)) else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _places(self, opener: str, closer: str) -> Iterator[int]:
        self._take(opener)
        place = 0
        while self.peek() != closer:
            if place:
                self._take(",")
            yield place
            place += 1
        self._take(closer)

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise self._invalid(f"Expecting {character!r}", self._at)
        self._at += 1

    def _read_more(self) -> bool:
        more, wanted = [], max(READ_AHEAD, len(self._text) - self._at)
        while wanted > 0 and (piece := next(self._pieces, None)) is not None:
            more.append(piece)
            wanted -= len(piece)
        if more:
            self._line, self._column = self._position(self._at)
            self._text, self._at = self._text[self._at :] + "".join(more), 0
        return bool(more)

    def _position(self, at: int) -> tuple[int, int]:
        last = self._text.rfind("\n", 0, at)
        return self._line + self._text.count("\n", 0, at), at - last - 1 + self._column * (last < 0)

    def _invalid(self, cause: str, at: int) -> Refused:
        line, column = self._position(at)
        return Refused(f"not valid JSON at line {line}, column {column + 1}: {cause}")


def check_storable(value: Any, path: Path = ()) -> None:
    """Refuse what Python's parser lets through but JSON or a database cannot hold."""
    if len(path) > MAX_DEPTH:
        raise Refused(TOO_DEEP)
    if isinstance(value, dict):
        for key, item in value.items():
            if not (type(key) is str and key.isprintable()):
                check_storable(key, path)
            if type(item) is not int:
                check_storable(item, (*path, key))
    elif isinstance(value, list):
        with suppress(TypeError, OverflowError):  # most lists are coordinates, which one sum checks
            if math.isfinite(sum(value)):
                return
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
    result = dict(pairs)
    for key, value in pairs if len(result) < len(pairs) else ():
        if result[key] is not value and result[key] != value:  # NaN differs from itself
            raise Refused(f"the key {key!r:.60} is in one object twice, with different values")
    return result


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)
