"""The tabs of the Models page. Each shows the part of `PlanForm` that one kind of work needs."""

from dataclasses import dataclass, field
from typing import Any

from labeler.pipelines.forms import PlanForm


@dataclass(frozen=True)
class Section:
    title: str
    shown: str  # the names of fields, with spaces between
    folded: str = ""


@dataclass(frozen=True)
class Preset:
    title: str
    hint: str
    sections: list[Section]
    fixed: dict[str, Any] = field(default_factory=dict)  # the values of fields that it does not show
    nothing_to_do: str = "No image needs this."

    def lay_out(self, form: PlanForm) -> list[tuple[str, list[Any], list[Any]]]:
        return [
            (part.title, [form[name] for name in part.shown.split()], [form[name] for name in part.folded.split()])
            for part in self.sections
        ]


MARKING = "annotate__min_score annotate__grounding annotate__shapes annotate__fields annotate__again"
JUDGING_IMAGES = "judge__question judge__report judge__grounding judge__review_size"
JUDGING_JSON = "judge__rubric judge__context judge__document"
RETAKING = "on_reject__prompt on_reject__tags on_reject__max_takes on_reject__then"

PRESETS = {
    "annotate": Preset(
        "Annotate",
        "A model marks each image that has no marks yet.",
        [Section("", "annotate__route annotate__prompt", f"{MARKING} together variables budget")],
        nothing_to_do="Every image has marks. To mark them again, see More settings.",
    ),
    "segment": Preset(
        "Segment",
        "Each box gets a pixel mask, and keeps its verdicts.",
        [Section("", "segment__route")],
        nothing_to_do="No box is without a mask.",
    ),
    "judge": Preset(
        "Judge the marks",
        "A second model checks each mark, so that reviewers can look at the doubtful ones first. It decides nothing.",
        [Section("", "judge__route", f"queue budget {JUDGING_JSON}")],
        nothing_to_do="No image has marks to judge.",
    ),
    "criteria": Preset(
        "Judge the pictures",
        "A model marks where each picture fails your criteria. People then confirm or correct it.",
        [
            Section(
                "",
                "judge__criteria judge__route on_reject__action on_reject__route",
                f"{JUDGING_IMAGES} {RETAKING} queue budget variables together",
            )
        ],
        {"judge__subject": "image"},
    ),
    "retake": Preset(
        "Repair",
        "Each picture that a person rejected is edited where they marked it. The new take goes back to review.",
        [
            Section(
                "",
                "on_reject__action on_reject__route on_reject__prompt",
                "judge__route judge__criteria on_reject__tags on_reject__max_takes on_reject__then "
                "annotate__route annotate__prompt queue budget variables",
            )
        ],
        {"from_people": True},
        "Nothing waits for this. To have a picture repaired, reject it in the editor and mark where it fails.",
    ),
    "answer": Preset(
        "Answer",
        "A model answers each image's question, and marks its witnesses.",
        [
            Section(
                "", "annotate__route annotate__prompt", "annotate__min_score annotate__grounding annotate__again budget"
            )
        ],
        {"annotate__answers": True},
        "No question needs an answer.",
    ),
    "pipeline": Preset(
        "Pipeline",
        "Several steps in a row: now, or on each image that is imported from now on.",
        [
            Section("Annotate", "annotate__route annotate__prompt", f"{MARKING} annotate__answers"),
            Section("Segment", "segment__route"),
            Section("Judge", "judge__route judge__criteria", f"judge__subject {JUDGING_IMAGES} {JUDGING_JSON}"),
            Section("On reject", "on_reject__action on_reject__route queue", f"{RETAKING} from_people"),
            Section("Limits", "budget", "variables together"),
        ],
    ),
}
