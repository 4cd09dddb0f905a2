from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST

from labeler.datasets.label_counts import count_marks
from labeler.datasets.labels import add_labels, current_labels, put_on_digit, rename_label, separate_label
from labeler.datasets.mask_overlay import draw_masks
from labeler.datasets.models import Decision, Label
from labeler.forms import cleaned
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role

PAGE_SIZE = 100


class LabelForm(forms.Form):
    action = forms.ChoiceField(choices=[(name, name) for name in ("add", "rename", "separate", "digit")])
    label = forms.IntegerField(required=False)
    name = forms.CharField()
    digit = forms.IntegerField(required=False, min_value=1, max_value=9)


@project_view(Role.VIEWER)
@cache_control(private=True, max_age=86400)
def masks(request: HttpRequest, member: Member, image_id: int) -> HttpResponse:
    return HttpResponse(draw_masks(get_object_or_404(member.project.images, pk=image_id)), "image/png")


@project_view(Role.VIEWER)
def labels(request: HttpRequest, member: Member) -> HttpResponse:
    listed = current_labels(member.project).prefetch_related("aliases")
    page = Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page"))
    counts = count_marks([label.pk for label in page])
    rows = [(label, *(counts[label.pk, decision] for decision in ("", *Decision.values))) for label in page]
    return render(
        request,
        "datasets/labels.html",
        {"rows": rows, "page": page, "digits": range(1, min(9, page.paginator.count) + 1)},
    )


@project_view(Role.LEAD)
@require_POST
def change_labels(request: HttpRequest, member: Member) -> HttpResponse:
    values = cleaned(LabelForm(request.POST))
    if values["action"] == "add":
        add_labels(member.project, values["name"].split(","))
        return redirect("labels", member.project.slug)
    label = get_object_or_404(Label, project=member.project, pk=values["label"])
    if values["action"] == "digit":
        put_on_digit(label, values["digit"] or 1)
    elif values["action"] == "separate":
        separate_label(label)
        messages.success(request, f"“{label.name}” is a label of its own again.")
    else:
        verb = "merged into" if rename_label(label, values["name"]) else "renamed to"
        messages.success(request, f"“{label.name}” is {verb} “{values['name']}”.")
    return redirect("labels", member.project.slug)
