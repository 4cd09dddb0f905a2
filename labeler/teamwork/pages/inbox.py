from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from labeler.forms import ids_in
from labeler.paging import page_by_id
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.teamwork.notices import count_unread, inbox_of, mark_read


@project_view(Role.VIEWER)
def inbox(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":  # not those that arrived since the page was shown
        mark_read(inbox_of(member).filter(pk__lte=max(ids_in(request.POST, "newest"), default=0)))
        return redirect("inbox", member.project.slug)
    page = page_by_id(inbox_of(member).select_related("sender"), request.GET.get("after"), 50, newest_first=True)
    context = {"page": page, "unread": count_unread(member), "sends_mail": settings.SENDS_MAIL}
    return render(request, "teamwork/inbox.html", context)


@project_view(Role.VIEWER)
def open_notice(request: HttpRequest, member: Member, notice_id: int) -> HttpResponse:
    notice, slug = get_object_or_404(inbox_of(member), pk=notice_id), member.project.slug
    mark_read(inbox_of(member).filter(pk=notice.pk))
    if notice.thread_id:
        return redirect("thread", slug, notice.thread_id)
    if notice.image_id:
        back = {"back": reverse("inbox", args=[slug])}
        return redirect(reverse("edit-image", args=[slug, notice.image_id], query=back))
    return redirect("my-work" if member.can_review else "inbox", slug)
