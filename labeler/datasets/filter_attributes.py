"""Finds marks by their attributes, with conditions such as `colour=red; size>3`."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from django import forms
from django.db.models import Exists, JSONField, OuterRef, Q, TextField, Value
from django.db.models.fields.json import KeyTransform
from django.db.models.functions import Cast, Replace

from judging.label_schema import Attribute, field_of
from labeler.datasets.labels import defined_labels
from labeler.datasets.models import Mark, MarkQuerySet
from labeler.projects.models import Project

MAX_CONDITIONS, MAX_SUGGESTED = 10, 500
CONDITION = re.compile(r"([^=<>]+?)\s*(>=|<=|=|>|<)\s*(.*)", re.DOTALL)
COMPARISONS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
TRUTHS = {"yes": True, "true": True, "no": False, "false": False}
LARGEST = 1e300


class Condition(NamedTuple):
    name: str
    sign: str
    value: str


class AttributeField(forms.CharField):
    def __init__(self) -> None:
        hint = "Such as colour=red; size>3. With nothing after the =, it finds marks that have no value."
        widget = forms.TextInput({"list": "attributes", "placeholder": "name=value", "title": hint})
        super().__init__(required=False, max_length=2000, widget=widget)

    def validate(self, value: Any) -> None:
        try:
            conditions_in(value or "")
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


def conditions_in(text: str) -> list[Condition]:
    conditions = []
    for part in filter(None, (part.strip() for part in text.split(";"))):
        if not (found := CONDITION.fullmatch(part)):
            raise ValueError(f"Write “{part:.60}” with a value, as in colour=red or size>3.")
        conditions.append(condition := Condition(*found.groups()))
        if condition.sign in COMPARISONS and _number(condition.value) is None:
            raise ValueError(f"In “{part:.60}”, {condition.sign} needs a number.")
    if len(conditions) > MAX_CONDITIONS:
        raise ValueError(f"A filter takes at most {MAX_CONDITIONS} attributes.")
    return conditions


def with_attributes(marks: MarkQuerySet, project: Project, text: str) -> MarkQuerySet:
    """Those that meet every condition. Any extra field counts, whether or not the schema defines it."""
    for place, condition in enumerate(conditions_in(text)):
        key = f"attribute_{place}"
        marks = marks.alias(**{key: _value_of(field_of(condition.name))})
        test = _test(key, condition) if condition.value else _unset(key, _labels_with(project.pk, condition.name))
        marks = marks.filter(test)
    return marks


def lacks_attributes(project_id: int) -> Q:
    """A condition on marks: its label requires an attribute that it has no value for. It may be negated.

    Only the editor shows attributes, so every other way of accepting leaves such a mark undecided.
    """
    required = defaultdict(list)
    for label in defined_labels(project_id):
        for attribute in label.definition.attributes:
            if attribute.required:
                required[attribute.field].append(label.pk)
    if not required:
        return Q(pk__in=[])
    keys = {f"attribute_{place}": field for place, field in enumerate(required)}
    marks = Mark.objects.filter(pk=OuterRef("pk")).alias(**{key: _value_of(field) for key, field in keys.items()})
    return Q(Exists(marks.filter(Q(*(_unset(key, required[field]) for key, field in keys.items()), _connector=Q.OR))))


def suggested_conditions(project: Project) -> list[str]:
    attributes = (one for label in defined_labels(project.pk) for one in label.definition.attributes)
    return list(dict.fromkeys(text for one in attributes for _, text in conditions_for(one)))[:MAX_SUGGESTED]


def conditions_for(attribute: Attribute) -> Iterator[tuple[str, str]]:
    """Each of its values in words, with the condition that finds it."""
    for value in ("yes", "no") if attribute.type == "boolean" else attribute.options:
        yield value, f"{attribute.name}={value}"
    yield "not set", f"{attribute.name}="


def _value_of(field: str) -> KeyTransform:
    if field.isascii():
        return KeyTransform(field, "extra")
    # Imports store such a name as it is, and Django escapes it. SQLite before 3.45 takes those for different keys.
    plain, escaped = (Value(json.dumps(field, ensure_ascii=escapes)) for escapes in (False, True))
    return KeyTransform(
        field, Cast(Replace(Cast("extra", TextField()), plain, escaped, output_field=TextField()), JSONField())
    )


def _test(key: str, condition: Condition) -> Q:
    number = _number(condition.value)
    if condition.sign in COMPARISONS:
        # Databases order text and truth beyond the numbers, so both ends are closed.
        return Q((f"{key}__{COMPARISONS[condition.sign]}", number), (f"{key}__gte", -LARGEST), (f"{key}__lte", LARGEST))
    readings = (condition.value, number, TRUTHS.get(condition.value.casefold()))
    return Q(*((key, one) for one in readings if one is not None), _connector=Q.OR)


def _labels_with(project_id: int, name: str) -> list[int]:
    return [one.pk for one in defined_labels(project_id) if any(a.name == name for a in one.definition.attributes)]


def _unset(key: str, labels: list[int]) -> Q:
    """The mark has no value under this key, and has one of the labels that define it."""
    is_empty = Q((f"{key}__isnull", True)) | Q((key, None)) | Q((key, ""))
    return is_empty & (Q(label__in=labels) | Q(label__merged_into__in=labels)) & ~Q(shape="note")


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return number if math.isfinite(number := float(text)) else None
    return None
