"""Keeps people's text as text in a CSV file."""

import re
from typing import Any

__all__: list[str] = []

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
NOT_TEXT = re.compile(
    r"\s*[=+\-@＝＋－＠]|[\t\r']|[\s$€£(]*[.,]?\d[\d\s.,:/%)eE+-]*([ap]m)?$|(true|false)$"  # noqa: RUF001
    r"|(\d+[ /-])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*(?(3)|[ /-]?\d)[\d ,/-]*$",
    re.IGNORECASE,
)


def as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and NOT_TEXT.match(cell) else cell
