from typing import Any

from django import forms
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from judging.errors import Refused
from labeler.datasets.filters import FilterForm
from labeler.datasets.labels import current_labels
from labeler.datasets.models import Annotation, Kind
from labeler.exchange.exports.write_exports import open_export, start_export, writer_of
from labeler.exchange.formats import WRITERS
from labeler.exchange.imports.start_imports import import_for_real
from labeler.exchange.job_kinds import EXPORT
from labeler.exchange.options import shares_in
from labeler.forms import cleaned
from labeler.jobs.progress import progress_of
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role


class QuickExportForm(forms.Form):
    format = forms.ChoiceField(choices=[(name, writer.title) for name, writer in WRITERS.items()])
    marks = forms.ChoiceField(choices=[("accepted", "Accepted"), ("all", "Unreviewed too")])

    def __init__(self, member: Member, *args: Any) -> None:
        super().__init__(*args)
        self.writers = {name: writer for name, writer in WRITERS.items() if member.role.includes(writer.role)}
        self.fields["format"].widget.choices = [(name, writer.title) for name, writer in self.writers.items()]
        self.fields["format"].initial = _likeliest_format(member.project)


def _likeliest_format(project: Project) -> str:
    """The one that holds the kind of work that the project has."""
    if project.has_clips:
        return "rpx"
    if project.questions.exists():
        return "trace"
    on_first_image = Annotation.objects.filter(image__in=project.images.order_by("name")[:1])
    if on_first_image.filter(author_kind=Kind.IMPORT, scene__isnull=False).exists():  # a detector's has a scene too
        return "strap"
    return "fx" if project.criteria else "coco"


def _text(label: str, example: str) -> forms.CharField:
    return forms.CharField(required=False, label=label, widget=forms.TextInput({"placeholder": example}))


class ExportForm(QuickExportForm):
    labels = _text("Only these labels", "All, or: cat, dog")
    tags = _text("Only these tags", "All, or: face, text")
    split = _text("Train, val and test", "No split, or: 80/10/10")
    seed = forms.IntegerField(required=False, label="Seed of the split", widget=forms.NumberInput({"placeholder": 0}))
    padding = forms.FloatField(
        required=False, min_value=0, label="Padding round crops", widget=forms.NumberInput({"placeholder": 0.1})
    )
    images = forms.BooleanField(required=False, label="Add the image files")

    def options(self) -> dict[str, Any]:
        values = {name: value for name, value in cleaned(self).items() if value is not None}
        lists = {name: list(filter(None, map(str.strip, values[name].split(",")))) for name in ("labels", "tags")}
        return values | lists | {"split": shares_in(values["split"])}


@project_view(Role.VIEWER)
def export(request: HttpRequest, member: Member) -> HttpResponse:
    project, error = member.project, ""
    form, filters = ExportForm(member, request.POST or None), FilterForm(request.POST or request.GET)
    if request.method == "POST":
        try:
            options = form.options()
            member.require(writer_of(options["format"]).role)
            job = start_export(project, member.user, options.pop("format"), filters=filters.filters(), **options)
            return redirect("job", project.slug, job.pk)
        except Refused as cause:
            error = str(cause)
    context = {
        "form": form,
        "filters": filters,
        "error": error,
        "labels": current_labels(project)[:500],
        "earlier": progress_of(project.jobs.filter(kind=EXPORT.name).order_by("-pk")[:5]),
    }
    return render(request, "exchange/export.html", context, status=400 if error else 200)


@project_view(Role.VIEWER)
def download(request: HttpRequest, member: Member, job_id: int) -> FileResponse:
    name, file = open_export(member, job_id)
    return FileResponse(file, as_attachment=True, filename=name)


@project_view(Role.LEAD)
@require_POST
def import_dry_run(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    job = import_for_real(get_object_or_404(member.project.jobs, pk=job_id), member.user)
    return redirect("job", member.project.slug, job.pk)
