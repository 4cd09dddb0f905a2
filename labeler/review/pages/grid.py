from dataclasses import dataclass

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from judging.errors import Refused
from labeler.datasets.figures import Figure
from labeler.datasets.labels import label_named
from labeler.datasets.models import Mark
from labeler.forms import cleaned, ids_in
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.review.grid import (
    MAX_COUNTED,
    Pass,
    Show,
    begin_pass,
    count_left,
    labels_for,
    sheet_leases,
    submit_sheet,
    take_sheet,
)
from labeler.review.grid_orders import BY_SCORE, GridOrder
from labeler.review.leases import release_leases
from labeler.review.pages.crops import crop_figure
from labeler.review.pages.queues import chosen_queue


@dataclass(frozen=True)
class Crop:
    mark: Mark
    figure: Figure


class GridForm(forms.Form):
    order = forms.ChoiceField(required=False, choices=GridOrder.choices)
    show = forms.ChoiceField(required=False, choices=Show.choices)
    since = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1)


@project_view(Role.REVIEWER)
def grid(request: HttpRequest, member: Member) -> HttpResponse:
    project, (order, through) = member.project, _chosen(member, request.GET)
    if through.queue.opinions > 1:
        return redirect(reverse("review", args=[project.slug], query={"queue": through.queue.pk}))
    if through.show == Show.ACCEPTED and not request.GET.get("since"):  # so that a reload does not start over
        return redirect(reverse("grid", args=[project.slug], query=request.GET.dict() | {"since": through.since}))
    labels = dict(labels_for(member, through))
    wanted = label_named(project.pk, name) if (name := request.GET.get("label")) else None
    if name:  # one that has no marks left says so, rather than show another label's
        labels.setdefault(name := wanted.name if wanted else name, None)
    context = {
        "queue": through.queue,
        "queues": project.queues.filter(opinions=1).order_by("name"),
        "labels": labels.items(),
        "label": name or next(iter(labels), ""),
        "order": order,
        "orders": BY_SCORE if member.is_tested else list(GridOrder),
        "through": through,
        "shows": [] if member.is_tested else list(Show),
    }
    return render(request, "review/grid.html", context)


def _chosen(member: Member, asked: QueryDict) -> tuple[GridOrder, Pass]:
    values, queue = cleaned(GridForm(asked)), chosen_queue(member.project, asked)
    through = begin_pass(member, queue, Show(values["show"] or Show.UNDECIDED), values["since"])
    return GridOrder(values["order"] or GridOrder.SUREST), through


@project_view(Role.REVIEWER)
@require_POST
def next_sheet(request: HttpRequest, member: Member) -> HttpResponse:
    """Store the sheet that comes with the request, if any, and answer with the next."""
    project, label = member.project, request.POST.get("label", "")
    shown = sheet_leases(member.user, project).filter(pk__in=ids_in(request.POST, "lease"))
    if "leave" in request.POST:  # only those named, since the next page may have taken a sheet already
        release_leases(shown)
        return HttpResponse(status=204)
    flagged = ids_in(request.POST, "flagged")
    conflicts = submit_sheet(shown, flagged)
    (order, through), refusal = _chosen(member, request.POST), ""
    try:
        leases, marks = take_sheet(member, label, order, through)
    except Refused as cause:  # the sheet that was sent is stored, so the page has to move on
        leases, marks, refusal = [], [], str(cause)
    context = {
        "queue": through.queue,
        "order": order,
        "through": through,
        "refusal": refusal,
        "following": [] if marks else labels_for(member, through)[:1],
        "label": label,
        "leases": leases,
        "crops": [Crop(mark, crop_figure(project, mark)) for mark in marks],
        "left": None if member.is_tested else count_left(through, label),
        "max_counted": MAX_COUNTED,
        "conflicts": conflicts,
    }
    return render(request, "review/sheet.html", context)
