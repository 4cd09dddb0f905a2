from dataclasses import replace

from django.db import transaction
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from labeler.datasets.figures import Figure, Outline, figure
from labeler.datasets.models import Decision
from labeler.paging import page_by_id
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.review.models import Comment, Thread
from labeler.review.visible import visible_threads
from labeler.teamwork.my_work import to_answer
from labeler.teamwork.notices import inbox_of, mark_read
from labeler.teamwork.threads import MAX_TEXT, current_mark, may_resolve, reply, set_resolved

PIN_PAINT = "#ffd23f"
VIEWS = {
    "open": ("Open", {"resolved__isnull": True}),
    "unanswered": ("Unanswered", {"awaits_answer": True}),
    "resolved": ("Resolved", {"resolved__isnull": False}),
}


@project_view(Role.VIEWER)
def threads(request: HttpRequest, member: Member) -> HttpResponse:
    view = wanted if (wanted := request.GET.get("show", "")) in VIEWS else "open"
    first = Comment.objects.filter(thread=OuterRef("pk")).order_by("pk").values("text")[:1]
    found = visible_threads(member).filter(**VIEWS[view][1]).select_related("user")
    found = found.annotate(text=Subquery(first), replies=Count("comments") - 1)
    page = page_by_id(found, request.GET.get("after"), 50, newest_first=view != "unanswered")
    views = [(name, text) for name, (text, _) in VIEWS.items()]
    return render(request, "teamwork/threads.html", {"page": page, "view": view, "views": views})


@project_view(Role.VIEWER)
def thread(request: HttpRequest, member: Member, thread_id: int) -> HttpResponse:
    shown = get_object_or_404(visible_threads(member).select_related("image"), pk=thread_id)
    if request.method == "POST":
        member.require(Role.REVIEWER)
        text, action = request.POST.get("text", "").replace("\0", ""), request.POST.get("action")
        with transaction.atomic():
            if text.strip() or not action:
                reply(member, shown, text)
            if action:
                set_resolved(member, shown, action == "resolve")
        return redirect("thread", member.project.slug, shown.pk)
    mark_read(inbox_of(member).filter(thread=shown))
    context = {
        "thread": shown,
        "comments": shown.comments.select_related("user").order_by("pk"),
        "figure": _pinned(member, shown),
        "may_resolve": may_resolve(member, shown),
        "following": to_answer(member).exclude(pk=shown.pk).order_by("pk").first(),
        "max_text": MAX_TEXT,
    }
    return render(request, "teamwork/thread.html", context)


def _pinned(member: Member, thread: Thread) -> Figure:
    """The image with the thread's place standing out. Its marks are left off for those who get gold."""
    image, mark = thread.image, current_mark(thread)
    rows = [] if member.is_tested else image.marks.filter(is_current=True).exclude(decision=Decision.REJECT).named()
    box = (mark.to_mark().bounds if mark else None) or thread.box
    drawn = figure(member.project, image, [(row, "agreed" if box else "") for row in rows])
    pins = []
    if box:
        x0, y0, x1, y1 = (side * size for side, size in zip(box, [*image.size] * 2, strict=True))
        name = (mark and mark.to_mark().label) or "here"
        pins = [Outline([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], "box", PIN_PAINT, "", name, "")]
    return replace(drawn, outlines=[*drawn.outlines, *pins], description=thread.name)
