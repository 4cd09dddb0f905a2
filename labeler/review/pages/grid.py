from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from labeler.datasets.figures import Figure
from labeler.datasets.models import Mark
from labeler.forms import ids_in
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.review.grid import (
    MAX_COUNTED,
    count_undecided,
    labels_for,
    sheet_leases,
    submit_sheet,
    take_sheet,
)
from labeler.review.leases import release_leases
from labeler.review.pages.crops import crop_figure
from labeler.review.pages.queues import chosen_queue


@dataclass(frozen=True)
class Crop:
    mark: Mark
    figure: Figure


@project_view(Role.REVIEWER)
def grid(request: HttpRequest, member: Member) -> HttpResponse:
    project, queue = member.project, chosen_queue(member.project, request.GET)
    if queue.opinions > 1:
        return redirect(reverse("review", args=[project.slug], query={"queue": queue.pk}))
    labels, wanted = dict(labels_for(member, queue)), request.GET.get("label", "")
    context = {
        "queue": queue,
        "queues": project.queues.filter(opinions=1).order_by("name"),
        "labels": labels.items(),
        "label": wanted if wanted in labels else next(iter(labels), ""),
    }
    return render(request, "review/grid.html", context)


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
    queue, order = chosen_queue(project, request.POST), request.POST.get("order", "")
    leases, marks = take_sheet(member, label, surest_first=order != "least-sure", queue=queue)
    context = {
        "queue": queue,
        "order": order,
        "following": [] if marks else labels_for(member, queue)[:1],
        "label": label,
        "leases": leases,
        "crops": [Crop(mark, crop_figure(project, mark)) for mark in marks],
        "left": None if member.is_tested else count_undecided(queue, label),
        "max_counted": MAX_COUNTED,
        "conflicts": conflicts,
    }
    return render(request, "review/sheet.html", context)
