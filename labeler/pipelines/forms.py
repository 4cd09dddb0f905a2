"""The Models page's form. A field named `judge__rubric` is the `rubric` of a plan's `judge`."""

from typing import Any, cast, get_args

from django import forms

from judging.json_text import parse_json
from judging.marks import ModelShape
from labeler.datasets.special_work import has_inventories
from labeler.forms import cleaned
from labeler.pipelines.plan import Plan, make_plan, read_fields, read_pairs
from labeler.pipelines.routes import routes_for
from labeler.projects.models import Project

GROUNDINGS = [("grid", "By cells of a grid"), ("native", "By its own coordinates")]
SUBJECTS = [
    ("", "Decide from the fields below"),
    ("marks", "Each mark"),
    ("image", "The image"),
    ("json", "The marks as JSON"),
]
ACTIONS = [
    ("", "Leave it to a person"),
    ("repair", "Repair the marked areas"),
    ("regenerate", "Regenerate what was judged"),
]
ENDINGS = [
    ("review", "Leave it to a person"),
    ("continue", "Go on with the last take"),
    ("keep-best", "Go on with the best take"),
    ("skip", "Reject every take"),
    ("fail", "Fail, and change nothing"),
]
CONTEXT_NAME = "the notes"


def text(label: str, hint: str = "", rows: int = 0) -> forms.CharField:
    widget = forms.Textarea({"rows": rows, "placeholder": hint}) if rows else forms.TextInput({"placeholder": hint})
    return forms.CharField(label=label, required=False, widget=widget)


def choice(label: str, choices: list[tuple[str, str]] | None = None) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=choices or [])


class PlanForm(forms.Form):
    annotate__route = choice("Annotator")
    annotate__prompt = text(
        "Prompt", "What to mark, such as: forklift, pallet. Left empty, it marks all that it knows.", 2
    )
    annotate__min_score = forms.FloatField(label="Lowest score", required=False, min_value=0, max_value=1)
    annotate__grounding = choice("How it points", GROUNDINGS)
    annotate__shapes = forms.MultipleChoiceField(
        label="Only these shapes",
        required=False,
        choices=[(s, s) for s in get_args(ModelShape)],
        widget=forms.CheckboxSelectMultiple,
    )
    annotate__fields = text("Extra fields on every mark, one a line", "severity=minor,major\ncount=number", 2)
    annotate__again = forms.BooleanField(label="Also mark images that have marks", required=False)
    annotate__answers = forms.BooleanField(label="Answer the images' questions", required=False)
    segment__route = choice("Segmenter")
    judge__route = choice("Judge")
    judge__subject = choice("What it judges", SUBJECTS)
    judge__criteria = text("Criteria for the picture, one a line", "There is no text or watermark.", 4)
    judge__question = text("Or a question")
    judge__report = choice("Report", [("annotations", "Mark first, then decide"), ("verdict", "Verdict only; cheaper")])
    judge__grounding = choice("How it points", GROUNDINGS)
    judge__review_size = forms.IntegerField(label="Longest side sent", required=False, min_value=32)
    judge__rubric = text("Rubric for JSON", rows=2)
    judge__context = text("Notes for it to consult", rows=2)
    judge__document = text("One JSON document to judge, in place of the images", rows=2)
    on_reject__action = choice("With what is rejected", ACTIONS)
    queue = text("Queue for what is not accepted", "None")
    on_reject__route = choice("Edits pictures with")
    on_reject__max_takes = forms.IntegerField(
        label="Most takes, with the first", required=False, min_value=2, max_value=10
    )
    on_reject__prompt = text("Prompt for the edit", "Fix only the marked areas.")
    on_reject__tags = text("Repair only marks with these tags", "All")
    on_reject__then = choice("If no take is accepted", ENDINGS)
    from_people = forms.BooleanField(label="Start from what people rejected or sent back", required=False)
    budget = forms.FloatField(label="Budget in dollars", required=False, min_value=0)
    variables = text("Variables for prompts, one a line", "item=copper lantern", 2)
    together = forms.BooleanField(label="Show the model a folder's images together", required=False)

    def __init__(self, project: Project, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.project = project
        chosen_judge = self.data.get("judge__route") or self.initial.get("judge__route")
        for part, work in {"annotate": "annotate", "segment": "segment", "judge": "judge", "on_reject": "edit"}.items():
            routes = [
                (name, f"{name}: {route.summary}")
                for name, route in routes_for(project, work).items()
                if route.kind != "rules" or name == chosen_judge or has_inventories(project)
            ]
            field = cast(forms.ChoiceField, self.fields[f"{part}__route"])
            field.choices = routes if work == "edit" else [("", "None"), *routes]

    def plan(self, **fixed: Any) -> Plan:
        values = cleaned(self) | fixed
        values["on_reject__tags"] = [tag.strip() for tag in values["on_reject__tags"].split(",") if tag.strip()]
        values["annotate__fields"] = read_fields(values["annotate__fields"].splitlines())
        values["variables"] = read_pairs(values["variables"].splitlines())
        values["judge__criteria"] = [line.strip() for line in values["judge__criteria"].splitlines() if line.strip()]
        values["judge__context"] = values["judge__context"] and {CONTEXT_NAME: values["judge__context"]}
        values["judge__document"] = values["judge__document"] and parse_json(values["judge__document"])
        parts = {name: value for name, value in values.items() if "__" not in name}
        for part, switch in {"annotate": "route", "segment": "route", "judge": "route", "on_reject": "action"}.items():
            if values[f"{part}__{switch}"]:
                parts[part] = {n.partition("__")[2]: value for n, value in values.items() if n.startswith(f"{part}__")}
        return make_plan(self.project, **parts)


def initial_from(plan: Plan) -> dict[str, Any]:
    values = plan.model_dump(mode="json")
    for part in ("annotate", "segment", "judge", "on_reject"):
        values |= {f"{part}__{name}": value for name, value in (values.pop(part) or {}).items()}
    for name in ("variables", "annotate__fields"):
        pairs = values.get(name, {}).items()
        values[name] = "\n".join(
            f"{key}={','.join(value) if isinstance(value, list) else value}" for key, value in pairs
        )
    values["judge__criteria"] = "\n".join(values.get("judge__criteria", []))
    values["on_reject__tags"] = ", ".join(values.get("on_reject__tags", []))
    values["judge__context"] = "\n\n".join(values.get("judge__context", {}).values())
    return values
