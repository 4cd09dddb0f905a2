from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from labeler.accounts.users import signed_in_user
from labeler.datasets.figures import thumbnails
from labeler.datasets.models import OPEN_STATES, State
from labeler.datasets.tallies import count_states, count_states_of
from labeler.exchange.pages import QuickExportForm
from labeler.forms import cleaned
from labeler.jobs.progress import progress_of
from labeler.projects.access import Member, project_view, projects_of
from labeler.projects.models import Role
from labeler.projects.naming import MAX_NAME, start_project
from labeler.review.leases import awaiting_model

FINISHED = (State.REVIEWED, State.REJECTED)


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME)


def projects(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    if request.method == "POST":
        return redirect("overview", start_project(cleaned(ProjectForm(request.POST))["name"], user).slug)
    found = list(projects_of(user).order_by("name"))
    counts = count_states_of(found)
    listed = [(one, counts[one.pk].total(), sum(counts[one.pk][state] for state in FINISHED)) for one in found]
    # A real review moves the count and one of gold does not, so someone who is tested is not shown it.
    tested = user.memberships.filter(role=Role.REVIEWER, project__gold_rate__gt=0).values_list("project", flat=True)
    return render(request, "home/projects.html", {"projects": listed, "tested": set(tested)})


@project_view(Role.VIEWER)
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    if member.is_tested:
        return redirect("queues", member.project.slug)
    return render(request, "home/overview.html", _standing(member) | {"export_form": QuickExportForm(member)})


@project_view(Role.VIEWER)
def progress(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "home/progress.html", _standing(member))


def _standing(member: Member) -> dict[str, Any]:
    project = member.project
    counts = count_states(project)
    jobs = progress_of(project.jobs.exclude(kind="click").order_by("-pk")[:4])
    marking = awaiting_model().filter(job__project=project).count()
    last_marking = project.jobs.filter(kind="annotate").order_by("pk").last()
    order = [*FINISHED, State.DISPUTED, *reversed(OPEN_STATES)]
    return {
        "total": counts.total(),
        "counts": dict(counts),
        "finished": sum(counts[state] for state in FINISHED),
        "open": sum(counts[state] for state in OPEN_STATES if state not in (State.UNMARKED, State.COLLECTING)),
        "segments": [
            (state, counts[state], sum(counts[other] for other in order[:place]))
            for place, state in enumerate(order)
            if counts[state]
        ],
        "jobs": jobs,
        "marking": marking,
        # A detector's boxes are no answer to a question.
        "to_mark": counts[State.UNMARKED] - project.questions.filter(image__state=State.UNMARKED).count(),
        "stopped": last_marking if last_marking and last_marking.error else None,
        "live": bool(marking) or any(job.left for job in jobs),
        "tiles": thumbnails(project, list(project.images.order_by("name")[:6])),
    }
