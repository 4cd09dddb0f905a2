"""A project's label schema, as a vision model is told it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import get_args

from judging.label_schema import Attribute, Definition
from judging.marks import Mark, ModelShape
from judging.steps.pointing import TAKEN_NAMES, FieldType

# Services refuse large schemas, and every word is paid for on every image. Past these, less is said.
MAX_CHOICES, MAX_FIELDS, MAX_LETTERS = 100, 12, 20_000
DRAWN_AS: dict[str, ModelShape] = {"rotated": "box", "skeleton": "box"}


@dataclass(frozen=True)
class Vocabulary:
    labels: Mapping[str, Definition] = field(default_factory=dict)
    is_closed: bool = False

    def explain(self, *, with_attributes: bool = False) -> str:
        """For a prompt. It is empty if there is no schema."""
        if not self.labels:
            return ""
        asked = self.fields().keys() if with_attributes else ()
        lines = [_line(name, definition, asked) for name, definition in self.labels.items()]
        if sum(map(len, lines)) > MAX_LETTERS:
            lines = [f"- {name}" for name in self.labels]
        start = "Use only these labels" if self.is_closed else "Where one of these labels fits, use it"
        end = "\nA field that is not listed for a mark's label is ignored." * bool(asked)
        return f"{start}, spelled exactly so:\n" + "\n".join(lines) + end

    def choices(self) -> list[str]:
        """The labels that the reply's schema allows. Empty allows any."""
        return list(self.labels) if self.is_closed and len(self.labels) <= MAX_CHOICES else []

    def shapes(self) -> list[ModelShape]:
        """Those that some label may have. Empty allows any."""
        if not (self.is_closed and all(definition.shapes for definition in self.labels.values())):
            return []
        allowed = {DRAWN_AS.get(shape, shape) for definition in self.labels.values() for shape in definition.shapes}
        return [shape for shape in get_args(ModelShape) if shape in allowed]

    def fields(self) -> dict[str, FieldType]:
        """The attributes to ask for. Every mark has them all, so a choice offers what any label does, or nothing."""
        alike: dict[str, list[Attribute]] = {}
        for definition in self.labels.values():
            for attribute in definition.attributes:
                alike.setdefault(attribute.field, []).append(attribute)
        fields: dict[str, FieldType] = {}
        for name, attributes in [pair for pair in alike.items() if pair[0] not in TAKEN_NAMES][:MAX_FIELDS]:
            kind, options = attributes[0].type, dict.fromkeys(option for one in attributes for option in one.options)
            fields[name] = kind if kind != "choice" else [*options, ""] if len(options) <= MAX_CHOICES else "text"
        return fields

    def tidied(self, mark: Mark, asked: Collection[str]) -> Mark:
        """Without the `asked` fields that its label does not have, or whose values it does not allow."""
        definition = self.labels.get(mark.label or "") if mark.shape != "note" else None
        own = definition.attributes if definition else ()
        sound = {one.field for one in own if one.is_set_in(mark.extra) and one.allows(mark.extra[one.field])}
        extra = {name: value for name, value in mark.extra.items() if name in sound or name not in asked}
        return mark.model_copy(update={"extra": extra})


def _line(name: str, definition: Definition, asked: Collection[str]) -> str:
    shapes = dict.fromkeys(DRAWN_AS.get(shape, shape) for shape in definition.shapes)
    attributes = [f"`{one.field}` ({one.wanted})" for one in definition.attributes if one.field in asked]
    parts = (
        definition.parent and f"A kind of {definition.parent}.",
        " ".join(definition.description.split()),
        shapes and f"Marked as a {' or '.join(shapes)}.",
        attributes and f"Give its {', '.join(attributes)}.",
    )
    said = " ".join(str(part) for part in parts if part)
    return f"- {name}: {said}" if said else f"- {name}"
