"""A vision-language model answers a question about a picture, and points at its witnesses."""

from typing import Any

from PIL import Image

from judging import geometry
from judging.errors import Refused
from judging.marks import Mark
from judging.questions.answers import MAX_ANSWER, answer_text, answer_value
from judging.questions.instances import Instance
from judging.questions.witnesses import LABEL
from judging.routes.dialects import record
from judging.routes.model import Model
from judging.steps.pointing import Grounding, Pointing

TOKENS_A_WITNESS = 64
FORMS = {
    "one": "Give exactly one witness.",
    "set": "Give one witness for each thing, and none if there is nothing.",
    "sequence": "Give the witnesses in order.",
    "map": "Give one witness for each key, with the key as its label.",
    "set_map": "Give each witness its key as its label.",
}


def answer_question(
    model: Model, picture: Image.Image, instance: Instance, *, advice: str = "", grounding: Grounding = "native"
) -> tuple[str, list[Mark]]:
    """The model points in its route's own convention, since most are poor at the pixels that the prompt asks for.

    A count that differs from its witnesses is returned as it is: a reviewer should see that the model was unsure.
    """
    kind = instance.witness_type
    pointing = Pointing(model, [picture], grounding, [kind.shape])
    wanted, witnessed = instance.wanted("answer"), instance.wanted("annotation")
    parts = (
        instance.text,
        advice,
        wanted and f"The answer is {wanted}",
        f"Mark the witnesses that show your answer to be right. {FORMS[kind.form]}",
        witnessed and f"Leaving aside its format and its units, the task asks for: {witnessed}",
        pointing.instructions(),
    )
    # A small model repeats a witness until it is cut off, so the list ends while there is still room to answer.
    most = 1 if kind.form == "one" else max(1, model.route.max_tokens // TOKENS_A_WITNESS)
    witnesses = pointing.schema() | {"maxItems": most}
    answer_type = instance.answer_type if instance.answer_type in ("integer", "number") else "string"
    # The witnesses come first, so that a model has looked before it answers.
    schema = record(witnesses=witnesses, answer={"type": answer_type})

    def read(reply: dict[str, Any]) -> tuple[str, list[Mark]]:
        answer, marks = answer_text(reply["answer"]), pointing.read(reply["witnesses"])
        if not 0 < len(answer) <= MAX_ANSWER:
            raise Refused(f"the answer should have 1 to {MAX_ANSWER} characters")
        if not all(map(kind.holds, marks)):
            raise Refused("a line should have exactly two points")
        # Nobody could see a box of no area, to reject it.
        shown = [mark for mark in marks if not mark.box or geometry.area(mark.box)]
        named = [mark.changed(label=mark.label if kind.is_map else LABEL, tag=None) for mark in shown]
        return str(answer_value(answer, instance.answer_type)), named

    return model.ask("\n\n".join(filter(None, parts)), pointing.pictures, schema, read)
