"""Each service takes a different part of JSON Schema. Whatever is sent, replies are checked against the whole."""

from collections.abc import Callable
from typing import Any, Literal

Dialect = Literal["strict", "anthropic", "gemini", "grammar", "prompt"]
Schema = dict[str, Any]

BOUNDS = ("minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength")
DROPPED = {"anthropic": BOUNDS, "gemini": ("pattern", "const", "minLength", "maxLength")}
# These servers enforce a schema without showing it to the model, or ignore it.
IN_THE_PROMPT = ("grammar", "prompt")


def record(**properties: Schema) -> Schema:
    """A closed object with every field required, which is the one form that all services take."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def inlined(schema: Schema, definitions: Schema | None = None) -> Schema:
    """With no `$ref`, which llama.cpp follows unreliably, and no titles, which only cost tokens."""
    definitions = schema.get("$defs", definitions or {})
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]] | schema
    rest = {key: value for key, value in schema.items() if key not in ("$ref", "$defs", "title")}
    return map_inner(rest, lambda inner: inlined(inner, definitions))


def adapted(schema: Schema, dialect: Dialect) -> Schema:
    if dialect == "anthropic" and _is_text_or_null(schema):
        # It allows 16 unions and STRAP has 21, so optional text is asked for as text that may be empty.
        schema = {"type": "string", "description": f"{schema.get('description', '')} Empty if there is none.".strip()}
    dropped = {key: schema[key] for key in DROPPED.get(dialect, ()) if key in schema}
    if dialect == "gemini" and "maxItems" in schema and _holds_objects(schema):
        dropped["maxItems"] = schema["maxItems"]  # it would unroll the list, and refuse it for having too many states
    rest = {key: value for key, value in schema.items() if key not in dropped}
    if dropped:
        limits = ", ".join(f"{key} {value}" for key, value in dropped.items())
        rest["description"] = f"{rest.get('description', '')} ({limits})".strip()
    return map_inner(rest, lambda inner: adapted(inner, dialect))


def restored(value: Any, schema: Schema, dialect: Dialect) -> Any:
    """Undoes what `adapted` changed about a reply's form."""
    if dialect != "anthropic":
        return value
    if _is_text_or_null(schema):
        return None if value == "" else value
    schema = schema.get("anyOf", [schema])[0]
    if isinstance(value, dict):
        return {
            key: restored(inner, schema.get("properties", {}).get(key, {}), dialect) for key, inner in value.items()
        }
    return [restored(inner, schema.get("items", {}), dialect) for inner in value] if isinstance(value, list) else value


def map_inner(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    result = dict(schema)
    if "properties" in schema:
        result["properties"] = {name: change(inner) for name, inner in schema["properties"].items()}
    if "items" in schema:
        result["items"] = change(schema["items"])
    if "anyOf" in schema:
        result["anyOf"] = [change(inner) for inner in schema["anyOf"]]
    return result


def _holds_objects(schema: Schema) -> bool:
    item = schema.get("items", {})
    return any(one.get("type") == "object" for one in item.get("anyOf", [item]))


def _is_text_or_null(schema: Schema) -> bool:
    return schema.get("anyOf") == [{"type": "string"}, {"type": "null"}]
