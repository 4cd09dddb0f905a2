"""What the formats with a text file an image, and a line an object, have in common."""

import re

from labeler.exchange.imports.documents import Document

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def fields_of(line: str) -> list[str]:
    """Split at spaces or semicolons, where a comma may be a decimal one. With neither, at commas."""
    return re.split(r",?[\s;]+" if re.search(r"[\s;]", line) else ",", line.strip().rstrip(";,"))


def are_numbers(fields: list[str]) -> bool:
    return all(NUMBER.fullmatch(field) for field in fields)


def first_lines(document: Document, count: int = 3) -> list[str]:
    """For telling formats apart."""
    lines = map(str.strip, document.text_start[:20_000].splitlines() if document.suffix == ".txt" else ())
    return [line for line in lines if line and not line.startswith(("#", "```"))][:count]


def placed_lines(document: Document) -> list[tuple[str, str]]:
    document.require_small()
    numbered = enumerate(map(str.strip, document.lines()), start=1)
    return [(f"line {place}", line) for place, line in numbered if line and not line.startswith("#")]
