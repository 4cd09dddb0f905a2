"""A model judges a picture: it marks first, and then decides."""

from collections.abc import Mapping, Sequence
from typing import Literal

from PIL import Image

from judging.routes.model import Model
from judging.steps.judgement import Judgement, ask_about, decision_schema, read_decision
from judging.steps.pointing import Grounding, Pointing
from judging.steps.prompts import fill_in
from judging.steps.yes_no import review_criteria

DEFAULT_QUESTION = "Is this picture free of visible faults?"
MAX_LOCAL_MARKS = 5
MARK_FIRST = "Before you decide, mark each place where it falls short, and say in the label what is wrong there."


def review_image(
    model: Model,
    pictures: Sequence[Image.Image],
    *,
    question: str = "",
    criteria: Sequence[str] = (),
    report: Literal["annotations", "verdict"] = "annotations",
    grounding: Grounding = "grid",
    review_size: int | None = None,
    variables: Mapping[str, str] | None = None,
    feedback: str = "",
) -> Judgement:
    """`report="verdict"` is the cheap form, with no marks. `feedback` is what was marked on an earlier take."""
    criteria = [fill_in(criterion, variables or {}) for criterion in criteria]
    question = fill_in(question or ("" if criteria else DEFAULT_QUESTION), variables or {})
    if model.route.yes_no and len(pictures) == 1:
        return review_criteria(model, pictures[0], criteria, question, with_marks=report == "annotations")
    asked = ask_about(question, criteria)
    earlier = feedback and f"{feedback}\nCheck whether this take has put that right."
    if report == "verdict":
        sent = [model.sized(picture, review_size) for picture in pictures]
        prompt = f"{earlier}\n\n{asked}".strip()
        return model.ask(prompt, sent, decision_schema(criteria), lambda reply: read_decision(reply, criteria))
    pointing = Pointing(model, pictures, grounding, ("box", "polygon", "note"), longest_side=review_size)
    prompt = "\n\n".join(filter(None, [earlier, MARK_FIRST, pointing.instructions(), asked]))
    # A small model may repeat a mark until it is cut off, and then there would be no verdict.
    limit = {"maxItems": MAX_LOCAL_MARKS} if model.route.is_local else {}
    schema = decision_schema(criteria, marks=pointing.schema() | limit)
    return model.ask(
        prompt, pointing.pictures, schema, lambda reply: read_decision(reply, criteria, pointing.read(reply["marks"]))
    )
