from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from labeler.accounts.users import signed_in_user
from labeler.datasets.figures import thumbnails
from labeler.datasets.models import State
from labeler.datasets.tallies import count_states_of
from labeler.exchange.pages import QuickExportForm
from labeler.forms import cleaned
from labeler.home.next_steps import next_steps
from labeler.home.standing import count_finished, standing_of
from labeler.learning.curves import curves_of
from labeler.projects.access import Member, project_view, projects_of
from labeler.projects.find_projects import MAX_NAME, start_project
from labeler.projects.models import Role

TILES = 6


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME)


def projects(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    if request.method == "POST":
        return redirect("overview", start_project(cleaned(ProjectForm(request.POST))["name"], user).slug)
    found = list(projects_of(user).order_by("name"))
    counts = count_states_of(found)
    listed = [(one, counts[one.pk].total(), count_finished(counts[one.pk])) for one in found]
    # A real review moves the count and one of gold does not, so someone who is tested is not shown it.
    tested = user.memberships.filter(role=Role.REVIEWER, project__gold_rate__gt=0).values_list("project", flat=True)
    return render(request, "home/projects.html", {"projects": listed, "tested": set(tested)})


@never_cache  # or Back from the editor would show the counts from before
@project_view(Role.VIEWER)
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    if member.is_tested:
        return redirect("queues", member.project.slug)
    return render(request, "home/overview.html", _progress(member) | {"export_form": QuickExportForm(member)})


@project_view(Role.VIEWER)
def progress(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "home/progress.html", _progress(member))


def _progress(member: Member) -> dict[str, Any]:
    project, standing = member.project, standing_of(member)
    return {
        "standing": standing,
        "steps": next_steps(member, standing),
        "curves": curves_of(project, standing.counts[State.REVIEWED]) if standing.model else None,
        "running": [job for job in standing.jobs if job.left],
        "ended": [job for job in standing.jobs if not job.left],
        "tiles": thumbnails(project, list(project.images.order_by("name")[:TILES])),
    }
