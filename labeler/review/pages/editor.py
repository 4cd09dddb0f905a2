import functools
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from judging.palette import PALETTE
from judging.strap.inventory import Inventory
from labeler.datasets.editor_schema import labels_for_editor
from labeler.datasets.models import Reason, Tag
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.review.leases import awaiting_model, openable_images, skips_of
from labeler.review.pages.queues import chosen_queue
from labeler.review.queues import estimate_left

MAX_SUGGESTED = 2000

inventory_schema = functools.cache(Inventory.model_json_schema)


@project_view(Role.REVIEWER)
def review(request: HttpRequest, member: Member) -> HttpResponse:
    project, queue = member.project, chosen_queue(member.project, request.GET)
    if request.GET.get("part") == "empty":
        context = {
            "queue": queue,
            "left": 0 if member.is_tested else estimate_left(queue)[0],
            "awaiting": awaiting_model().filter(job__project=project).count(),
            "skipped": skips_of(member.user, project).count(),
        }
        return render(request, "review/empty.html", context)
    empty = f"{reverse('review', args=[project.slug])}?part=empty&queue={queue.pk or ''}"
    config = editor_config(member) | {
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
    back = _came_from(request, member)
    onward = reverse("walk", args=[project.slug], query=request.GET.dict() | {"after": image.name})
    config = editor_config(member) | {
        "open": reverse("api-open", args=[project.slug, image.pk]),
        "history": reverse("history", args=[project.slug, image.pk]),
        "back": back,
        "done": onward if "walk" in request.GET and not member.is_tested else back,
    }
    return render(request, "review/editor.html", {"config": config})


def _came_from(request: HttpRequest, member: Member) -> str:
    """The page of this project that `back` names, or else the gallery with the filter that led here."""
    slug, back = member.project.slug, request.GET.get("back", "")
    if back.startswith(reverse("overview", args=[slug])):
        return back
    return reverse("queues" if member.is_tested else "gallery", args=[slug], query=request.GET)


def editor_config(member: Member) -> dict[str, Any]:
    project = member.project
    return {
        "leases": reverse("api-submit", args=[0]).removesuffix("0/submit/"),
        "gallery": reverse("gallery", args=[project.slug]),
        "search": None if member.is_tested else reverse("search", args=[project.slug]),
        **labels_for_editor(project),
        "tags": [[tag.name, tag.colour] for tag in Tag.objects.filter(project=project)[:MAX_SUGGESTED]],
        "palette": PALETTE,
        "reasons": Reason.choices,
        "criteria": project.criteria_list,
        "schema": inventory_schema(),
    }
