from dataclasses import dataclass

from django.core.exceptions import BadRequest
from django.core.signing import BadSignature, Signer
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from labeler.datasets.figures import Figure, outlines
from labeler.datasets.files import crop_window, open_crop
from labeler.datasets.models import Mark
from labeler.forms import ids_in
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.review.gold.crops import answer_gold, mix_in_gold
from labeler.review.grid import SHEET_SIZE, labels_for, sheet_leases, submit_sheet, take_sheet, undecided_marks
from labeler.review.leases import release_leases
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
    labels, wanted = dict(labels_for(member.user, queue)), request.GET.get("label", "")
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
    conflicts = submit_sheet(answer_gold(shown, flagged), flagged)
    queue, order = chosen_queue(project, request.POST), request.POST.get("order", "")
    leases, marks = take_sheet(member.user, project, label, surest_first=order != "least-sure", queue=queue)
    if member.is_tested:
        leases, marks = mix_in_gold(member, leases, marks, SHEET_SIZE)
    context = {
        "queue": queue,
        "order": order,
        "following": [] if marks else labels_for(member.user, queue)[:1],
        "label": label,
        "leases": leases,
        "crops": [_crop(project, mark) for mark in marks],
        "left": None if member.is_tested else undecided_marks(queue, label).count(),
        "conflicts": conflicts,
    }
    return render(request, "review/sheet.html", context)


@project_view(Role.REVIEWER)
def crop(request: HttpRequest, member: Member) -> FileResponse:
    """Named by its place and not by its mark, since gold may show a mark that is not stored."""
    try:
        image_id, _, box = Signer(salt="crop").unsign_object(request.GET.get("of", ""))
    except BadSignature:
        raise BadRequest("This is not the address of a crop.") from None
    file = open_crop(get_object_or_404(member.project.images, pk=image_id), tuple(box))
    return FileResponse(file, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400"})


def _crop(project: Project, mark: Mark) -> Crop:
    box = mark.to_mark().bounds or (0, 0, 1, 1)
    left, top, right, bottom = crop_window(box, mark.image.size)
    # The hash keeps a browser from showing a cached picture of another install that had the same ids.
    place = Signer(salt="crop").sign_object([mark.image_id, mark.image.sha256[:12], box])
    url = reverse("grid-crop", args=[project.slug], query={"of": place})
    window = left, top, right - left, bottom - top
    return Crop(mark, Figure(url, window, outlines(mark.image, [(mark, "")]), mark.image.name))
