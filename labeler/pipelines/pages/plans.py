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
from labeler.pipelines.estimates import estimate
from labeler.pipelines.forms import PlanForm, initial_from
from labeler.pipelines.pages.presets import PRESETS
from labeler.pipelines.plan import Plan, make_plan
from labeler.pipelines.routes import default_route, routes_for
from labeler.pipelines.start_plans import save_pipeline, saved_pipeline, start_plan
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role


@project_view(Role.LEAD)
@require_POST
def annotate(request: HttpRequest, member: Member) -> HttpResponse:
    """One click for the default annotator, unless the operator has made that a paid one."""
    project = member.project
    plan = make_plan(project, annotate={"route": default_route(project, "annotate")})
    unmarked = project.images.filter(state=State.UNMARKED)
    if estimate(project, plan, unmarked).cost:
        return redirect(_url_of(project, "annotate"))
    if start_plan(project, plan, unmarked, member.user) is None and project.questions.exists():
        return redirect(_url_of(project, "answer"))
    return redirect("overview", project.slug)


@project_view(Role.LEAD)
def models(request: HttpRequest, member: Member) -> HttpResponse:
    """The query chooses the tab, and the images as the gallery passes them. The form chooses what to run."""
    project, action = member.project, request.POST.get("action")
    if action == "remove":
        save_pipeline(project, None)
        return redirect(_url_of(project, "pipeline"))
    name = _preset_name(request, project)
    preset = PRESETS[name]
    context: dict[str, Any] = {"name": name, "preset": preset, "tabs": tabs(project, request.GET)}
    # The form names its tab, which an address with none would otherwise choose anew when it is sent.
    context["address"] = next((url for tab, _, url in context["tabs"] if tab == name), request.get_full_path())
    try:
        form = PlanForm(project, request.POST or None, initial=_initial(project, name))
        filters, chosen = FilterForm(QueryDict(request.GET.get("filters"))).filters(), ids_in(request.GET, "image")
        images = filter_images(project, filters)
        images = images.filter(pk__in=chosen) if chosen else images
        context |= {"sections": preset.lay_out(form), "saved": saved_pipeline(project)}
        context |= {"chosen": len(chosen), "description": describe_filters(filters)}
        if action == "save":
            save_pipeline(project, form.plan(**preset.fixed))
            messages.success(request, "Saved. It runs on each image that is imported from now on.")
            return redirect(_url_of(project, "pipeline"))
        if action:
            plan = form.plan(**preset.fixed)
            expected = estimate(project, plan, images)
            context |= {"estimate": expected, "seen": plan.model_dump_json()}
            # Nobody pays for a plan whose price they have not seen.
            if action == "start" and expected.cost and request.POST.get("seen") != context["seen"]:
                context["notice"] = "The form has changed, so here is its new cost."
            elif action == "start" and (job := start_plan(project, plan, images, member.user)):
                _share_criteria(request, project, plan)
                return redirect("job", project.slug, job.pk)
            elif action == "start" and not expected.is_exact:
                context["estimate"] = estimate(project, plan, images, exact=True)  # so it says that there is no work
    except Refused as error:  # shown here and not by a redirect, which would empty a long form
        context["error"] = str(error)
    return render(request, "pipelines/models.html", context)


def tabs(project: Project, query: QueryDict) -> list[tuple[str, str, str]]:
    """Each one's name, title and address, which keeps the choice of images."""
    images = {name: query.getlist(name) for name in ("filters", "image")}
    names = [name for name in PRESETS if name != "answer" or project.questions.exists()]
    return [(name, PRESETS[name].title, _url_of(project, name, **images)) for name in names]


def _url_of(project: Project, preset: str, **query: list[str]) -> str:
    return reverse("models", args=[project.slug], query={preset: "", **query})


def _preset_name(request: HttpRequest, project: Project) -> str:
    if named := next((name for name in PRESETS if name in request.GET), None):
        return named
    return "criteria" if project.criteria and request.method == "GET" else "annotate"


def _initial(project: Project, preset: str) -> dict[str, Any]:
    # The built-in models are weak at pictures' faults, so a route that the operator has added comes first.
    talker, editor = (
        next((name for name, route in routes_for(project, work).items() if not route.is_local), DEFAULTS[default])
        for work, default in (("talk", "judge"), ("edit", "edit"))
    )
    for_pictures = {"judge__criteria": project.criteria, "on_reject__route": editor}
    match preset:
        case "criteria":
            return for_pictures | {"judge__route": talker}
        case "retake":
            return for_pictures | {"on_reject__action": "repair"}
        case "answer":
            return {"annotate__route": talker, "annotate__grounding": "native"}
        case "pipeline":
            saved = saved_pipeline(project)
            return (
                initial_from(saved) if saved else for_pictures | {"annotate__route": default_route(project, "annotate")}
            )
    return {f"{preset}__route": default_route(project, "annotate" if preset == "judge" else preset)}


def _share_criteria(request: HttpRequest, project: Project, plan: Plan) -> None:
    """New criteria join the project's, so that reviewers answer the same as the judge, and the next run has them."""
    if not (plan.judge and plan.judges_image) or plan.variables:
        return
    if new := [criterion for criterion in plan.judge.criteria if criterion not in project.criteria_list]:
        Project.objects.filter(pk=project.pk).update(criteria="\n".join([*project.criteria_list, *new]))
        messages.info(request, f"Reviewers now answer “{'”, “'.join(new)}” too. Change that under Guidelines.")
