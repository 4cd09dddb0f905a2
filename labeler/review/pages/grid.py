from dataclasses import dataclass

from django.db.models import Count
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from labeler.datasets.figures import Figure, outlines
from labeler.datasets.files import crop_window
from labeler.datasets.models import Mark
from labeler.forms import ids_in
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.review.grid import release_sheet, submit_sheet, take_sheet, undecided_marks
from labeler.review.models import Lease

MAX_LABELS = 200


@dataclass(frozen=True)
class Crop:
    mark: Mark
    figure: Figure


@project_view(Role.REVIEWER)
def grid(request: HttpRequest, member: Member) -> HttpResponse:
    marks = undecided_marks(member.project).exclude(label=None)
    counted = marks.values_list(Coalesce("label__merged_into__name", "label__name")).annotate(left=Count("pk"))
    labels = list(counted.order_by("-left")[:MAX_LABELS])
    label = request.GET.get("label", labels[0][0] if labels else "")
    return render(request, "review/grid.html", {"labels": labels, "label": label})


@project_view(Role.REVIEWER)
@require_POST
def next_sheet(request: HttpRequest, member: Member) -> HttpResponse:
    """Store the sheet that comes with the request, if any, and answer with the next."""
    project, label = member.project, request.POST.get("label", "")
    if "leave" in request.POST:
        release_sheet(member.user, project)
        return HttpResponse(status=204)
    own = Lease.objects.filter(user=member.user, image__project=project, marks__isnull=False)
    conflicts = submit_sheet(own.filter(pk__in=ids_in(request.POST, "lease")), ids_in(request.POST, "flagged"))
    surest_first = request.POST.get("order") != "least-sure"
    leases, marks = take_sheet(member.user, project, label, surest_first=surest_first)
    context = {
        "label": label,
        "leases": leases,
        "crops": [_crop(project, mark) for mark in marks],
        "left": undecided_marks(project, label).count(),
        "conflicts": conflicts,
    }
    return render(request, "review/sheet.html", context)


def _crop(project: Project, mark: Mark) -> Crop:
    left, top, right, bottom = crop_window(mark.to_mark().bounds or (0, 0, 1, 1), mark.image.size)
    url = reverse("api-crop", args=[project.slug, mark.pk], query={"v": mark.image.sha256[:12]})
    window = left, top, right - left, bottom - top
    return Crop(mark, Figure(url, window, outlines(mark.image, [(mark, "")]), mark.image.name))
