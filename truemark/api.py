"""Requests to the server: errors, retries, pages and downloads."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx2

from truemark.errors import BY_STATUS, ApiError, Unreachable

T = TypeVar("T")
WAITS = (0.5, 1, 2, 4, 8)  # seconds before each further try
PASSING = (429, 500, 502, 503, 504)
UNSENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


class Api:
    """Any endpoint. A path with no slash at its start is under `prefix`."""

    def __init__(self, http: httpx2.Client, prefix: str) -> None:
        self._http, self._prefix = http, prefix

    def get(self, path: str, /, **query: Any) -> Any:
        return self.request("GET", path, params=_given(query))

    def post(self, path: str, /, **body: Any) -> Any:
        return self.request("POST", path, json=body)

    def put(self, path: str, /, **body: Any) -> Any:
        return self.request("PUT", path, json=body)

    def patch(self, path: str, /, **body: Any) -> Any:
        return self.request("PATCH", path, json=body)

    def delete(self, path: str, /) -> None:
        self.request("DELETE", path)

    def each(self, path: str, /, **query: Any) -> Iterator[Any]:
        """Every result of a list, fetched a page at a time."""
        page = self.get(path, **query)
        yield from page["results"]
        while page["next"]:
            page = self.get(page["next"])
            yield from page["results"]

    def download(self, path: str, to: str | os.PathLike[str], /, **query: Any) -> Path:
        """Saves an answer to a file, which appears whole or not at all."""
        target = Path(to)
        partial = target.with_name(f"{target.name}.{os.getpid()}.partial")

        def save(response: httpx2.Response) -> Path:
            with partial.open("wb") as file:
                file.writelines(response.iter_bytes())
            return partial.replace(target)

        try:
            return self._send("GET", path, save, True, params=_given(query))
        finally:
            partial.unlink(missing_ok=True)

    def request(self, method: str, path: str, *, is_safe: bool = False, **options: Any) -> Any:
        """The answer's JSON, or None. GET and PUT are tried again after a failure, and so is whatever `is_safe`."""
        return self._send(method, path, _json, is_safe or method in ("GET", "PUT"), **options)

    def _send(self, method: str, path: str, read: Callable[[httpx2.Response], T], is_safe: bool, **options: Any) -> T:
        url, waits = path if path.startswith("/") else self._prefix + path, list(WAITS)
        while True:
            try:
                with closing(
                    self._http.send(self._http.build_request(method, url, **options), stream=True)
                ) as response:
                    if response.is_success:
                        return read(response)
                    if not (waits and is_safe and response.status_code in PASSING):
                        raise _error(response)
            except httpx2.TransportError as error:
                if not (waits and (is_safe or isinstance(error, UNSENT))):
                    raise Unreachable(f"{self._http.base_url} did not answer {method} {url}: {error}") from error
            time.sleep(waits.pop(0))


def _given(query: dict[str, Any]) -> dict[str, Any] | None:
    """The parameters that have a value, or None, since an empty query would replace the path's own."""
    return {name: value for name, value in query.items() if value is not None} or None


def _json(response: httpx2.Response) -> Any:
    try:
        return response.json() if response.read() else None
    except ValueError:
        raise ApiError(f"{response.url} did not answer with JSON.", response.status_code) from None


def _error(response: httpx2.Response) -> ApiError:
    status, kind = response.status_code, BY_STATUS.get(response.status_code, ApiError)
    response.read()
    with suppress(ValueError, KeyError, TypeError):  # a proxy's error has another shape
        error = response.json()["error"]
        return kind(error["message"], status, error["code"])
    moved = f" It points to {response.headers['Location']}." if response.has_redirect_location else ""
    return kind(f"{response.url} answered with status {status}.{moved}", status)
