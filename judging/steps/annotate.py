"""A vision-language model marks pictures as a prompt asks."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from PIL import Image

from judging.marks import Mark, ModelShape
from judging.routes.dialects import record
from judging.routes.model import Model
from judging.steps.pointing import FieldType, Grounding, Pointing
from judging.steps.prompts import fill_in
from judging.steps.vocabulary import Vocabulary

ASKS_FOR_COLOURS = re.compile("colou?r", re.IGNORECASE)


def annotate(
    model: Model,
    pictures: Sequence[Image.Image],
    prompt: str,
    *,
    variables: Mapping[str, str] | None = None,
    shapes: Sequence[ModelShape] = (),
    fields: Mapping[str, FieldType] | None = None,
    grounding: Grounding = "grid",
    feedback: str = "",
    take: int = 1,
    vocabulary: Vocabulary | None = None,
) -> list[Mark]:
    """With several pictures, each mark has the index of its own. `feedback` says what was wrong with the last take."""
    prompt = fill_in(prompt, variables or {})
    # Every field is required, so a model that was not asked for colours would make them up.
    colour: dict[str, FieldType] = {"color": "text"} if ASKS_FOR_COLOURS.search(prompt) else {}
    known, asked = vocabulary or Vocabulary(), dict(fields or {})
    attributes = {name: kind for name, kind in known.fields().items() if name not in asked}
    shapes = shapes or known.shapes() or get_args(ModelShape)
    pointing = Pointing(model, pictures, grounding, shapes, colour | attributes | asked, labels=known.choices())
    parts = (
        prompt,
        known.explain(with_attributes=True),
        "`color` is the CSS colour to draw the mark in. Leave it empty unless you are asked for one." * bool(colour),
        pointing.instructions(),
        "If there is nothing to mark, give no marks.",
        feedback,
    )

    def read(reply: Any) -> list[Mark]:
        return [known.tidied(mark, attributes.keys()) for mark in pointing.read(reply["marks"])]

    return model.ask("\n\n".join(filter(None, parts)), pointing.pictures, record(marks=pointing.schema()), read, take)
