"""The pages of the label schema: the list, one label, and the order in exports."""

import difflib
from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from judging.errors import Refused
from judging.label_schema import PERSON
from labeler.datasets import define_labels
from labeler.datasets.filter_attributes import conditions_for
from labeler.datasets.label_counts import count_marks
from labeler.datasets.label_forms import JOIN, SHAPE_NAMES, DefinitionForm
from labeler.datasets.labels import (
    add_labels,
    current_labels,
    is_closed,
    labels_named,
    parents_in,
    put_on_digit,
    rename_label,
    separate_label,
)
from labeler.datasets.models import Decision, Label, LabelExample
from labeler.forms import cleaned, ids_in
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role

PAGE_SIZE, MAX_SUGGESTED, CANDIDATES = 100, 2000, 12
ON_THE_LIST = ("add", "close", "open")
ON_A_LABEL = ("rename", "separate", "digit", "map", "admit", "delete", "example", "remove-example")


class ChangeForm(forms.Form):
    action = forms.ChoiceField(choices=[(name, name) for name in (*ON_THE_LIST, *ON_A_LABEL)])
    label = forms.IntegerField(required=False, min_value=0, max_value=2**62)
    name = forms.CharField(required=False)
    digit = forms.IntegerField(required=False, min_value=1, max_value=9)
    row = forms.IntegerField(required=False, min_value=0, max_value=2**62)  # a mark or an example

    def clean(self) -> None:
        if self.cleaned_data.get("action") in ("add", "rename", "map") and not self.cleaned_data.get("name"):
            raise forms.ValidationError("Type a label's name.")


@project_view(Role.VIEWER)
def labels(request: HttpRequest, member: Member) -> HttpResponse:
    project, wanted = member.project, request.GET.get("name", "").replace("\0", "")
    listed = current_labels(project)
    found = listed.filter(name__icontains=wanted).prefetch_related("aliases")
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    held = Paginator(define_labels.held_labels(project), PAGE_SIZE).page(1)
    names = list(listed.values_list("name", flat=True)[:MAX_SUGGESTED])
    parents, digits = parents_in(project.pk), {name: digit for digit, name in enumerate(names[:9], start=1)}
    context = {
        "page": page,
        "rows": [
            (label, *counts, _summary(label, parents), digits.get(label.name))
            for label, *counts in _counted(list(page))
        ],
        "held": [
            (label, undecided + accepted, "".join(difflib.get_close_matches(label.name[:80], names, 1, 0.7)))
            for label, undecided, accepted, _ in _counted(list(held))
        ],
        "held_count": held.paginator.count,
        "dropped": define_labels.dropped_labels(project)[:MAX_SUGGESTED],
        "names": names,
        "wanted": wanted,
        "is_closed": is_closed(project.pk),
        "gaps": define_labels.count_gaps(project),
    }
    return render(request, "datasets/labels.html", context)


@project_view(Role.VIEWER)
def label(request: HttpRequest, member: Member, label_id: int) -> HttpResponse:
    project = member.project
    shown = get_object_or_404(Label, project=project, pk=label_id).current
    if request.method == "POST":
        member.require(Role.LEAD)
    if not shown.is_listed:
        if request.method == "POST":
            messages.error(request, f"“{shown.name}” is no longer in the list, so nothing was saved.")
        return redirect("labels", project.slug)
    listed, parent = current_labels(project), parents_in(project.pk).get(shown.name)
    form = DefinitionForm(request.POST or None, shown, parent, list(listed[:9]))
    if form.is_valid() and _save(project, form):
        messages.success(request, f"“{shown.name}” is saved. Editors that are open get it when they are reloaded.")
        return redirect("labels", project.slug)
    [(_, *counts)] = _counted([shown])
    offered = define_labels.example_candidates(shown).filter(pk__gt=max([0, *ids_in(request.GET, "after")]))
    candidates = list(offered[: CANDIDATES + 1]) if member.can_lead else []
    context = {
        "label": shown,
        "form": form,
        "parent": parent,
        "counts": counts,
        "is_used": any(counts[:2]),
        "names": listed.exclude(pk=shown.pk).values_list("name", flat=True)[:MAX_SUGGESTED],
        "shapes": [SHAPE_NAMES.get(shape, shape) for shape in shown.definition.shapes],
        "conditions": [(one, list(conditions_for(one))[-20:]) for one in shown.definition.attributes],
        "examples": define_labels.examples_of(shown),
        "candidates": candidates[:CANDIDATES],
        "after": candidates[-2].pk if candidates[CANDIDATES:] else None,
        "person": {
            "points": ", ".join(PERSON.points),
            "edges": "\n".join(JOIN.join(PERSON.points[end] for end in edge) for edge in PERSON.edges),
        },
    }
    return render(request, "datasets/label.html", context)


