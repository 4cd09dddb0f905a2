"""A model judges each mark, and says what seems to be missing."""

from collections.abc import Sequence
from typing import Any

from PIL import Image

from judging.marks import Mark
from judging.neighbours import best_overlaps
from judging.routes.dialects import record
from judging.routes.model import Model
from judging.steps.judgement import Judgement
from judging.steps.overlays import with_numbers
from judging.steps.pointing import Pointing

MARKS_A_CALL = 25  # more numbers than this hide the picture
COVERED_IOU = 0.3
ABOUT_MASKS = (
    "A mask is tinted in the colour of its mark's number. That mark is right only if the tint covers the visible part "
    "of its object and little else."
)


def review_marks(model: Model, picture: Image.Image, marks: Sequence[Mark], guidelines: str = "") -> Judgement:
    """For a capable model: it sees the marks outlined and numbered, and judges label and outline together."""
    places = [place for place, mark in enumerate(marks) if mark.bounds]
    on_marks: dict[int, Judgement] = {}
    missing: list[Mark] = []
    for start in range(0, max(1, len(places)), MARKS_A_CALL):
        some = places[start : start + MARKS_A_CALL]
        verdicts, unmarked = _review_numbered(model, picture, [marks[place] for place in some], guidelines)
        on_marks |= dict(zip(some, verdicts, strict=True))
        missing += uncovered(unmarked, [*marks, *missing])
    return overall(on_marks, missing)


def _review_numbered(
    model: Model, picture: Image.Image, marks: Sequence[Mark], guidelines: str
) -> tuple[list[Judgement], list[Mark]]:
    pointing = Pointing(model, [picture], "native", ["box"])
    answer = record(reason={"type": "string"}, chance_right={"type": "number", "minimum": 0, "maximum": 1})
    keys = [f"m{number}" for number in range(1, len(marks) + 1)]
    names = ((mark.label or mark.tag or "no label") + " (with a mask)" * bool(mark.mask) for mark in marks)
    listed = "".join(f"\n{key}: {name}" for key, name in zip(keys, names, strict=True))
    parts = [
        f"Marks are outlined and numbered on this picture:{listed or ' there are none.'}",
        "A mark is right if its label is true, its outline is tight round one object, and no earlier mark is on the "
        "same object. For each, say briefly what is wrong, if anything, and give the chance, 0 to 1, that it is right.",
        ABOUT_MASKS * any(mark.mask for mark in marks),
        f"Then list in `missing` the objects that should have a mark and have none. {pointing.instructions()}",
        guidelines and f"The team's guidelines:\n{guidelines}",
    ]

    def read(reply: Any) -> tuple[list[Judgement], list[Mark]]:
        given = [reply[key] for key in keys]
        verdicts = [Judgement(one["chance_right"] >= 0.5, one["reason"], score=one["chance_right"]) for one in given]
        return verdicts, pointing.read(reply["missing"])

    schema = record(**dict.fromkeys(keys, answer), missing=pointing.schema())
    return model.ask("\n\n".join(filter(None, parts)), [with_numbers(pointing.pictures[0], marks)], schema, read)


def uncovered(candidates: Sequence[Mark], marks: Sequence[Mark]) -> list[Mark]:
    """The boxes among the candidates that lie on none of the marks."""
    boxed = [(new, new.box) for new in candidates if new.box]
    overlaps = best_overlaps([box for _, box in boxed], [box for mark in marks if (box := mark.bounds)])
    return [new for (new, _), overlap in zip(boxed, overlaps, strict=True) if overlap < COVERED_IOU]


def overall(on_marks: dict[int, Judgement], missing: Sequence[Mark]) -> Judgement:
    wrong = sum(not verdict.accepts for verdict in on_marks.values())
    reason = ", ".join(f"{count} {what}" for count, what in ((wrong, "doubtful"), (len(missing), "missing")) if count)
    evidence = [Mark(shape="box", box=mark.box, label=mark.label, tag="missing") for mark in missing]
    return Judgement(not wrong and not missing, reason, marks=evidence, on_marks=on_marks)
