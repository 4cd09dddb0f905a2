"""What waits for one person, and the editor on each part of it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.review.leases import skips_of
from labeler.review.models import Queue
from labeler.review.pages.editor import editor_config
from labeler.review.reservations import reservations
from labeler.teamwork.models import Notice
from labeler.teamwork.my_work import MOST_COUNTED, waiting_for
from labeler.teamwork.notices import inbox_of, mark_read


@project_view(Role.REVIEWER)
def my_work(request: HttpRequest, member: Member) -> HttpResponse:
    mark_read(inbox_of(member).filter(kind=Notice.Kind.ASSIGNMENT))  # the page says all that they do
    return render(request, "teamwork/my_work.html", {"work": waiting_for(member), "most_counted": MOST_COUNTED})


@project_view(Role.REVIEWER)
def review_assignment(request: HttpRequest, member: Member, assignment_id: int) -> HttpResponse:
    assignment = get_object_or_404(member.project.assignments, pk=assignment_id)
    url = reverse("api-next-assigned", args=[member.project.slug, assignment.pk])
    return _editor(request, member, assignment.name, url, f"Nothing left for you in “{assignment.name}”")


@project_view(Role.REVIEWER)
def review_returned(request: HttpRequest, member: Member) -> HttpResponse:
    if "part" not in request.GET:
        kept = reservations().filter(user=member.user).values("image")
        mark_read(inbox_of(member).filter(image__in=kept))
    url = reverse("api-next-returned", args=[member.project.slug])
    return _editor(request, member, "Returned to you", url, "Nothing else has come back to you")


@project_view(Role.REVIEWER)
def approve(request: HttpRequest, member: Member) -> HttpResponse:
    url = reverse("api-next-approval", args=[member.project.slug])
    return _editor(request, member, "To approve", url, "Nothing left for you to approve")


def _editor(request: HttpRequest, member: Member, name: str, next_url: str, when_empty: str) -> HttpResponse:
    if request.GET.get("part") == "empty":
        context = {
            "heading": when_empty,
            "skipped": skips_of(member.user, member.project).count(),
            "back": request.path,
        }
        return render(request, "teamwork/empty.html", context)
    config = editor_config(member) | {"queue": None, "next": next_url, "empty": f"{request.path}?part=empty"}
    return render(request, "review/editor.html", {"config": config, "queue": Queue(name=name)})
