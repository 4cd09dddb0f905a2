"""The one filter over images, shared by the gallery, queues and bulk actions."""

import unicodedata
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet

from judging.questions.instances import COUNT_FINDING
from judging.strap.rules import RULES
from labeler.datasets.labels import label_ids
from labeler.datasets.models import Decision, Image, Kind, Mark, MarkQuerySet, State, Verdict
from labeler.forms import cleaned
from labeler.projects.models import Project

Filters = dict[str, Any]
FEW_MARKS = 2000


class FilterForm(forms.Form):
    name = forms.CharField(required=False, label="Name contains")
    state = forms.ChoiceField(required=False, choices=[("", "Any"), *State.choices])
    label = forms.CharField(required=False, strip=False, widget=forms.TextInput({"list": "labels"}))
    min_score = forms.FloatField(required=False, min_value=0, max_value=1, label="Score from")
    max_score = forms.FloatField(required=False, min_value=0, max_value=1, label="Score to")
    author = forms.CharField(required=False, widget=forms.TextInput({"list": "people"}))
    judge = forms.CharField(required=False, widget=forms.TextInput({"list": "people"}))
    verdict = forms.ChoiceField(required=False, choices=[("", "Any"), *Decision.choices])
    finding = forms.ChoiceField(
        required=False,
        choices=[
            ("", "Either"),
            ("any", "Any finding"),
            (COUNT_FINDING, "A count differs from its witnesses"),
            *RULES.items(),
        ],
        label="Rule finding",
    )

    def filters(self) -> Filters:
        return {name: value for name, value in cleaned(self).items() if value not in ("", None)}


def describe_filters(filters: Filters) -> str:
    fields = FilterForm.base_fields
    return ", ".join(
        f"{(field.label or name).lower()} {dict(getattr(field, 'choices', [])).get(filters[name], filters[name])}"
        for name, field in fields.items()
        if name in filters
    )


def filter_marks(project: Project, filters: Filters) -> MarkQuerySet:
    """Current marks that meet the filter's label and scores. One mark has to meet all of them."""
    marks = Mark.objects.filter(is_current=True)
    if "label" in filters:
        marks = marks.filter(label__in=label_ids(project, filters["label"]))
    if "min_score" in filters:
        marks = marks.filter(score__gte=filters["min_score"])
    if "max_score" in filters:
        marks = marks.filter(score__lte=filters["max_score"])
    return marks


def filter_images(project: Project, filters: Filters) -> QuerySet[Image]:
    images = project.images.all()
    if "name" in filters:
        images = images.filter(name__icontains=unicodedata.normalize("NFC", filters["name"]))
    if "state" in filters:
        images = images.filter(state=filters["state"])
    if filters.keys() & {"label", "min_score", "max_score"}:
        marks = filter_marks(project, filters)
        # SQLite would go through every image for a rare label, and PostgreSQL guesses poorly which labels are rare.
        is_rare = "label" in filters and not marks[FEW_MARKS:].exists()
        images = images.filter(
            Q(pk__in=marks.values("image")) if is_rare else Exists(marks.filter(image=OuterRef("pk")))
        )
    if "author" in filters:
        by_them = Q(annotation__author=filters["author"]) | Q(basis__annotation__author=filters["author"])
        theirs = Mark.objects.filter(by_them, image=OuterRef("pk"), is_current=True)
        images = images.filter(Q(annotation__author=filters["author"]) | Exists(theirs))
    if filters.keys() & {"judge", "verdict"}:
        wanted = {"judge": filters.get("judge"), "decision": filters.get("verdict")}
        verdicts = Verdict.objects.filter(image=OuterRef("pk"), **{k: v for k, v in wanted.items() if v})
        # Blind opinions are left out, or the filter would give them away.
        images = images.filter(Exists(verdicts.exclude(advisory=True, judge_kind=Kind.PERSON)))
    if "finding" in filters:
        images = images.exclude(findings="")
        if filters["finding"] != "any":
            images = images.filter(findings__contains=filters["finding"])
    return images
