from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from judging.routes import DEFAULT_ROUTE, detector_routes
from labeler.annotating.annotate import start_annotating
from labeler.forms import cleaned
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role


class AnnotateForm(forms.Form):
    route = forms.ChoiceField(
        choices=lambda: [(route.name, route.title) for route in detector_routes().values()],
        required=False,
        label="Model",
    )
    min_score = forms.FloatField(
        required=False,
        min_value=0,
        max_value=1,
        label="Lowest score",
        widget=forms.NumberInput({"placeholder": "Default"}),
    )
    labels = forms.CharField(
        required=False,
        label="Only these labels",
        widget=forms.TextInput({"placeholder": "All, or: person, car"}),
    )


@project_view(Role.LEAD)
@require_POST
def annotate(request: HttpRequest, member: Member) -> HttpResponse:
    values = cleaned(AnnotateForm(request.POST))
    job = start_annotating(
        member.project,
        member.user,
        route_name=values["route"] or DEFAULT_ROUTE,
        min_score=values["min_score"],
        labels=values["labels"].split(","),
    )
    if job is None:
        messages.info(request, "Every image has marks already. To mark some again, choose them under Images.")
    return redirect("overview", member.project.slug)
