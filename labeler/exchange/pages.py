from typing import Any

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from judging.errors import Refused
from labeler.datasets.filters import FilterForm
from labeler.datasets.special_work import has_findings, has_inventories
from labeler.exchange.exports.fit_formats import FOR_SPECIAL_WORK, fitting_formats
from labeler.exchange.exports.preview_exports import preview_export
from labeler.exchange.exports.write_exports import open_export, start_export, writer_of
from labeler.exchange.formats import WRITERS
from labeler.exchange.imports.start_imports import import_again
from labeler.exchange.job_kinds import EXPORT
from labeler.exchange.options import ExportOptions, ImportOptions, shares_in
from labeler.forms import cleaned
from labeler.jobs.progress import progress_of
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.versions.make_versions import made_versions

MARKS = [("finished", "Finished only"), ("accepted", "All accepted marks"), ("all", "Unreviewed too")]


class QuickExportForm(forms.Form):
    format = forms.ChoiceField(choices=[(name, writer.title) for name, writer in WRITERS.items()])
    marks = forms.ChoiceField(choices=MARKS)

    def __init__(self, member: Member, *args: Any) -> None:
        super().__init__(*args)
        fitting = fitting_formats(member.project)
        self.leading = {name: WRITERS[name] for name in fitting}
        left_out = {*fitting, *FOR_SPECIAL_WORK}
        self.others = {n: w for n, w in WRITERS.items() if member.role.includes(w.role) and n not in left_out}
        self.fields["format"].widget.choices = [(name, w.title) for name, w in (self.leading | self.others).items()]
        self.fields["format"].initial = fitting[0]
        self.fields["marks"].initial = "finished" if WRITERS[fitting[0]].is_for_training else "accepted"
        training = (name for name, writer in WRITERS.items() if writer.is_for_training)
        self.fields["marks"].widget.attrs["data-training"] = " ".join(training)


def _text(label: str, example: str) -> forms.CharField:
    return forms.CharField(required=False, label=label, widget=forms.TextInput({"placeholder": example}))


class ExportForm(QuickExportForm):
    from_version = forms.CharField(required=False, label="Version", widget=forms.Select)
    labels = _text("Only these labels", "All, or: cat, dog")
    tags = _text("Only these tags", "All, or: face, text")
    split = _text("Deal to train, val and test", "No, or: 80/10/10")
    seed = forms.IntegerField(required=False, label="Seed of the split", widget=forms.NumberInput({"placeholder": 0}))
    padding = forms.FloatField(
        required=False, min_value=0, label="Padding round crops", widget=forms.NumberInput({"placeholder": 0.1})
    )
    images = forms.BooleanField(required=False, label="Add the image files")
    by_split = forms.BooleanField(required=False, label="A folder for each split")
    redeal = forms.BooleanField(required=False, label="Deal the images that have a split too")

    def __init__(self, member: Member, *args: Any) -> None:
        super().__init__(member, *args)
        names = made_versions(member.project).order_by("-pk").values_list("name", flat=True)
        self.fields["from_version"].widget.choices = [("", "As it is today"), *((name, name) for name in names)]

    def options(self) -> dict[str, Any]:
        values = {name: value for name, value in cleaned(self).items() if value is not None}
        lists = {name: list(filter(None, map(str.strip, values[name].split(",")))) for name in ("labels", "tags")}
        return values | lists | {"split": shares_in(values["split"])}


@project_view(Role.VIEWER)
def export(request: HttpRequest, member: Member) -> HttpResponse:
    project, error = member.project, ""
    form, filters = ExportForm(member, request.POST or None), FilterForm(request.POST or request.GET)
    form.initial["from_version"] = request.GET.get("from_version", "")
    if request.method == "POST":
        try:
            options = form.options()
            member.require(writer_of(options["format"]).role)
            job = start_export(project, member.user, options.pop("format"), filters=filters.filters(), **options)
            return redirect("job", project.slug, job.pk)
        except Refused as cause:
            error = str(cause)
    if "strap" not in form.leading and has_inventories(project):
        form.others["strap"] = WRITERS["strap"]
    if not (filters.data.get("finding") or has_findings(project)):
        del filters.fields["finding"]
    context = {
        "form": form,
        "filters": filters,
        "error": error,
        "earlier": progress_of(project.jobs.filter(kind=EXPORT.name).order_by("-pk")[:5]),
    }
    return render(request, "exchange/export.html", context, status=400 if error else 200)


@project_view(Role.VIEWER)
@require_POST
def export_preview(request: HttpRequest, member: Member) -> HttpResponse:
    context: dict[str, Any] = {}
    try:
        options = ExportOptions.read(
            **ExportForm(member, request.POST).options(), filters=FilterForm(request.POST).filters()
        )
        if writer_of(options.format).holds_marks:
            preview = preview_export(member.project, options)
            is_split = bool(options.split or any(preview.splits))
            context = {"preview": preview, "is_split": is_split, "unsplit": "to deal" if options.split else "no split"}
    except Refused as cause:
        context["problem"] = cause
    return render(request, "exchange/export_preview.html", context)


@project_view(Role.VIEWER)
def download(request: HttpRequest, member: Member, job_id: int) -> HttpResponseBase:
    try:
        name, file = open_export(member, job_id)
    except Refused as cause:
        messages.error(request, str(cause))
        return redirect("job", member.project.slug, job_id)
    return FileResponse(file, as_attachment=True, filename=name)


@project_view(Role.LEAD)
@require_POST
def import_dry_run(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    options = {name: request.POST[name] for name in ImportOptions.model_fields if name in request.POST}
    try:
        job_id = import_again(get_object_or_404(member.project.jobs, pk=job_id), member.user, **options).pk
    except Refused as cause:
        messages.error(request, str(cause))
    return redirect("job", member.project.slug, job_id)
