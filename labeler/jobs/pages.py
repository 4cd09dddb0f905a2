from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from labeler.jobs.control import cancel_job, controlled_job, listed_jobs, may_control, retry_job
from labeler.jobs.kinds import kind_of
from labeler.jobs.models import Item
from labeler.jobs.progress import progress_of
from labeler.paging import page_by_id
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role


@project_view(Role.VIEWER)
def jobs(request: HttpRequest, member: Member) -> HttpResponse:
    page = page_by_id(
        listed_jobs(member.project).select_related("user"),
        request.GET.get("after"),
        25,
        newest_first=True,
    )
    rows = progress_of(page.rows)
    return render(request, "jobs/jobs.html", {"jobs": rows, "page": page, "live": any(row.left for row in rows)})


@project_view(Role.VIEWER)
def job(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    [progress] = progress_of([get_object_or_404(member.project.jobs, pk=job_id)])
    # Failures are what someone opens a job for, so they show first when there are any.
    state = request.GET.get("state", Item.State.FAILED if progress.counts[Item.State.FAILED] else "")
    items = progress.job.items.filter(state=state) if state in Item.State.values else progress.job.items.all()
    items = items.annotate(is_deleted=F("image__binned"))
    page = page_by_id(items, request.GET.get("after"), 100)
    later = []
    if page.next and not request.GET.get("after"):  # an import's label files would be behind all its photos
        in_view = items.filter(state__in=Item.State.values)  # naming the states lets the index find the stage
        later = list(in_view.filter(stage__gt=max(item.stage for item in page.rows)).order_by("-stage", "pk")[:10])
    context = {
        "progress": progress,
        "may_control": may_control(member, progress.job),
        "page": page,
        "items": later + page.rows,
        "state": state,
        "states": [(state, progress.counts[state]) for state in Item.State if progress.counts[state]],
    }
    return render(request, kind_of(progress.job).template, context)


@project_view(Role.VIEWER)
@require_POST
def cancel(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    cancel_job(controlled_job(member, job_id))
    return redirect("job", member.project.slug, job_id)


@project_view(Role.VIEWER)
@require_POST
def retry(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    retry_job(controlled_job(member, job_id))
    return redirect("job", member.project.slug, job_id)
