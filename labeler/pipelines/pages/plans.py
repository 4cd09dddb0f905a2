from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from judging.errors import Refused
from judging.routes.config import DEFAULTS
from labeler.datasets.filters import FilterForm, describe_filters, filter_images
from labeler.datasets.models import State
from labeler.forms import ids_in
from labeler.pipelines.forms import PlanForm, initial_from
from labeler.pipelines.models import Pipeline
from labeler.pipelines.plan import Plan, make_plan
from labeler.pipelines.probes import start_probe
from labeler.pipelines.routes import routes_for
from labeler.pipelines.starting import estimate, save_pipeline, start_plan, title_of
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role


@project_view(Role.LEAD)
@require_POST
def annotate(request: HttpRequest, member: Member) -> HttpResponse:
    """One click for the default annotator, unless the operator has made that a paid one."""
    project = member.project
    plan, unmarked = make_plan(project, annotate={}), project.images.filter(state=State.UNMARKED)
    expected = estimate(project, plan, unmarked)
    if not expected.images and project.questions.exists():
        return redirect(reverse("models", args=[project.slug], query={"answer": ""}))
    if expected.cost:
        return redirect("models", project.slug)
    start_plan(project, plan, unmarked, member.user)
    return redirect("overview", project.slug)


@project_view(Role.LEAD)
def models(request: HttpRequest, member: Member) -> HttpResponse:
    """The query chooses the images, as the gallery passes them. The form chooses what to run."""
    project, action = member.project, request.POST.get("action")
    if action == "remove":
        save_pipeline(project, None)
        return redirect("models", project.slug)
    pipeline = Pipeline.objects.filter(project=project).first()
    saved = Plan.model_validate(pipeline.plan) if pipeline else None
    context: dict[str, Any] = {"saved": saved and title_of(saved)}
    try:
        context["routes"] = routes_for(project).values()
        form = context["form"] = PlanForm(project, request.POST or None, initial=_initial(request, member, saved))
        filters, chosen = FilterForm(QueryDict(request.GET.get("filters"))).filters(), ids_in(request.GET, "image")
        images = filter_images(project, filters)
        images = images.filter(pk__in=chosen) if chosen else images
        context |= {"chosen": len(chosen), "description": describe_filters(filters)}
        if action == "save":
            save_pipeline(project, form.plan())
            messages.success(request, "Saved. It runs on each image that is imported from now on.")
            return redirect("models", project.slug)
        if action:
            plan = form.plan()
            context |= {"estimate": estimate(project, plan, images), "seen": plan.model_dump_json()}
            # Only what was estimated is started, so nobody pays for a plan whose price they have not seen.
            if action == "start" and request.POST.get("seen") == context["seen"]:
                if job := start_plan(project, plan, images, member.user):
                    return redirect("job", project.slug, job.pk)
            elif action == "start":
                context["notice"] = "The form has changed, so here is its new estimate."
    except Refused as error:  # shown here and not by a redirect, which would empty a long form
        context["error"] = str(error)
    return render(request, "pipelines/models.html", context)


@project_view(Role.LEAD)
@require_POST
def test_route(request: HttpRequest, member: Member, route: str) -> HttpResponse:
    return redirect("job", member.project.slug, start_probe(member.project, route, member.user).pk)


def _initial(request: HttpRequest, member: Member, saved: Plan | None) -> dict[str, Any]:
    if "retake" in request.GET:
        return {"on_reject__action": "repair", "from_people": True}
    if "answer" in request.GET:
        return {"annotate__route": DEFAULTS["judge"], "annotate__answers": True, "annotate__grounding": "native"}
    if saved:
        return initial_from(saved)
    return {"annotate__route": DEFAULTS["annotate"], "judge__criteria": member.project.criteria}
