"""What a judge concludes, and the parts of a reply that every kind of review shares."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from judging.geometry import Size
from judging.marks import Mark
from judging.masks import edit_mask
from judging.routes.dialects import Schema, record
from judging.strap.describe import position_in_words


@dataclass(frozen=True)
class Judgement:
    accepts: bool
    reason: str = ""
    criteria: dict[str, bool] = field(default_factory=dict)
    marks: Sequence[Mark] = ()  # the evidence: where it fails, or what is missing
    score: float | None = None  # higher is likelier right
    on_marks: dict[int, "Judgement"] = field(default_factory=dict)  # by index, in a review of marks

    def mask(self, size: Size, tags: Collection[str] = ()) -> Image.Image:
        """What a repair may change."""
        return edit_mask(self.marks, size, tags)

    def as_feedback(self, judged: Sequence[Mark] = ()) -> str:
        """What was marked and why, for the next take. `judged` are the marks that `on_marks` refers to."""
        points = [self.reason, *(f"Not met: {criterion}" for criterion, passed in self.criteria.items() if not passed)]
        points += [f"Marked: {in_words(mark)}" for mark in self.marks]
        points += [
            f"Wrong: {in_words(judged[index])}. {verdict.reason}".strip()
            for index, verdict in self.on_marks.items()
            if not verdict.accepts
        ]
        return "The last take was rejected." + "".join(f"\n- {point}" for point in points if point)


def in_words(mark: Mark) -> str:
    name = f"“{mark.label or mark.tag or mark.shape}”"
    if mark.bounds is None:
        return name
    x0, y0, x1, y1 = mark.bounds
    return f"{name} at the {position_in_words(mark.bounds)} ({x0:.0%} to {x1:.0%} across, {y0:.0%} to {y1:.0%} down)"


def ask_about(question: str, criteria: Sequence[str]) -> str:
    listed = "".join(f"\nc{number}: {criterion}" for number, criterion in enumerate(criteria, start=1))
    one_by_one = f"Answer each criterion by itself, true if it is met:{listed}" if criteria else ""
    return "\n\n".join(filter(None, [question, one_by_one, "Last, give a one-line reason, then accept or reject."]))


def decision_schema(criteria: Sequence[str], **first: Schema) -> Schema:
    """The schema of a verdict, after the fields that come `first`. A model writes those before it decides."""
    answers = {f"c{number}": {"type": "boolean"} for number in range(1, len(criteria) + 1)}
    verdict = {"type": "string", "enum": ["accept", "reject"]}
    return record(
        **first, **({"criteria": record(**answers)} if answers else {}), reason={"type": "string"}, verdict=verdict
    )


def read_decision(reply: dict[str, Any], criteria: Sequence[str], marks: Sequence[Mark] = ()) -> Judgement:
    """The reply as a judgement. One failed criterion rejects, whatever the model's overall impression."""
    answers = {criterion: reply["criteria"][f"c{number}"] for number, criterion in enumerate(criteria, start=1)}
    return Judgement(reply["verdict"] == "accept" and all(answers.values()), reply["reason"].strip(), answers, marks)
