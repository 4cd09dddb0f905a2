"""Turns bytes into text, for every file and request that Truemark reads."""

import io
import math
import re
from collections.abc import Iterator
from typing import IO

from charset_normalizer import from_bytes
from charset_normalizer.utils import any_specified_encoding

from judging.errors import Refused

__all__: list[str] = []

MARKED = ("utf_8", "utf_16", "utf_32")  # the last two only match with a byte-order mark
UNMARKED = ("utf_32_le", "utf_32_be", "utf_16_le", "utf_16_be")  # nearly any bytes decode as these, so they come last
WESTERN = "cp1252"


def encoding_of(data: bytes, legacy: str = "", *, is_cut: bool = False) -> str:
    """`legacy` is the one to expect of text that is not Unicode.

    Labels and numbers are too short for the library's scores to be trusted, so the likely ones count in our order.
    """
    while is_cut and not data[-4:].isascii():  # the start of a file may end inside a character
        data = data[:-4]
    likely = [*MARKED, legacy or any_specified_encoding(data) or WESTERN, WESTERN]
    matches = from_bytes(data, 1, 64, math.inf, [*likely, *UNMARKED], preemptive_behaviour=False)
    names = [name for match in matches if "\0" not in str(match)[:4] for name in match.could_be_from_charset]
    return min(names, key=lambda name: [*likely, name].index(name), default="utf_8")


def unicode_of(data: bytes, *, is_cut: bool = False) -> str:
    """For JSON and TOML, which are Unicode by definition. Other text is then refused at its first wrong byte."""
    if data.isascii() and b"\0" not in data:  # as nearly every request to the API is
        return "utf_8"
    return found if (found := encoding_of(data, is_cut=is_cut)).startswith("utf") else "utf_8"


def lines_of(file: IO[bytes], encoding: str, longest: int = -1) -> Iterator[str]:
    """With their ends, and without byte-order marks. A line over `longest` characters comes in pieces."""
    text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")
    name, number = encoding.upper().replace("_", "-"), 1
    try:
        while line := text.readline(longest):
            if not line.isascii() and re.search("[\udc80-\udcff]", line):
                raise UnicodeError
            yield line.lstrip("\ufeff")
            number += line[-1] in "\r\n"
    except UnicodeError:
        raise Refused(f"line {number} is not valid {name}; save the file with the UTF-8 encoding") from None
    finally:
        if not file.closed:
            text.detach()  # the file is its caller's to close
