"""Tells drf-spectacular what each endpoint's signature says."""

import functools
import inspect
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from drf_spectacular.authentication import TokenScheme
from drf_spectacular.drainage import warn
from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ComponentRegistry, ResolvedComponent
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import Direction, OpenApiParameter, OpenApiResponse
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from labeler.api.endpoints import Endpoint
from labeler.api.errors import ERRORS, Error

COMPONENTS = "#/components/schemas/"
# Paths that are listed under another's heading.
TOPICS = {
    "projects": "me progress",
    "team": "members invitations",
    "images": "bulk-actions",
    "queues": "queue grid skips drafts",
    "models": "routes plans pipeline",
    "exports": "formats",
}


class EndpointSchema(AutoSchema):
    @property
    def endpoint(self) -> Endpoint:
        found: Endpoint = self.view.endpoints[self.method]  # type: ignore[attr-defined]
        return found

    def is_excluded(self) -> bool:
        if is_undeclared := not hasattr(self.view, "endpoints"):
            warn(f"{self.path} was not declared with `endpoint` and `route`.")
        return is_undeclared

    def get_operation_id(self) -> str:
        return self.endpoint.function.__name__

    def get_summary(self) -> str:
        return self._docstring()[0].removesuffix(".")

    def get_description(self) -> str:  # type: ignore[override]
        role = self.endpoint.role
        return f"{self._docstring()[2]}\n\n{f'Needs the **{role}** role.' if role else ''}".strip()

    def get_tags(self) -> list[str]:
        """The part of the path that says what it is about."""
        words = [word for word in self.path.split("/")[3:] if word and not word.startswith("{")]
        word = words[1] if words[0] == "projects" and len(words) > 1 else words[0]
        return [next((topic for topic, others in TOPICS.items() if word in others.split()), word)]

    def get_override_parameters(self) -> list[Any]:
        if "query" not in self.endpoint.inputs:
            return []
        schema = register(self.endpoint.inputs["query"], self.registry, "request")
        return [
            OpenApiParameter(
                name,
                _never_null(field),
                description=field.get("description", ""),
                required=name in schema.get("required", ()),
            )
            for name, field in schema["properties"].items()
        ]

    def get_request_serializer(self) -> Any:
        return self.endpoint.inputs.get("body") or self.endpoint.inputs.get("form")

    def get_response_serializers(self) -> Any:
        responses: dict[Any, OpenApiResponse] = {}
        for status, kind in self.endpoint.answers.items():
            phrase = HTTPStatus(status).phrase
            if issubclass(kind, BaseModel | None):
                responses[status] = OpenApiResponse(kind if issubclass(kind, BaseModel) else None, phrase)
            for media in self.endpoint.media:
                content = OpenApiTypes.ANY if media == "application/json" else OpenApiTypes.BINARY
                responses[status, media] = OpenApiResponse(content, phrase)
        return responses | {status: OpenApiResponse(Error, ERRORS[status][1]) for status in self._error_statuses()}

    def _error_statuses(self) -> list[int]:
        writes = [] if self.method == "GET" else [409]
        return [400, 401, 403, 404, *writes, *([413, 415] if self.get_request_serializer() else [])]

    def _docstring(self) -> tuple[str, str, str]:
        return (inspect.getdoc(self.endpoint.function) or "").partition("\n\n")


class ModelExtension(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    """Describes Pydantic models. The library's own takes requests for answers, and lets two share a name."""

    target_class = "pydantic.BaseModel"
    match_subclasses = True
    priority = 1

    def get_name(self, auto_schema: AutoSchema, direction: Direction) -> str:
        return _public_name(self.target.__name__)

    def get_identity(self, auto_schema: AutoSchema, direction: Direction) -> Any:
        name = self.get_name(auto_schema, direction)
        _require_same(name, _schemas(self.target, direction)[0], auto_schema.registry)
        return name

    def map_serializer(self, auto_schema: AutoSchema, direction: Direction) -> dict[str, Any]:
        return register(self.target, auto_schema.registry, direction)


class HashedTokenScheme(TokenScheme):  # type: ignore[no-untyped-call]
    target_class = "labeler.accounts.tokens.TokenAuthentication"
    priority = 1


class _Generator(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        return _public_name(super().normalize_name(name))

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def tuple_schema(self, schema: Any) -> dict[str, Any]:
        """Describes a tuple of like items as a plain array, since many tools stumble over `prefixItems`."""
        made = super().tuple_schema(schema)
        if (items := made.get("prefixItems")) and "items" not in made and all(one == items[0] for one in items):
            made["items"] = made.pop("prefixItems")[0]
        return made


def register(model: type[BaseModel], registry: ComponentRegistry, direction: Direction) -> dict[str, Any]:
    """Registers the models that it refers to, and returns its own schema."""
    schema, parts = _schemas(model, direction)
    for name, part in parts.items():
        _require_same(name, part, registry)
        registry.register_on_missing(ResolvedComponent(name, ResolvedComponent.SCHEMA, part, name))  # type: ignore[no-untyped-call]
    return schema


def _require_same(name: str, schema: dict[str, Any], registry: ComponentRegistry) -> None:
    with suppress(KeyError):
        if registry[name, ResolvedComponent.SCHEMA].schema != schema:
            warn(f"Two different models are named {name}.")


@functools.cache
def _schemas(model: type[BaseModel], direction: Direction) -> tuple[dict[str, Any], dict[str, Any]]:
    schema = model.model_json_schema(
        ref_template=f"{COMPONENTS}{{model}}",
        schema_generator=_Generator,
        mode="validation" if direction == "request" else "serialization",
    )
    parts = schema.pop("$defs", {})
    for part in (schema, *parts.values()):
        part.pop("title", None)
    # Enums are written out where they are used, since names such as `Action` mean little outside their modules.
    enums = {f"{COMPONENTS}{name}": parts.pop(name) for name in list(parts) if "enum" in parts[name]}
    return _inlined(schema, enums), _inlined(parts, enums)


def _inlined(value: Any, enums: dict[str, dict[str, Any]]) -> Any:
    if isinstance(value, list):
        return [_inlined(item, enums) for item in value]
    if not isinstance(value, dict):
        return value
    if enum := enums.get(value.get("$ref", "")):
        return {"type": enum["type"], "enum": enum["enum"]} | {k: v for k, v in value.items() if k != "$ref"}
    return {key: _inlined(item, enums) for key, item in value.items()}


def _public_name(name: str) -> str:
    return name.replace("Resource", "")


def _never_null(field: dict[str, Any]) -> dict[str, Any]:
    """A parameter's schema without null, since an optional parameter is left out of a query."""
    kinds = [kind for kind in field.get("anyOf", [field]) if kind.get("type") != "null"]
    schema = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
    return {key: value for key, value in schema.items() if key != "description"}
