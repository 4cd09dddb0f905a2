"""The routes that are built in, and those in the operator's file."""

import os
import tomllib
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from judging.errors import Refused, RouteUnavailable, explain
from judging.json_text import decode_text
from judging.routes.coordinates import Convention
from judging.routes.dialects import Dialect


class Kind(NamedTuple):
    """A back end. A new one is one module and one line in `KINDS`."""

    module: str
    does: set[str]
    is_local: bool = True
    defaults: dict[str, Any] = {}


TALKS = {"annotate", "judge", "talk"}
KINDS = {
    "openai": Kind("openai_api", TALKS, False, {"key_env": "OPENAI_API_KEY"}),
    "anthropic": Kind(
        "anthropic_api", TALKS, False, {"key_env": "ANTHROPIC_API_KEY", "dialect": "anthropic", "coordinates": "pixels"}
    ),
    "gemini": Kind(
        "gemini_api", TALKS, False, {"key_env": "GEMINI_API_KEY", "dialect": "gemini", "coordinates": "yx-1000"}
    ),
    "openai-edit": Kind("openai_api", {"edit"}, False, {"key_env": "OPENAI_API_KEY", "timeout": 300}),
    "local-vlm": Kind("local_vlm", TALKS, True, {"dialect": "grammar", "timeout": 600}),
    "detector": Kind("detector", {"annotate", "judge"}),
    "open-detector": Kind("open_detector", {"annotate"}, True, {"min_score": 0.15}),
    "segmenter": Kind("segmenter", {"segment"}),
    "inpainter": Kind("inpainter", {"edit"}),
    "rules": Kind("", {"judge"}),
    "python": Kind("", {"judge"}),
}
BUILT_IN: dict[str, dict[str, Any]] = {
    "detr": {"kind": "detector", "model": "facebook/detr-resnet-50"},
    "owl": {"kind": "open-detector", "model": "google/owlvit-base-patch32"},
    "sam": {"kind": "segmenter", "model": "facebook/sam2.1-hiera-tiny"},
    "smolvlm": {
        "kind": "local-vlm",
        "model": "HuggingFaceTB/SmolVLM-256M-Instruct",
        "image_size": 512,
        "max_tokens": 1024,
    },
    "inpaint": {"kind": "inpainter", "model": "biharmonic"},
    "rules": {"kind": "rules", "model": "STRAP's written rules"},
}
DEFAULTS = {"annotate": "detr", "segment": "sam", "judge": "smolvlm", "edit": "inpaint"}
JUDGES_GROUP = "truemark.judges"


class Route(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(pattern=r"^[\w.-]+$")
    kind: str
    model: str  # the service's name for it, a Hugging Face name, or a folder
    base_url: str | None = None
    key_env: str | None = Field(None, pattern=r"^[A-Z_][A-Z0-9_]*$")  # the variable's name, never the key
    projects: tuple[str, ...] | None = None  # the only ones that may use it
    dialect: Dialect = "strict"
    coordinates: Convention = "fractions"
    image_size: int = Field(1024, ge=32)  # the longest side that is sent
    image_multiple: int = Field(1, ge=1)
    max_tokens: int = Field(8192, ge=1)
    tries: int = Field(3, ge=1, le=10)
    concurrency: int = Field(4, ge=1)
    timeout: float = Field(120, gt=0)
    price_input: float = Field(0, ge=0)  # for a million tokens
    price_output: float = Field(0, ge=0)
    price_call: float = Field(0, ge=0)
    min_score: float = Field(0.7, ge=0, le=1)
    short_side: int | None = Field(None, ge=32)  # for a detector; None is the model's own choice
    precision: Literal["auto", "full"] = "auto"

    @property
    def is_local(self) -> bool:
        return KINDS[self.kind].is_local

    def does(self, work: str) -> bool:
        return work in KINDS[self.kind].does

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return self.price_call + (input_tokens * self.price_input + output_tokens * self.price_output) / 1e6

    def key(self) -> str:
        if self.key_env is None:
            return "none"  # local servers ask for none, but the SDKs insist on one
        if key := os.environ.get(self.key_env):
            return key
        raise RouteUnavailable(f"The route {self.name} needs a key. Set {self.key_env} for the worker, and restart it.")


def load_routes(path: Path | None = None) -> dict[str, Route]:
    """A table in the file adds a route, or changes some settings of a built-in one."""
    tables = BUILT_IN | {
        point.name: {"kind": "python", "model": point.value} for point in entry_points(group=JUDGES_GROUP)
    }
    for name, table in _read(path).items():
        tables[name] = table if "kind" in table else tables.get(name, {}) | table
    routes = {}
    for name, table in tables.items():
        if (kind := KINDS.get(str(table.get("kind")))) is None:
            raise Refused(f"{path}: the route {name} needs a `kind`, one of: {', '.join(KINDS)}")
        # A provider's key goes to another server only if the file says so.
        defaults = kind.defaults | ({"key_env": None} if "base_url" in table else {})
        try:
            routes[name] = Route.model_validate(defaults | table | {"name": name})
        except ValidationError as error:
            raise Refused(f"{path}: the route {name}: {explain(error, show_values=False)}") from None
    return routes


def _read(path: Path | None) -> dict[str, dict[str, Any]]:
    if path is None or not path.exists():
        return {}
    try:
        tables = tomllib.loads(decode_text(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise Refused(f"{path}: {error}") from None
    if loose := [name for name, table in tables.items() if not isinstance(table, dict)]:
        raise Refused(f"{path}: `{loose[0]}` is outside any route; start each route with its name in [brackets]")
    return tables
