from django import forms
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from labeler.buckets.job_kinds import REGISTER
from labeler.buckets.prefixes import export_prefixes, import_prefixes
from labeler.buckets.register_objects import address_of, register_prefix
from labeler.buckets.send_exports import send_export
from labeler.exchange.job_kinds import EXPORT
from labeler.exchange.options import ImportOptions
from labeler.forms import cleaned
from labeler.jobs.models import Item
from labeler.jobs.progress import progress_of
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role

SHOWN = 10


class ImportForm(forms.Form):
    address = forms.CharField()


class SendForm(forms.Form):
    address = forms.CharField()
    export = forms.IntegerField(min_value=1, max_value=2**63 - 1)


@project_view(Role.LEAD)
def buckets(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        options = {name: value for name in ImportOptions.model_fields if (value := request.POST.get(name))}
        job = register_prefix(project, member.user, cleaned(ImportForm(request.POST))["address"], **options)
        return redirect("job", project.slug, job.pk)
    jobs = project.jobs.order_by("-pk")
    latest = jobs.filter(kind=REGISTER.name).values("title").annotate(latest=Max("pk")).order_by("-latest")[:SHOWN]
    imports = progress_of(jobs.filter(pk__in=[row["latest"] for row in latest]))
    exports = progress_of(jobs.filter(kind=EXPORT.name)[:SHOWN])
    context = {
        "import_from": import_prefixes(project),
        "export_to": export_prefixes(project),
        "imports": [(address_of(progress.job), progress) for progress in imports],
        "exports": [progress.job for progress in exports if progress.left or progress.state == Item.State.DONE],
    }
    return render(request, "buckets/buckets.html", context)


@project_view(Role.LEAD)
@require_POST
def look_again(request: HttpRequest, member: Member, import_id: int) -> HttpResponse:
    earlier = get_object_or_404(member.project.jobs, pk=import_id, kind=REGISTER.name)
    job = register_prefix(member.project, member.user, address_of(earlier), **earlier.settings)
    return redirect("job", member.project.slug, job.pk)


@project_view(Role.LEAD)
@require_POST
def send(request: HttpRequest, member: Member) -> HttpResponse:
    values = cleaned(SendForm(request.POST))
    return redirect("job", member.project.slug, send_export(member, values["export"], values["address"]).pk)
