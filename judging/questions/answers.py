"""Answers, which are stored as text whatever their type."""

import json
import re
from decimal import Decimal
from typing import Any

MAX_ANSWER = 2000  # characters
NUMBER = re.compile(r"[+-]?(?:\d{1,100}\.?\d{0,100}|\.\d{1,100})(?:e[+-]?\d{1,3})?", re.ASCII)


def answer_text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)


def answer_value(text: str, answer_type: str) -> Any:
    """The answer as a row holds it."""
    number = _comparable(text)
    if answer_type not in ("integer", "number") or not isinstance(number, Decimal) or abs(number) > 1e300:
        return text
    return int(number) if number == int(number) else float(number)


def same_answer(one: Any, other: Any) -> bool:
    """Exact after trimming and lower-casing. 2, 2.0 and "2" agree."""
    return _comparable(one) == _comparable(other)


def _comparable(value: Any) -> str | Decimal:
    text = answer_text(value).lower()
    return Decimal(text) if NUMBER.fullmatch(text) else text
