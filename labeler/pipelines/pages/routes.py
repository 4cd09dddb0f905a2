from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from judging.errors import Refused
from labeler.datasets.special_work import has_inventories
from labeler.pipelines.pages.plans import tabs
from labeler.pipelines.probes import start_probe
from labeler.pipelines.refused_schemas import note_on
from labeler.pipelines.routes import routes_for
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role


@project_view(Role.LEAD)
def routes(request: HttpRequest, member: Member) -> HttpResponse:
    context: dict[str, Any] = {"tabs": tabs(member.project, request.GET), "name": "routes"}
    try:
        context["routes"] = [
            (route, note_on(route))
            for route in routes_for(member.project).values()
            if route.kind != "rules" or has_inventories(member.project)
        ]
    except Refused as error:
        context["error"] = str(error)
    return render(request, "pipelines/routes.html", context)


@project_view(Role.LEAD)
@require_POST
def test_route(request: HttpRequest, member: Member, route: str) -> HttpResponse:
    return redirect("job", member.project.slug, start_probe(member.project, route, member.user).pk)
