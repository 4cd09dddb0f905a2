"""What every API view shares: one error shape, and one way to read a request's body."""

from collections.abc import Iterable
from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.http import Http404
from pydantic import BaseModel, ValidationError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from judging.errors import Refused, explain
from judging.json_text import check_storable
from labeler.errors import Conflict

Body = TypeVar("Body", bound=BaseModel)


def read_body(request: Request, model: type[Body]) -> Body:
    try:
        check_storable(request.data)
        return model.model_validate(request.data or {})
    except RecursionError:
        raise Refused("The JSON nests too deeply.") from None
    except ValidationError as error:
        raise Refused(explain(error)) from None


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refused):
        code, status = ("conflict", 409) if isinstance(error, Conflict) else ("refused", 400)
        return Response({"error": {"code": code, "message": str(error)}}, status)
    if isinstance(error, Http404):
        error = Http404()  # the same words whether a thing is absent or hidden
    response = exception_handler(error, context)
    if response is not None:
        detail = response.data["detail"]
        message = str(error) if isinstance(error, PermissionDenied) else str(detail)
        response.data = {"error": {"code": detail.code, "message": message}}
    return response


class AnyAcceptHeader(DefaultContentNegotiation):
    """Image files are served through the API too, and their clients may accept nothing but images."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
