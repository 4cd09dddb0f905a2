"""What goes to a model and what comes back, whatever the back end."""

import email.utils
import hashlib
import io
import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal
from urllib.parse import urlsplit

from PIL import Image

from judging.errors import Refused, RouteUnavailable
from judging.routes.config import Route
from judging.routes.dialects import Schema

CHARACTERS_A_TOKEN = 3
PIXELS_A_TOKEN = 600  # both on the dear side of what the services charge
# What the services say, in an error's code or its message, with status 400 or 429.
OUT_OF_CREDIT = re.compile(
    r"insufficient_quota|credit.balance|(spend|usage|hard).limit_(exceeded|reached)|API usage limits|spending cap", re.I
)
ABOUT_SCHEMA = re.compile(r"schema|grammar|response_format|output_config|structured output", re.I)
ABOUT_SIZE = re.compile(r"too (large|complex|many|deep)|exceed", re.I)
# httpx's errors from before a request is sent. The SDKs use several copies of that library, so these go by name.
UNSENT = {"ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError", "UnsupportedProtocol", "LocalProtocolError"}


class Outcome(StrEnum):
    OK = "ok"
    REFUSED = "refused"
    CUT_OFF = "cut off"
    INVALID = "invalid"
    EMPTY = "empty"
    RATE_LIMITED = "rate limited"
    TIMED_OUT = "timed out"
    DROPPED = "dropped"
    INTERRUPTED = "interrupted"
    SCHEMA_REFUSED = "schema refused"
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
        which |= route.model_dump(include={"reasoning_effort"}, exclude_none=True)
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


class SchemaRefused(CallFailed):
    """The service will not enforce this schema. Nothing was generated, so nothing is charged."""

    def __init__(self, detail: str) -> None:
        super().__init__(Outcome.SCHEMA_REFUSED, detail)
        self.is_about_size = bool(ABOUT_SIZE.search(detail))


class TryLater(Exception):
    """The service may answer if asked again. The waiting is left to the caller, so that only one layer retries."""

    def __init__(
        self, outcome: Outcome, detail: str, seconds: float | None = None, *, is_unreachable: bool = False
    ) -> None:
        super().__init__(f"{outcome}: {detail}")
        self.outcome, self.detail, self.seconds, self.is_unreachable = outcome, detail, seconds, is_unreachable


def http_failure(route: Route, status: int, detail: str, wait: float | None, *, is_final: bool = False) -> Exception:
    """The exception that says whether to stop the job, wait or fail the item. `is_final` marks a 429 for credit."""
    is_broke = OUT_OF_CREDIT.search(detail)
    detail = f"status {status}, {detail.replace(route.key(), '[key]') if route.key_env else detail:.400}"
    if status in (401, 402, 403, 404) or (status == 429 and is_final) or (status in (400, 429) and is_broke):
        return RouteUnavailable(f"The route {route.name} was turned away ({detail}). Check its key, model and credit.")
    if status == 429:
        return TryLater(Outcome.RATE_LIMITED, detail, wait)
    if status in (504, 524):  # a gateway gave up, and the model behind it may have gone on
        return TryLater(Outcome.TIMED_OUT, detail, wait)
    if status >= 500 or status == 408:
        return TryLater(Outcome.ERROR, detail, wait)
    if status == 405 or status < 400:
        return not_the_api(route)
    if (
        status == 400
        and "max_completion_tokens" in detail
        and re.search("unsupported|not supported|unrecognized", detail, re.I)
    ):
        return RouteUnavailable(f"The route {route.name} needs another `max_tokens_name` in routes.toml ({detail}).")
    if status in (400, 422) and ABOUT_SCHEMA.search(detail):
        return SchemaRefused(detail)
    return CallFailed(Outcome.ERROR, detail)


def no_answer(route: Route, *, timed_out: bool) -> TryLater:
    if timed_out:
        return TryLater(Outcome.TIMED_OUT, f"no reply in {route.timeout:g} s")
    return TryLater(Outcome.ERROR, "the server cannot be reached", is_unreachable=True)


def transport_failure(route: Route, error: BaseException) -> TryLater:
    """Tells a request that never left from one that the service may have read, and so may charge for."""
    kinds = {kind.__name__ for one in (error, error.__cause__) for kind in type(one).__mro__}
    if kinds & UNSENT or "TimeoutException" in kinds:
        return no_answer(route, timed_out=not kinds & UNSENT)
    return TryLater(Outcome.DROPPED, "the connection was closed before the reply came")


def not_the_api(route: Route) -> RouteUnavailable:
    """For a sign-in page, a proxy's notice or a web site, where the API was expected."""
    url = urlsplit(route.base_url or "")
    address = (
        f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}" if route.base_url else "The provider's address"
    )
    return RouteUnavailable(
        f"{address} answered, but not as the {route.kind} API does. "
        f"Check the `base_url` of the route {route.name}, and any proxy on the way."
    )


def wait_in(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if (text := headers.get(name, "")).replace(".", "", 1).isdecimal():
            return float(text) * unit
    date = email.utils.parsedate_tz(headers.get("retry-after", ""))
    return max(0, email.utils.mktime_tz(date) - time.time()) if date else None
