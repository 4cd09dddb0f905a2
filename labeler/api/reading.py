"""Turns a request's body, form or query into a checked model."""

from collections.abc import Iterable, Mapping
from typing import IO, Any, TypeVar, get_origin

from django.utils.datastructures import MultiValueDict
from pydantic import BaseModel, ValidationError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from judging.errors import Refused, explain
from judging.json_text import check_storable, decode_text, parse_json

Model = TypeVar("Model", bound=BaseModel)


class JsonParser(BaseParser):
    """Reads a body as an import reads a file: lenient with encodings, and strict with values."""

    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        assert parser_context is not None
        text = decode_text(parser_context["request"]._request.body)  # unlike the stream, it has a size limit
        return parse_json(text) if text.strip() else {}


class AnyAcceptHeader(DefaultContentNegotiation):
    """Ignores `Accept`, since the API serves image files too, to clients that may accept nothing else."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


def read_body(request: Request, model: type[Model]) -> Model:
    if not isinstance(data := _data(request), dict):
        raise Refused("The body must be a JSON object.")
    return _checked(model, dict(data))


def read_query(request: Request, model: type[Model]) -> Model:
    return _read_pairs(request.query_params, model)


def read_form(request: Request, model: type[Model]) -> Model:
    return _read_pairs(_data(request) or MultiValueDict(), model)


def _data(request: Request) -> Any:
    # Under WSGI such a body reads as empty, and an empty submission is a valid one.
    if "Transfer-Encoding" in request.headers and not request.headers.get("Content-Length"):
        raise Refused("The body came in chunks, which this server cannot read. Send it with a Content-Length.")
    return request.data


def _read_pairs(pairs: Any, model: type[Model]) -> Model:
    values = {}
    for name, given in pairs.lists():
        field = model.model_fields.get(name)
        is_list = field is not None and get_origin(field.annotation) is list
        if len(given) > 1 and not is_list:
            raise Refused(f"{name!r:.60} is given {len(given)} times, and takes one value.")
        values[name] = given if is_list else given[0]
    check_storable(values)
    return _checked(model, values)


def _checked(model: type[Model], values: dict[str, Any]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise Refused(explain(error)) from None
