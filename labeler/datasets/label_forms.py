"""A label's definition as forms. They only read what was typed: `judging.label_schema` says what is sound."""

import hashlib
import itertools
import json
from collections.abc import Iterator
from typing import Any, TypeVar

from django import forms
from django.utils.text import capfirst
from pydantic import BaseModel, ValidationError

from judging.errors import explain
from judging.label_schema import MAX_ATTRIBUTES, MAX_DESCRIPTION, Attribute, Definition, Skeleton
from judging.shapes import SHAPES
from labeler.datasets.filter_attributes import TRUTHS
from labeler.datasets.models import Label

Part = TypeVar("Part", bound=BaseModel)

SHAPE_NAMES = {name: name for name in SHAPES if name != "note"} | {"box": "box or mask", "rotated": "rotated box"}
TYPE_NAMES = {"choice": "Choice", "boolean": "Yes or no", "number": "Number", "text": "Text"}
JOIN = " - "


class NamesField(forms.CharField):
    """A list of names: one on each line, or all on one line with commas between."""

    def __init__(self, rows: int, placeholder: str, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": rows, "placeholder": placeholder}), **options)

    def clean(self, value: Any) -> list[str]:
        text = super().clean(value)
        names = text.splitlines() if "\n" in (value or "") else text.split(",")
        return [name.strip() for name in names if name.strip()]

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, str | None):
            return value
        return "".join(f"{name}\n" for name in value) if any("," in name for name in value) else ", ".join(value)


class AttributeForm(forms.Form):
    name = forms.CharField(required=False)
    type = forms.ChoiceField(choices=TYPE_NAMES.items(), initial="choice")
    options = NamesField(1, "red, amber, green", label="Choices")
    min = forms.FloatField(required=False, label="Lowest")
    max = forms.FloatField(required=False, label="Highest")
    default = forms.CharField(required=False)
    is_required = forms.BooleanField(required=False, label="Required")

    attribute: Attribute | None = None

    @staticmethod
    def initial_for(attribute: Attribute) -> dict[str, Any]:
        default = attribute.default
        text = ("yes" if default else "no") if isinstance(default, bool) else _plain(default)
        limits = {"min": _plain(attribute.min), "max": _plain(attribute.max)}
        return dict(attribute) | limits | {"default": text, "is_required": attribute.required}

    def clean(self) -> None:
        values = self.cleaned_data
        if self.errors or values.get("DELETE"):
            return
        if not values["name"]:
            raise forms.ValidationError("Give the attribute a name, or remove it.")
        # The fields of the other types are out of sight, so what was left in them is ignored.
        own = {"choice": ["options"], "number": ["min", "max"]}.get(values["type"], [])
        given = {name: values[name] for name in ("name", "type", *own)}
        self.attribute = _checked(Attribute, **given, default=self._default(), required=values["is_required"])

    def _default(self) -> Any:
        text, kind = self.cleaned_data["default"], self.cleaned_data["type"]
        if text and kind == "boolean":
            if text.casefold() not in TRUTHS:
                raise forms.ValidationError("Its default must be yes or no.")
            return TRUTHS[text.casefold()]
        if text and kind == "number":
            return _plain(forms.FloatField(error_messages={"invalid": "Its default must be a number."}).clean(text))
        return text or None


AttributeForms = forms.formset_factory(
    AttributeForm, extra=0, can_delete=True, max_num=MAX_ATTRIBUTES, validate_max=True
)


class DefinitionForm(forms.Form):
    color = forms.CharField(label="Colour", widget=forms.TextInput({"type": "color"}))
    digit = forms.TypedChoiceField(required=False, coerce=int, empty_value=None, label="Key")
    parent = forms.CharField(
        required=False, widget=forms.TextInput({"list": "labels", "placeholder": "A wider class, such as vehicle"})
    )
    description = forms.CharField(
        required=False,
        max_length=MAX_DESCRIPTION,
        widget=forms.Textarea({"rows": 3, "placeholder": "What counts as one, and what does not"}),
    )
    shapes = forms.MultipleChoiceField(required=False, choices=SHAPE_NAMES.items(), widget=forms.CheckboxSelectMultiple)
    points = NamesField(5, "head, shoulder, elbow, hand", label="Keypoints, in the order that they are drawn")
    edges = forms.CharField(
        required=False,
        label="Lines between them",
        widget=forms.Textarea({"rows": 5, "placeholder": JOIN.join(["head", "shoulder", "elbow", "hand"])}),
    )
    seen = forms.CharField(widget=forms.HiddenInput)

    definition: Definition

    def __init__(self, data: Any, label: Label, parent: str | None, keys: list[Label]) -> None:
        """`keys` are the labels on the digit keys."""
        self.label, definition = label, label.definition
        digit = keys.index(label) + 1 if label in keys else None
        own: dict[str, Any] = {"color": label.colour, "digit": digit, "parent": parent, "seen": _fingerprint(label)}
        if skeleton := definition.skeleton:
            lines = (JOIN.join(skeleton.points[end] for end in edge) for edge in skeleton.edges)
            own |= {"points": skeleton.points, "edges": "\n".join(lines)}
        super().__init__(data and data.copy(), initial=dict(definition) | own)
        choices = [(str(n), str(n) if n == digit else f"{n}, now {one.name:.30}") for n, one in enumerate(keys, 1)]
        self.fields["digit"].choices = choices if digit else [("", "None"), *choices]  # type: ignore[attr-defined]
        initial = [AttributeForm.initial_for(attribute) for attribute in definition.attributes]
        self.attributes = AttributeForms(data, prefix="attribute", initial=initial)

    def clean(self) -> None:
        values = self.cleaned_data
        if self.errors or not self.attributes.is_valid():
            raise forms.ValidationError("Nothing was saved. Correct what is marked below.")
        attributes = [form.attribute for form in self.attributes if form.attribute]
        points = values["points"]
        edges = list(_edges(values["edges"], points))
        self.definition = _checked(
            Definition,
            parent=values["parent"] or None,
            description=values["description"].replace("\r\n", "\n"),
            shapes=values["shapes"],
            attributes=attributes,
            skeleton=_checked(Skeleton, points=points, edges=edges) if points else None,
        )
        if values["seen"] != self.initial["seen"] and self.definition != self.label.definition:
            self.data["seen"] = self.initial["seen"]  # type: ignore[index]
            raise forms.ValidationError("This label was changed while you had it open. Save again to replace that.")


def _edges(text: str, points: list[str]) -> Iterator[tuple[int, int]]:
    """The pairs of keypoints that the text joins. Each of its lines is a chain of them."""
    for line in filter(str.strip, text.splitlines()):
        names = [name.strip() for name in line.split(JOIN if JOIN in line else "-")]
        if unknown := [name for name in names if name not in points]:
            raise forms.ValidationError(f"The line “{line:.80}” has “{unknown[0]:.80}”, which is no keypoint.")
        yield from itertools.pairwise(map(points.index, names))


def _checked(part: type[Part], **values: Any) -> Part:
    try:
        return part.model_validate(values)
    except ValidationError as error:
        raise forms.ValidationError(capfirst(explain(error, show_values=False))) from None


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _fingerprint(label: Label) -> str:
    return hashlib.sha256(json.dumps(label.defined, sort_keys=True).encode()).hexdigest()[:16]
