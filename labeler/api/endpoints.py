"""Declaring endpoints. A function's signature is what is checked and what the schema says, so the two cannot differ.

Arguments named `query`, `body` and `form` (multipart) are read into their models, once the caller's role is checked.
Returning a `Resource` answers with JSON, `None` with status 204, and a Django response with a file.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import UnionType
from typing import Any, get_args, get_type_hints

from django.http import HttpResponse, HttpResponseBase
from django.urls import URLPattern, path
from pydantic import BaseModel
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from labeler.api.reading import AnyAcceptHeader, JsonParser, read_body, read_form, read_query
from labeler.api.token_limits import require_token_allows
from labeler.projects.access import View, project_view
from labeler.projects.models import Role

READERS = {"query": read_query, "body": read_body, "form": read_form}
Guard = Callable[[Role], Callable[[View], View]]


@dataclass(frozen=True)
class Endpoint:
    function: Callable[..., Any]
    method: str
    role: Role | None
    guard: Guard
    status: int
    statuses: Mapping[type, int]
    media: Sequence[str]

    @functools.cached_property
    def inputs(self) -> dict[str, type[BaseModel]]:
        return {name: model for name, model in get_type_hints(self.function).items() if name in READERS}

    @functools.cached_property
    def answers(self) -> dict[int, type]:
        returned = get_type_hints(self.function)["return"]
        kinds = get_args(returned) if isinstance(returned, UnionType) else [returned]
        return {self._status_of(kind): kind for kind in kinds}

    def serve(self, request: Request, **arguments: Any) -> HttpResponseBase:
        return (self.guard(self.role)(self._answer) if self.role else self._answer)(request, **arguments)

    def _answer(self, request: Request, *checked: Any, **arguments: Any) -> HttpResponseBase:
        require_token_allows(request, checked[0] if checked else None)  # a guard passes the member first
        inputs = {name: READERS[name](request, model) for name, model in self.inputs.items()}
        answer = self.function(request, *checked, **arguments, **inputs)
        if isinstance(answer, HttpResponseBase):
            return answer
        status = self._status_of(type(answer))
        return HttpResponse(answer.model_dump_json(), "application/json", status) if answer else Response(status=status)

    def _status_of(self, kind: type) -> int:
        return 204 if kind is type(None) else self.statuses.get(kind, self.status)


def endpoint(
    method: str,
    role: Role | None = None,
    *,
    guard: Guard = project_view,
    status: int = 200,
    statuses: Mapping[type, int] | None = None,
    media: Sequence[str] = (),
) -> Callable[[Callable[..., Any]], Endpoint]:
    """Declares a function to be an endpoint, for members with `role`, or else for anyone signed in.

    `statuses` is for answers whose status is not `status`.
    """
    return lambda function: Endpoint(function, method, role, guard, status, statuses or {}, media)


def route(pattern: str, *endpoints: Endpoint, name: str) -> URLPattern:
    """One path, with an endpoint for each of its methods."""
    members = {
        "endpoints": {e.method: e for e in endpoints},
        "parser_classes": [MultiPartParser if any("form" in e.inputs for e in endpoints) else JsonParser],
        "http_method_names": ["get", "head", "post", "put", "patch", "delete"],
        "content_negotiation_class": AnyAcceptHeader,
        **{e.method.lower(): staticmethod(e.serve) for e in endpoints},
    }
    view: type[APIView] = type(name, (APIView,), members)
    return path(pattern, view.as_view(), name=name)
