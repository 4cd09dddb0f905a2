"""What programs can be written against. `python -m tests.release.interface` adds what is new to the record."""

import argparse
import ast
import os
import re
from collections import defaultdict
from pathlib import Path

import django
from django.core.management import get_commands, load_command_class
from django.urls import URLResolver, get_resolver

ROOT = Path(__file__).parents[2]
RECORD = Path(__file__).with_name("interface.txt")


def offered():
    """Each thing's parts, such as a command's flags, by the thing's name."""
    found = defaultdict(set)
    for source in (_commands, _settings, _routes, _api, _library):
        for name, parts in source():
            found[name].update(parts)
    return dict(found)


def recorded():
    lines = (line.partition(" | ") for line in RECORD.read_text().splitlines())
    return {name: set(parts.split()) for name, _, parts in lines}


def lacking(wanted, present):
    gone = sorted(wanted.keys() - present.keys())
    return gone + [f"{name} | {part}" for name in present for part in sorted(wanted.get(name, set()) - present[name])]


def _commands():
    for name, app in get_commands().items():
        if app.startswith("labeler."):
            command = load_command_class(app, name)
            yield from _parser(command.create_parser("truemark", name), f"truemark {name}", command)


def _parser(parser, name, command):
    yield name, []
    for action in parser._actions:
        if action.nargs == argparse.PARSER:
            for word, inner in action.choices.items():
                yield from _parser(inner, f"{name} {word}", command)
        elif not {"--help", *command.suppressed_base_arguments} & set(action.option_strings):
            for word in action.option_strings or [action.dest.upper()]:
                yield name, [word, *(f"{word}={choice}" for choice in action.choices or [])]


def _settings():
    for path in (ROOT / "labeler").rglob("settings.py"):
        yield "environment", re.findall(r'"(TRUEMARK_\w+|DATABASE_URL)"', path.read_text())


def _routes(resolver=None, prefix="/"):
    for entry in (resolver or get_resolver()).url_patterns:
        path = prefix + re.sub(r"<[^>]+>", "{}", str(entry.pattern))
        if isinstance(entry, URLResolver):
            yield from _routes(entry, path)
        elif not path.startswith("/api/"):
            yield f"page {path}", []


def _api():
    from drf_spectacular.generators import SchemaGenerator

    schema = SchemaGenerator().get_schema(public=True)
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            parts = {operation["operationId"], *_fields(operation.get("requestBody", {}), "body")}
            for parameter in operation.get("parameters", []):
                if parameter["in"] == "query":
                    parts |= {(name := f"?{parameter['name']}"), *_fields(parameter["schema"], name)}
            for status, response in operation["responses"].items():
                if status.startswith("2"):
                    parts |= {status, *_fields(response, status)}
            yield f"{method.upper()} {path}", parts
    for name, shape in schema["components"]["schemas"].items():
        yield f"schema {name}", (part.removeprefix(".") for part in _fields(shape, ""))


def _fields(shape, path):
    """Every field under a JSON Schema, with the values that it names and the schemas that it refers to."""
    if "$ref" in shape:
        yield f"{path}:{shape['$ref'].rpartition('/')[2]}"
    for value in shape.get("enum", [shape["const"]] if "const" in shape else []):
        yield f"{path}={value}".replace(" ", "_")
    for name, inner in shape.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from _fields(inner, f"{path}.{name}")
    inners = [shape.get("items"), shape.get("additionalProperties")]
    inners += [inner for key in ("anyOf", "oneOf", "allOf") for inner in shape.get(key, [])]
    for inner in inners + [media.get("schema") for media in shape.get("content", {}).values()]:
        if isinstance(inner, dict):
            yield from _fields(inner, path)


def _library():
    """Read, not imported, since some modules need PyTorch."""
    record = recorded()
    for path in (path for package in ("judging", "truemark") for path in (ROOT / package).rglob("*.py")):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        yield from public_names(path.read_text(), module, record)


def public_names(source, module, record):
    """What the module's `__all__` lists, and whatever it still has of what is recorded."""
    body = ast.parse(source).body
    lists = (node.value for node in body if isinstance(node, ast.Assign) and ast.unparse(node.targets) == "__all__")
    chosen = next(map(ast.literal_eval, lists), [])
    if chosen:
        yield module, chosen
    yield from _definitions([node for node in body if getattr(node, "name", None) in chosen], module)
    for owner, parts in _definitions(body, module):
        if owner in record:
            yield owner, record[owner].intersection(parts)


def _definitions(body, owner):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
            yield owner, [node.name]
            if isinstance(node, ast.ClassDef):
                yield from _definitions(node.body, f"{owner}.{node.name}")
            else:
                arguments = (*node.args.args, *node.args.kwonlyargs)
                yield owner, [f"{node.name}({one.arg})" for one in arguments if one.arg not in ("self", "cls")]
        elif isinstance(node, ast.AnnAssign) and not node.target.id.startswith("_"):
            yield owner, [node.target.id]


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    record = recorded()
    for name, parts in offered().items():
        record.setdefault(name, set()).update(parts)
    lines = (f"{name} | {' '.join(sorted(parts))}" if parts else name for name, parts in sorted(record.items()))
    RECORD.write_text("".join(f"{line}\n" for line in lines))
