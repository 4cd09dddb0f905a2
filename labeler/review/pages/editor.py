import functools
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from judging.palette import PALETTE
from judging.strap.inventory import Inventory
from labeler.datasets.labels import current_labels
from labeler.datasets.models import Reason, Tag
from labeler.forms import ids_in
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.review.leases import awaiting_model, openable_images, skips_of
from labeler.review.queues import count_left, default_queue

MAX_SUGGESTED = 2000

inventory_schema = functools.cache(Inventory.model_json_schema)


@project_view(Role.REVIEWER)
def review(request: HttpRequest, member: Member) -> HttpResponse:
    project, chosen = member.project, ids_in(request.GET, "queue")
    queue = get_object_or_404(project.queues, pk=chosen[0]) if chosen else default_queue(project)
    if request.GET.get("part") == "empty":
        context = {
            "queue": queue,
            "left": 0 if member.is_tested else count_left(queue),
            "awaiting": awaiting_model().filter(job__project=project).count(),
            "skipped": skips_of(member.user, project).count(),
        }
        return render(request, "review/empty.html", context)
    empty = f"{reverse('review', args=[project.slug])}?part=empty&queue={queue.pk or ''}"
    config = _config(member) | {
        "queue": queue.pk,
        "next": reverse("api-next", args=[project.slug]),
        "empty": empty,
    }
    return render(request, "review/editor.html", {"config": config, "queue": queue})


@project_view(Role.VIEWER)
def edit_image(request: HttpRequest, member: Member, image_id: int) -> HttpResponse:
    project = member.project
    image = get_object_or_404(openable_images(member), pk=image_id)
    if not member.can_review:
        return redirect("history", project.slug, image.pk)
    done = reverse("queues" if member.is_tested else "gallery", args=[project.slug], query=request.GET)
    back = request.GET.get("back", "")  # a page of this project that sent them here
    came_from = back if back.startswith(reverse("overview", args=[project.slug])) else ""
    config = _config(member) | {
        "open": reverse("api-open", args=[project.slug, image.pk]),
        "history": reverse("history", args=[project.slug, image.pk]),
        "done": came_from or done,
    }
    return render(request, "review/editor.html", {"config": config})


def _config(member: Member) -> dict[str, Any]:
    project = member.project
    return {
        "leases": reverse("api-submit", args=[0]).removesuffix("0/submit/"),
        "gallery": reverse("gallery", args=[project.slug]),
        "labels": [[label.name, label.colour] for label in current_labels(project)[:MAX_SUGGESTED]],
        "tags": [[tag.name, tag.colour] for tag in Tag.objects.filter(project=project)[:MAX_SUGGESTED]],
        "palette": PALETTE,
        "reasons": Reason.choices,
        "criteria": project.criteria_list,
        "schema": inventory_schema(),
    }
