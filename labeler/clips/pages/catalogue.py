from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from judging.errors import Refused
from judging.rpx.catalogue import ATTRIBUTES
from judging.rpx.mapping import MAX_TEXT
from labeler.clips.catalogue import add_object, annotate_prompt, delete_object, edit_object
from labeler.clips.models import CatalogueObject
from labeler.pipelines.routes import routes_for
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role

PAGE_SIZE = 100


class LinesField(forms.CharField):
    """An answer may hold commas, so each has a line of its own."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 4}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class ObjectForm(forms.Form):
    name = forms.CharField(max_length=MAX_TEXT)
    source_id = forms.CharField(
        label="Id", max_length=MAX_TEXT, required=False, widget=forms.TextInput({"placeholder": "Any new one"})
    )
    colors = LinesField(label="Colours, one a line. The first is in the prompt.")
    materials = LinesField()
    functions = LinesField()
    categories = LinesField()


@project_view(Role.VIEWER)
def catalogue(request: HttpRequest, member: Member) -> HttpResponse:
    objects, search = member.project.catalogue.order_by("name", "source_id"), request.GET.get("q", "").replace("\0", "")
    if search:
        objects = objects.filter(
            Q(name__icontains=search) | Q(name__icontains=search.replace(" ", "_")) | Q(source_id=search)
        )
    context = {"page": Paginator(objects, PAGE_SIZE).get_page(request.GET.get("page")), "search": search}
    return render(request, "clips/catalogue.html", context | annotate_context(member, objects))


@project_view(Role.LEAD)
def catalogue_object(request: HttpRequest, member: Member, object_id: int | None = None) -> HttpResponse:
    project = member.project
    row = None if object_id is None else get_object_or_404(project.catalogue, pk=object_id)
    if row and request.POST.get("action") == "delete":
        delete_object(row)
        messages.success(request, f"“{row.name}” is deleted.")
        return redirect("catalogue", project.slug)
    form = ObjectForm(request.POST or None, initial=vars(row) if row else request.GET.dict())
    form.fields["source_id"].disabled = row is not None  # clips refer to it
    if form.is_valid():
        try:
            row = _save(project, row, form.cleaned_data)
        except Refused as error:  # shown here and not by a redirect, which would empty the form
            form.add_error(None, str(error))
        else:
            prompt = f"Its prompt is “{row.prompt}”." if row.prompt else "It needs a colour before it has a prompt."
            messages.success(request, f"Saved. {prompt}")
            return redirect("catalogue", project.slug)
    return render(request, "clips/object.html", {"form": form, "object": row})


def _save(project: Project, row: CatalogueObject | None, values: dict[str, Any]) -> CatalogueObject:
    if row is None:
        return add_object(project, **values)
    # The form tidies spaces, and a list that differs only by those stays as it was authored.
    tidy = {name: LinesField().clean("\n".join(getattr(row, name))) for name in ATTRIBUTES}
    edit_object(row, name=values["name"], **{name: values[name] for name in ATTRIBUTES if values[name] != tidy[name]})
    return row


def annotate_context(member: Member, objects: QuerySet[CatalogueObject]) -> dict[str, str]:
    """For `clips/annotate.html`, which fills in the Models page with these objects' prompts."""
    if not member.can_lead:
        return {}
    try:
        routes = routes_for(member.project, "annotate")
    except Refused:  # the Models page says what is wrong with the operator's file
        routes = {}
    route = next((name for name, route in routes.items() if route.kind == "open-detector"), "")
    return {"annotate_prompt": annotate_prompt(objects), "annotate_route": route}
