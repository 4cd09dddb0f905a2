from django import forms
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from judging.errors import Refused
from labeler.exchange.exporting import archive_name, start_export
from labeler.exchange.formats import WRITERS
from labeler.exchange.importing import import_uploads
from labeler.exchange.options import ImportOptions
from labeler.forms import cleaned, ids_in
from labeler.jobs.models import Item
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role


class ExportForm(forms.Form):
    format = forms.ChoiceField(choices=[(name, writer.title) for name, writer in WRITERS.items()])
    marks = forms.ChoiceField(choices=[("accepted", "Accepted"), ("all", "Unreviewed too")])
    tags = forms.CharField(
        required=False,
        label="Only these tags",
        widget=forms.TextInput({"placeholder": "All, or: face, text"}),
    )


@api_view(["POST"])
@parser_classes([MultiPartParser])
@project_view(Role.LEAD)
def upload(request: Request, member: Member) -> Response:
    project, files = member.project, request.FILES.getlist("file")
    # Browsers and Django both strip the folders from a file's own name, so they travel beside it.
    names = request.POST.getlist("name") or [file.name for file in files]
    if not files or len(names) != len(files):
        raise Refused("Send one or more `file` parts, and either no `name` or one for each.")
    earlier = ids_in(request.POST, "job")
    imports = project.jobs.filter(kind__in=["import", "dry-run"], user=member.user)
    job = get_object_or_404(imports, pk=earlier[0]) if earlier else None
    options = {name: request.POST[name] for name in ImportOptions.model_fields if name in request.POST}
    more = request.POST.get("more") == "true"
    job = import_uploads(project, member.user, zip(names, files, strict=True), job=job, more=more, **options)
    return Response({"job": job.pk, "page": reverse("job", args=[project.slug, job.pk])}, status=202)


@project_view(Role.VIEWER)
@require_POST
def export(request: HttpRequest, member: Member) -> HttpResponse:
    values = cleaned(ExportForm(request.POST))
    tags = [tag.strip() for tag in values["tags"].split(",") if tag.strip()]
    job = start_export(member.project, member.user, values["format"], marks=values["marks"], tags=tags)
    return redirect("job", member.project.slug, job.pk)


@project_view(Role.VIEWER)
def download(request: HttpRequest, member: Member, job_id: int) -> FileResponse:
    job = get_object_or_404(member.project.jobs, pk=job_id, kind="export")
    item = get_object_or_404(job.items, state=Item.State.DONE)
    if not default_storage.exists(archive_name(job)):
        raise Http404
    return FileResponse(default_storage.open(archive_name(job)), as_attachment=True, filename=item.name)
