"""The routes that are built in, and those in the operator's file."""

import os
import re
import tomllib
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from judging.errors import Refused, RouteUnavailable, explain
from judging.json_text import decode_text
from judging.routes.coordinates import Convention
from judging.routes.dialects import Dialect


class Kind(NamedTuple):
    """A back end. A new one is one module and one entry in `KINDS`."""

    module: str  # in this package
    does: set[str]
    summary: str
    defaults: dict[str, Any] = {}
    is_local: bool = True


TALKS = {"annotate", "judge", "talk"}


def _hosted(module: str, key_env: str, **defaults: Any) -> Kind:
    return Kind(module, TALKS, "reads any prompt", {"key_env": key_env, **defaults}, is_local=False)


KINDS = {
    "openai": _hosted("openai_api", "OPENAI_API_KEY"),
    "anthropic": _hosted("anthropic_api", "ANTHROPIC_API_KEY", dialect="anthropic", coordinates="pixels"),
    "gemini": _hosted("gemini_api", "GEMINI_API_KEY", dialect="gemini", coordinates="yx-1000"),
    "openai-edit": Kind(
        "openai_api",
        {"edit"},
        "repaints by a prompt",
        {"key_env": "OPENAI_API_KEY", "timeout": 300, "edit_sizes": ((1024, 1024), (1536, 1024), (1024, 1536))},
        is_local=False,
    ),
    "local-vlm": Kind(
        "local_vlm", TALKS, "a local vision-language model", {"dialect": "grammar", "timeout": 600, "yes_no": True}
    ),
    "detector": Kind("detector", {"annotate", "judge"}, "finds a fixed list of classes"),
    "learned": Kind("learned_detector", {"annotate", "judge"}, "finds the classes that this project taught it"),
    "onnx": Kind("onnx_detector", {"annotate", "judge"}, "a detector exported by Ultralytics", {"min_score": 0.25}),
    "python-detector": Kind("python_detector", {"annotate"}, "a Python function that marks", {"min_score": 0}),
    "open-detector": Kind("open_detector", {"annotate"}, "finds what a prompt lists", {"min_score": 0.15}),
    "segmenter": Kind("segmenter", {"segment"}, "turns boxes into pixel masks"),
    "embedder": Kind("embedder", {"embed"}, "finds images by words"),
    "inpainter": Kind("inpainter", {"edit"}, "fills in from the surroundings"),
    "rules": Kind("", {"judge"}, "checks inventories by STRAP's rules"),
    "python": Kind("", {"judge"}, "a Python function"),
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
    "siglip": {"kind": "embedder", "model": "google/siglip2-base-patch16-224"},
    "inpaint": {"kind": "inpainter", "model": "biharmonic"},
    "rules": {"kind": "rules", "model": "STRAP's written rules"},
}
DEFAULTS = {"annotate": "detr", "segment": "sam", "judge": "smolvlm", "edit": "inpaint", "embed": "siglip"}
MIN_TILE_SIDE = 256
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
    max_tokens_name: Literal["max_tokens", "max_completion_tokens"] | None = None  # in OpenAI's API
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    edit_sizes: tuple[tuple[PositiveInt, PositiveInt], ...] = ()  # the only widths and heights that it returns
    tries: int = Field(3, ge=1, le=10)
    concurrency: int = Field(4, ge=1)
    timeout: float = Field(120, gt=0)
    price_input: float = Field(0, ge=0)  # for a million tokens
    price_output: float = Field(0, ge=0)
    price_call: float = Field(0, ge=0)
    min_score: float = Field(0.7, ge=0, le=1)
    short_side: int | None = Field(None, ge=32)  # for a detector; None is the model's own choice
    tile_side: int | None = None  # for a detector; 0 is never, and None only where it is needed: see `tiling.py`
    precision: Literal["auto", "full"] = "auto"
    yes_no: bool = False  # it judges by its odds of "yes" to plain questions, which suits a small model

    @model_validator(mode="after")
    def _has_odds(self) -> Self:
        if self.yes_no and self.kind != "local-vlm":
            raise ValueError("only a local-vlm route can use `yes_no`")
        return self

    @model_validator(mode="after")
    def _has_room_in_a_tile(self) -> Self:
        if self.tile_side and self.tile_side < MIN_TILE_SIDE:
            raise ValueError(f"`tile_side` is 0 for no tiles, or at least {MIN_TILE_SIDE}")
        return self

    @property
    def is_local(self) -> bool:
        return KINDS[self.kind].is_local

    @property
    def summary(self) -> str:
        return KINDS[self.kind].summary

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
        if re.fullmatch(r"learned(-\d+)?", name):
            raise Refused(f"{path}: the name {name} is kept for the models that projects train")
        if (given := str(table.get("kind", ""))) not in (kinds := [kind for kind in KINDS if kind != "learned"]):
            instead = f", and not “{given:.20}”" * bool(given)
            raise Refused(f"{path}: the route {name} needs a `kind`, one of: {', '.join(kinds)}{instead}")
        # A provider's key goes to another server only if the file says so.
        defaults = KINDS[given].defaults | ({"key_env": None} if "base_url" in table else {})
        if given == "openai" and "base_url" in table:  # most such servers never show the model its schema
            defaults["dialect"] = "grammar"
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