@project_view(Role.LEAD)
def export_order(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    ordered = define_labels.in_export_order(project)
    lines = {_one_line(label.name): label.name for label in ordered}
    if request.method == "POST":
        typed = filter(None, map(_one_line, request.POST.get("order", "").splitlines()))
        define_labels.set_export_order(project, [lines.get(line, line) for line in typed])
        messages.success(request, "The labels are numbered in that order, from the next export on.")
        return redirect("labels", project.slug)
    context = {"order": "\n".join(lines), "count": len(lines), "gaps": define_labels.count_gaps(project)}
    return render(request, "datasets/export_order.html", context)


@project_view(Role.LEAD)
@require_POST
def change_labels(request: HttpRequest, member: Member) -> HttpResponse:
    project, values = member.project, cleaned(ChangeForm(request.POST))
    if values["action"] in ON_THE_LIST:
        messages.success(request, _change_list(project, values["action"], values["name"]))
        return redirect("labels", project.slug)
    changed = get_object_or_404(Label, project=project, pk=values["label"])
    if said := _change_label(changed, values):
        messages.success(request, said)
        return redirect("labels", project.slug)
    return redirect("label", project.slug, changed.pk)


def _change_list(project: Project, action: str, text: str) -> str:
    if action != "add":
        define_labels.close_list(project, action == "close")
        return "The list is closed." if action == "close" else "The list is open."
    names = [name.strip() for name in text.split(",") if name.strip()]
    add_labels(project, names, by_lead=True)
    others = {name: one.name for name, one in labels_named(project.pk, names).items() if one.name != name}
    said = (f"“{name}” is another name of “{now}” until you separate it." for name, now in others.items())
    return " ".join(said) or "Added. Open a label to give it a description, shapes and attributes."


def _change_label(label: Label, values: dict[str, Any]) -> str:
    """Does what the form asks. Returns a message, unless the result shows on the label's own page."""
    name = values["name"]
    match values["action"]:
        case "rename":
            return f"“{label.name}” is {'merged into' if rename_label(label, name) else 'renamed to'} “{name}”."
        case "separate":
            separate_label(label)
            return f"“{label.name}” is a label of its own again."
        case "map":
            return f"“{label.name}” now counts as “{define_labels.map_label(label, name).name}”."
        case "admit":
            return f"“{define_labels.define_label(label.project, label.name).name}” is in the list."
        case "delete":
            define_labels.delete_label(label)
            return f"“{label.name}” is deleted."
        case "digit":
            put_on_digit(label, values["digit"] or 1)
        case "example":
            define_labels.add_example(label.current, values["row"] or 0)
        case "remove-example":
            LabelExample.objects.filter(project=label.project_id, pk=values["row"]).delete()
    return ""


def _save(project: Project, form: DefinitionForm) -> bool:
    color = form.cleaned_data["color"] if "color" in form.changed_data else None
    try:
        with transaction.atomic():
            saved = define_labels.define_label(project, form.label.name, form.definition, color)
            if "digit" in form.changed_data and form.cleaned_data["digit"]:
                put_on_digit(saved, form.cleaned_data["digit"])
    except Refused as cause:
        form.add_error(None, str(cause))
    return not form.errors


def _counted(shown: Sequence[Label]) -> list[tuple[Label, int, int, int]]:
    counts = count_marks([label.pk for label in shown])
    return [
        (label, counts[label.pk, ""], counts[label.pk, Decision.ACCEPT], counts[label.pk, Decision.REJECT])
        for label in shown
    ]


def _summary(label: Label, parents: dict[str, str]) -> str:
    definition = label.definition
    parts = (
        label.name in parents and f"a kind of {parents[label.name]}",
        ", ".join(SHAPE_NAMES.get(shape, shape) for shape in definition.shapes),
        definition.skeleton and f"{len(definition.skeleton.points)} keypoints",
        definition.attributes and "with " + ", ".join(attribute.name for attribute in definition.attributes),
    )
    return " · ".join(str(part) for part in parts if part)


def _one_line(name: str) -> str:
    """A name on one line, since an fx label is free text and may hold line breaks."""
    return " ".join(name.splitlines()).strip()
