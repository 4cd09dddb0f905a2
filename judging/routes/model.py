"""Asks a route for a reply, and does not take a bad one."""

import contextlib
import importlib
import json
import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any, TypeVar, cast

from jsonschema import Draft202012Validator
from PIL import Image
from pydantic import ValidationError

from judging.errors import Refused, RouteUnavailable, explain
from judging.geometry import Size
from judging.json_text import json_in_prose
from judging.pictures import to_jpeg
from judging.routes.calls import CallFailed, Outcome, Reply, Request, SchemaRefused
from judging.routes.config import KINDS, Route
from judging.routes.dialects import IN_THE_PROMPT, Dialect, Schema, adapted, restored

T = TypeVar("T")
SHOWN_ERRORS = 5
CORRECTION = "Your last reply was:\n{:.4000}\n\nIt is invalid: {}\nAnswer again, in full."
logger = logging.getLogger(__name__)


def back_end(route: Route) -> ModuleType:
    """Imported only when it is used, so that the web process loads no SDK and no model library."""
    try:
        return importlib.import_module(f"judging.routes.{KINDS[route.kind].module}")
    except ImportError as error:
        extra = "local" if route.is_local else "hosted"
        raise RouteUnavailable(
            f"The route {route.name} needs {error.name}, which is not installed. Install Truemark with its "
            f"`{extra}` extra (`make install` does), then retry."
        ) from error


class Model:
    """A route, ready to call. A subclass adds a cache and a record by overriding the last five methods."""

    def __init__(self, route: Route) -> None:
        self.route = route
        self._refused_size = math.inf

    def sized(self, picture: Image.Image, longest_side: int | None = None) -> Image.Image:
        """The picture as the model will see it, so that pixel answers refer to a size that we know."""
        scale = min(1, min(self.route.image_size, longest_side or self.route.image_size) / max(picture.size))
        step = self.route.image_multiple
        size = Size(*(max(1, round(side * scale / step)) * step for side in picture.size))
        return picture.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)

    def ask(
        self, prompt: str, pictures: Sequence[Image.Image], schema: Schema, read: Callable[[Any], T], take: int = 1
    ) -> T:
        """`read` gets JSON that meets the schema, and may raise `Refused` to have the model try again.

        A schema that the service refuses is given in the prompt instead, and so are later ones that it would refuse.
        """
        size = len(json.dumps(schema))
        if self.route.dialect != "prompt" and size < self.refused_size():
            try:
                return self._ask(self.route.dialect, prompt, pictures, schema, read, take)
            except SchemaRefused as refusal:
                logger.warning("The route %s now gets its schema in the prompt: %s", self.route.name, refusal)
                self.note_refusal(size if refusal.is_about_size else 0)
        return self._ask("prompt", prompt, pictures, schema, read, take)

    def _ask(
        self,
        dialect: Dialect,
        prompt: str,
        pictures: Sequence[Image.Image],
        schema: Schema,
        read: Callable[[Any], T],
        take: int,
    ) -> T:
        sent = adapted(schema, dialect)
        if dialect in IN_THE_PROMPT:
            prompt += (
                f"\n\nAnswer with one JSON object that meets this schema:\n{json.dumps(sent, separators=(',', ':'))}"
            )

        def checked(reply: Reply) -> T:
            value = restored(json_in_prose(reply.text), schema, dialect)
            if errors := [f"{e.json_path}: {e.message:.200}" for e in Draft202012Validator(schema).iter_errors(value)]:
                raise Refused("; ".join(errors[:SHOWN_ERRORS]))
            return read(value)

        request = Request(prompt, tuple(map(to_jpeg, pictures)), None if dialect == "prompt" else sent, take=take)
        return self.call(request, checked)

    def call(self, request: Request, read: Callable[[Reply], T]) -> T:
        """Sends the request, and again with the problem if the reply is invalid. Any other failure would repeat."""
        if cached := self.recall(request):
            with contextlib.suppress(Refused, ValidationError):  # our own checks may have grown stricter
                return read(cached)
        failures = self.earlier_failures(request)
        while True:
            sent = request
            if failures:
                sent = replace(request, prompt=f"{request.prompt}\n\n{CORRECTION.format(*failures[-1])}")
            reply, value, problem = self.attempt(request, sent, read)
            if reply.outcome == Outcome.OK:
                return cast(T, value)
            failures.append((reply.text, problem))
            if reply.outcome != Outcome.INVALID or len(failures) >= self.route.tries:
                raise CallFailed(reply.outcome, problem)

    def refused_size(self) -> float:
        """The length, as JSON, from which the service is known to refuse schemas."""
        return self._refused_size

    def note_refusal(self, size: int) -> None:
        self._refused_size = size

    def earlier_failures(self, request: Request) -> list[tuple[str, str]]:
        """Invalid replies and their problems, from before a wait interrupted the tries."""
        return []

    def recall(self, request: Request) -> Reply | None:
        return None

    def attempt(self, request: Request, sent: Request, read: Callable[[Reply], T]) -> tuple[Reply, T | None, str]:
        """One call: the reply with its outcome, and either its value or what is wrong with it."""
        reply: Reply = back_end(self.route).send(self.route, sent)
        if reply.outcome == Outcome.CUT_OFF:
            return reply, None, f"the reply reached its limit of {self.route.max_tokens} tokens"
        if reply.outcome != Outcome.OK:
            return reply, None, reply.text[:300]
        if not reply.text.strip() and not reply.picture:
            return replace(reply, outcome=Outcome.EMPTY), None, "the reply had no content"
        try:
            return reply, read(reply), ""
        except (Refused, ValidationError) as error:
            problem = explain(error) if isinstance(error, ValidationError) else str(error)
            return replace(reply, outcome=Outcome.INVALID), None, problem
