"""How a model says where: by naming cells of a grid drawn on the picture, or in its own coordinates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from PIL import Image

from judging import fx, geometry
from judging.geometry import Point, Size
from judging.marks import Mark, ModelShape
from judging.routes.coordinates import REVERSED, explain_convention, to_fractions
from judging.routes.dialects import Schema, record
from judging.routes.model import Model
from judging.steps.overlays import CELLS, GRID, with_grid

Grounding = Literal["grid", "native"]
FieldType = list[str] | Literal["text", "number", "boolean"]  # a list is the choices

FEWEST = {"point": 1, "box": 2, "line": 2, "polygon": 3}
TAKEN_NAMES = {"shape", "label", "tag", "image", "cells", "box", "box_2d", "at", "points", "closed", "repaired"}


@dataclass
class Pointing:
    """The pictures to send, what to tell the model about pointing, and how to read the marks that it gives."""

    model: Model
    originals: Sequence[Image.Image]
    grounding: Grounding = "grid"
    shapes: Sequence[ModelShape] = get_args(ModelShape)
    fields: Mapping[str, FieldType] = field(default_factory=dict)
    longest_side: int | None = None
    labels: Sequence[str] = ()  # the only ones that it may give, if there are any

    def __post_init__(self) -> None:
        self.pictures = [self.model.sized(picture, self.longest_side) for picture in self.originals]
        if self.grounding == "grid":
            self.pictures = [with_grid(picture) for picture in self.pictures]

    def instructions(self) -> str:
        if self.grounding == "grid":
            how = (
                f"A {GRID} by {GRID} grid is drawn on the picture and is no part of it. Columns are lettered from the "
                "left and rows numbered from the top. Say where by naming cells: for a box its top left and "
                "bottom right cells, for a point its cell, for a line or polygon each vertex's cell in order."
            )
        else:
            how = explain_convention(self.model.route.coordinates, [Size(*picture.size) for picture in self.pictures])
        several = " Give each mark the number of its picture in `image`, counting from 0." * (len(self.pictures) > 1)
        note = " A note is about the whole picture and has no position." * ("note" in self.shapes)
        return f"{how}{several}{note} Leave `tag` empty unless you are asked to group the marks."

    def schema(self) -> Schema:
        variants = [self._variant(shape) for shape in self.shapes]
        return {"type": "array", "items": variants[0] if len(variants) == 1 else {"anyOf": variants}}

    def read(self, entries: Sequence[dict[str, Any]]) -> list[Mark]:
        return [self._mark(entry) for entry in entries]

    @property
    def _box_key(self) -> str:
        return "box_2d" if self.model.route.coordinates == "yx-1000" else "box"  # the name that Gemini was trained on

    def _variant(self, shape: ModelShape) -> Schema:
        def several(item: Schema, count: int, *, exactly: bool = True) -> Schema:
            return {"type": "array", "items": item, "minItems": count} | ({"maxItems": count} if exactly else {})

        number: Schema = {"type": "number"}
        where: dict[str, Schema] = {}
        if shape != "note" and self.grounding == "grid":
            cell = {"type": "string", "enum": CELLS}
            where = {"cells": several(cell, FEWEST[shape], exactly=shape in ("point", "box"))}
        elif shape == "box":
            where = {self._box_key: several(number, 4)}
        elif shape == "point":
            where = {"at": several(number, 2)}
        elif shape != "note":
            where = {"points": several(several(number, 2), FEWEST[shape], exactly=False)}
        if len(self.pictures) > 1:
            where = {"image": {"type": "integer", "minimum": 0, "maximum": len(self.pictures) - 1}} | where
        fields = {
            name: {"type": "string", "enum": kind}
            if isinstance(kind, list)
            else {"type": kind.replace("text", "string")}
            for name, kind in self.fields.items()
        }
        text = {"type": "string"}
        label: Schema = {**text, "enum": list(self.labels)} if self.labels and shape != "note" else text
        return record(label=label, shape=text | {"enum": [shape]}, **where, tag=text, **fields)

    def _mark(self, entry: dict[str, Any]) -> Mark:
        extra = {name: entry[name] for name in (*self.fields, "image") if name in entry}
        color = str(extra.pop("color", "")) or None
        points = self._points(entry)
        where: dict[str, Any] = {"points": points}
        if entry["shape"] == "box":
            where = {"box": geometry.bounds(points)}
            if where["box"] != (*points[0], *points[1]):
                extra |= REVERSED
            if self.grounding == "grid":
                where["box"] = [round(side, 6) for side in geometry.grown(where["box"], 0.5 / GRID, 0.5 / GRID)]
        named = {"label": entry["label"], "tag": entry["tag"] or None, "color": color}
        mark = Mark(shape=entry["shape"], extra=extra, **named, **where)
        return fx.read_mark(fx.write_mark(mark))  # which takes a field named `score` for the mark's own

    def _points(self, entry: dict[str, Any]) -> list[Point]:
        if "cells" in entry:
            places = (divmod(CELLS.index(cell), GRID) for cell in entry["cells"])
            return [((column + 0.5) / GRID, (row + 0.5) / GRID) for row, column in places]
        numbers = entry.get(self._box_key) or entry.get("at") or [n for pair in entry.get("points", []) for n in pair]
        return to_fractions(
            numbers, self.model.route.coordinates, Size(*self.pictures[int(entry.get("image", 0))].size)
        )
