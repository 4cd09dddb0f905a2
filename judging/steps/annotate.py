"""A vision-language model marks pictures as a prompt asks."""

from collections.abc import Mapping, Sequence
from typing import get_args

from PIL import Image

from judging.marks import Mark, Shape
from judging.routes.dialects import record
from judging.routes.model import Model
from judging.steps.pointing import FieldType, Grounding, Pointing
from judging.steps.prompts import fill_in


def annotate(
    model: Model,
    pictures: Sequence[Image.Image],
    prompt: str,
    *,
    variables: Mapping[str, str] | None = None,
    shapes: Sequence[Shape] = (),
    fields: Mapping[str, FieldType] | None = None,
    grounding: Grounding = "grid",
    feedback: str = "",
    take: int = 1,
) -> list[Mark]:
    """With several pictures, each mark has the index of its own. `feedback` says what was wrong with the last take."""
    pointing = Pointing(model, pictures, grounding, shapes or get_args(Shape), fields or {})
    parts = (
        fill_in(prompt, variables or {}),
        pointing.instructions(),
        "If there is nothing to mark, give no marks.",
        feedback,
    )
    schema = record(marks=pointing.schema())
    return model.ask(
        "\n\n".join(filter(None, parts)), pointing.pictures, schema, lambda reply: pointing.read(reply["marks"]), take
    )
