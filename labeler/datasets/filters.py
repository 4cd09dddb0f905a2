"""The one filter over images, shared by the gallery, queues and bulk actions."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import Case, Count, Exists, F, FloatField, OuterRef, Q, QuerySet, When
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.db.models.lookups import GreaterThanOrEqual, LessThanOrEqual

from judging.errors import Refused
from judging.questions.instances import COUNT_FINDING
from judging.shapes import SHAPES
from judging.strap.rules import RULES
from labeler.datasets.filter_attributes import AttributeField, with_attributes
from labeler.datasets.labels import label_ids
from labeler.datasets.models import Decision, Image, Kind, Mark, MarkQuerySet, Split, State, Verdict
from labeler.datasets.models.images import ImageTag
from labeler.forms import cleaned
from labeler.projects.models import Project

Filters = dict[str, Any]
FEW_MARKS = 2000
NO_SPLIT = "none"
OF_MARKS = {"label", "attribute", "min_score", "max_score", "min_size", "max_size"}


class FilterForm(forms.Form):
    name = forms.CharField(required=False, label="Name contains")
    state = forms.ChoiceField(required=False, choices=[("", "Any"), *State.choices])
    split = forms.ChoiceField(required=False, choices=[("", "Any"), *Split.choices, (NO_SPLIT, "None")])
    label = forms.CharField(required=False, strip=False, widget=forms.TextInput({"list": "labels"}))
    attribute = AttributeField()
    min_score = forms.FloatField(required=False, min_value=0, max_value=1, label="Score from")
    max_score = forms.FloatField(required=False, min_value=0, max_value=1, label="Score to")
    author = forms.CharField(required=False, widget=forms.TextInput({"list": "people"}))
    judge = forms.CharField(required=False, widget=forms.TextInput({"list": "people"}))
    verdict = forms.ChoiceField(required=False, choices=[("", "Any"), *Decision.choices])
    finding = forms.ChoiceField(
        required=False,
        choices=[
            ("", "Any"),
            ("any", "Yes, of any kind"),
            (COUNT_FINDING, "A count differs from its witnesses"),
            *RULES.items(),
        ],
        label="Has a problem",
    )
    import_job = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=2**63 - 1,
        label="Import",
        widget=forms.TextInput({"list": "imports", "inputmode": "numeric"}),
    )
    image_tag = forms.CharField(required=False, label="Image tag", widget=forms.TextInput({"list": "image-tags"}))
    min_marks = forms.IntegerField(required=False, min_value=0, max_value=10**9, label="Marks from")
    max_marks = forms.IntegerField(required=False, min_value=0, max_value=10**9, label="Marks to")
    min_size = forms.FloatField(required=False, min_value=0, max_value=10**9, label="Box pixels from")
    max_size = forms.FloatField(required=False, min_value=0, max_value=10**9, label="Box pixels to")

    def filters(self, *, by_name: bool = False) -> Filters:
        return {name: value for name, value in cleaned(self, by_name=by_name).items() if value not in ("", None)}


def read_filters(pairs: Sequence[str]) -> Filters:
    """From a command's `KEY=VALUE`s. Whatever could choose more images than was meant is refused."""
    values: dict[str, str] = {}
    for pair in pairs:
        key, _, value = pair.partition("=")
        if key not in FilterForm.base_fields:
            raise Refused(f"There is no filter {key!r:.40}. There are: {', '.join(FilterForm.base_fields)}.")
        if not value.strip():
            raise Refused(f"--filter takes KEY=VALUE, and {key} has no value.")
        if values.setdefault(key, value) != value:
            raise Refused(f"The filter {key} is given twice. It takes one value.")
    return FilterForm(values).filters(by_name=True)


def describe_filters(filters: Filters) -> str:
    fields = FilterForm.base_fields
    return ", ".join(
        f"{(field.label or name).lower()} {dict(getattr(field, 'choices', [])).get(filters[name], filters[name])}"
        for name, field in fields.items()
        if name in filters
    )


def filter_marks(project: Project, filters: Filters) -> MarkQuerySet:
    """Current marks that meet the filter's label, attributes, scores and sizes. One mark has to meet all of them."""
    marks = Mark.objects.filter(is_current=True)
    if "label" in filters:
        marks = marks.filter(label__in=label_ids(project, filters["label"]))
    if "attribute" in filters:
        marks = with_attributes(marks, project, filters["attribute"])
    if "min_score" in filters:
        marks = marks.filter(score__gte=filters["min_score"])
    if "max_score" in filters:
        marks = marks.filter(score__lte=filters["max_score"])
    if filters.keys() & {"min_size", "max_size"}:
        # A box's size is the side of a square of its area. The margin keeps a box of just that size, after rounding.
        marks = marks.filter(GreaterThanOrEqual(_box_area(), filters.get("min_size", 0) ** 2 - 1e-3))
        if "max_size" in filters:
            marks = marks.filter(LessThanOrEqual(_box_area(), filters["max_size"] ** 2 + 1e-3))
    return marks


def _box_area() -> Case:
    """In pixels. It is null for a shape that has no box."""
    x0, y0, x1, y1 = (Cast(KT(f"geometry__{place}"), FloatField()) for place in range(4))
    area = (x1 - x0) * F("image__width") * (y1 - y0) * F("image__height")
    boxed = [name for name, kind in SHAPES.items() if kind.has_box]
    return Case(When(shape__in=boxed, then=area), output_field=FloatField())


def filter_images(project: Project, filters: Filters, among: QuerySet[Image] | None = None) -> QuerySet[Image]:
    """The images that meet every condition. They are `among` the project's, unless others are given."""
    images = project.images.all() if among is None else among
    if "name" in filters:
        images = images.filter(name__icontains=unicodedata.normalize("NFC", filters["name"]))
    if "state" in filters:
        images = images.filter(state=filters["state"])
    if "split" in filters:
        images = images.filter(split="" if filters["split"] == NO_SPLIT else filters["split"])
    if "import_job" in filters:
        images = images.filter(job=filters["import_job"])
    if "image_tag" in filters:
        tags = ImageTag.objects.filter(name=unicodedata.normalize("NFC", filters["image_tag"]))
        is_rare = not tags[FEW_MARKS:].exists()  # as with labels, below
        images = images.filter(Q(pk__in=tags.values("image")) if is_rare else Exists(tags.filter(image=OuterRef("pk"))))
    if "min_marks" in filters:
        images = images.filter(mark_count__gte=filters["min_marks"])
    if "max_marks" in filters:
        images = images.filter(mark_count__lte=filters["max_marks"])
    if filters.keys() & OF_MARKS:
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


def count_up_to(project: Project, filters: Filters, most: int) -> int:
    """How many images meet the filter, or `most` if more do. Its cost does not grow with a large project."""
    if "label" in filters and filters.keys() <= OF_MARKS:  # a label's marks usually settle it, at a fifth of the cost
        found = filter_marks(project, filters).values("image")[: 2 * most]
        counts = found.aggregate(marks=Count("image"), images=Count("image", distinct=True))
        if counts["images"] >= most or counts["marks"] < 2 * most:
            return min(int(counts["images"]), most)
    return filter_images(project, filters).order_by("name").values("pk")[:most].count()
