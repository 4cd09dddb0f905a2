"""What goes to a model and what comes back, whatever the back end."""

import email.utils
import hashlib
import io
import json
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from PIL import Image

from judging.errors import Refused, RouteUnavailable
from judging.routes.config import Route
from judging.routes.dialects import Schema

CHARACTERS_A_TOKEN = 3
PIXELS_A_TOKEN = 600  # both on the dear side of what the services charge


class Outcome(StrEnum):
    OK = "ok"
    REFUSED = "refused"
    CUT_OFF = "cut off"
    INVALID = "invalid"
    EMPTY = "empty"
    RATE_LIMITED = "rate limited"
    TIMED_OUT = "timed out"
    ERROR = "error"


@dataclass(frozen=True)
class Request:
    prompt: str
    pictures: tuple[bytes, ...] = ()  # JPEG; for an edit, the picture and its mask as PNG
    schema: Schema | None = None
    task: Literal["json", "yes-no", "edit"] = "json"
    take: int = 1  # tells apart requests that are meant to get different replies

    def digest(self, route: Route) -> str:
        which = route.model_dump(include={"kind", "model", "base_url", "dialect", "max_tokens", "precision"})
        pictures = [hashlib.sha256(picture).hexdigest() for picture in self.pictures]
        content = [which, self.prompt, pictures, self.schema, self.task, self.take]
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

    def input_tokens(self) -> int:
        """An estimate, for budgets."""
        pixels = sum(math.prod(Image.open(io.BytesIO(picture)).size) for picture in self.pictures)
        return pixels // PIXELS_A_TOKEN + len(self.prompt + json.dumps(self.schema)) // CHARACTERS_A_TOKEN


@dataclass(frozen=True)
class Reply:
    text: str
    outcome: Outcome = Outcome.OK
    input_tokens: int = 0
    output_tokens: int = 0
    picture: bytes | None = None


class CallFailed(Refused):
    """The model gave no usable reply for this input."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(f"{outcome}: {detail}" if detail else outcome)
        self.outcome = outcome


class TryLater(Exception):
    """The service may answer if asked again. The waiting is left to the caller, so that only one layer retries."""

    def __init__(
        self, outcome: Outcome, detail: str, seconds: float | None = None, *, is_unreachable: bool = False
    ) -> None:
        super().__init__(f"{outcome}: {detail}")
        self.outcome, self.detail, self.seconds, self.is_unreachable = outcome, detail, seconds, is_unreachable


def http_failure(route: Route, status: int, detail: str, wait: float | None, *, is_final: bool = False) -> Exception:
    """`is_final` marks a 429 that means "out of credit"."""
    detail = f"status {status}, {detail.replace(route.key(), '[key]') if route.key_env else detail:.400}"
    if status in (401, 402, 403, 404) or (status == 429 and is_final):
        return RouteUnavailable(f"The route {route.name} was turned away ({detail}). Check its key, model and credit.")
    if status == 429:
        return TryLater(Outcome.RATE_LIMITED, detail, wait)
    if status >= 500 or status == 408:
        return TryLater(Outcome.ERROR, detail, wait)
    return CallFailed(Outcome.ERROR, detail)


def no_answer(route: Route, *, timed_out: bool) -> TryLater:
    if timed_out:
        return TryLater(Outcome.TIMED_OUT, f"no reply in {route.timeout:g} s")
    return TryLater(Outcome.ERROR, "the server cannot be reached", is_unreachable=True)


def wait_in(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if (text := headers.get(name, "")).replace(".", "", 1).isdecimal():
            return float(text) * unit
    date = email.utils.parsedate_tz(headers.get("retry-after", ""))
    return max(0, email.utils.mktime_tz(date) - time.time()) if date else None
