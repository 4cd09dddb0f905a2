from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from judging.errors import Refused
from labeler.datasets.models import Image
from labeler.datasets.tallies import count_states
from labeler.deleting.bin_images import bin_of, start_deleting, start_restoring
from labeler.deleting.delete_projects import start_deleting_project
from labeler.deleting.erase_images import OUT_OF_REACH, consequences_of, start_erasing
from labeler.deleting.undo_jobs import start_undoing
from labeler.forms import cleaned, ids_in
from labeler.jobs.models import Item
from labeler.paging import page_by_id
from labeler.projects.access import Member, project_view
from labeler.projects.find_projects import MAX_NAME, rename_project
from labeler.projects.models import Role

PAGE_SIZE = 48
NAMES_SHOWN = 12


class BinFilter(forms.Form):
    name = forms.CharField(required=False, label="Name contains")
    job = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1, widget=forms.HiddenInput)


class NameForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME)


@project_view(Role.LEAD)
def bin_page(request: HttpRequest, member: Member) -> HttpResponse:
    form = BinFilter(request.GET)
    filters = {name: value for name, value in cleaned(form).items() if value}
    images = bin_of(member.project, **filters)
    context = {
        "form": form,
        "filters": filters,
        "query": urlencode(filters),
        "page": page_by_id(
            images.select_related("bin_job__user"), request.GET.get("after"), PAGE_SIZE, newest_first=True
        ),
        "count": images.count(),
    }
    return render(request, "deleting/bin.html", context)


@project_view(Role.LEAD)
@require_POST
def delete_image(request: HttpRequest, member: Member, image_id: int) -> HttpResponse:
    project = member.project
    image = get_object_or_404(Image.with_deleted, project=project, pk=image_id, is_erased=False)
    if not image.binned:  # or the form was sent twice
        start_deleting(project, project.images.filter(pk=image.pk), member.user)
    messages.success(request, f"{image.name} is in the bin.")
    return redirect("bin", project.slug)


@project_view(Role.LEAD)
@require_POST
def restore(request: HttpRequest, member: Member) -> HttpResponse:
    job = start_restoring(member.project, _chosen(request.POST, member), member.user)
    [first, *others] = job.items.order_by("pk")[:2]
    if others or first.state != Item.State.DONE:
        return redirect("job", member.project.slug, job.pk)
    messages.success(request, f"{first.outcome}.")
    return redirect("bin", member.project.slug)


@project_view(Role.OWNER)
def erase(request: HttpRequest, member: Member) -> HttpResponse:
    """Asks, and then erases the chosen images that were in the bin when it asked."""
    data = request.POST if request.method == "POST" else request.GET
    images = _chosen(data, member)
    if request.method != "POST" and not images.exists():  # as on going Back after erasing them
        return redirect("bin", member.project.slug)
    choice = [(name, value) for name in ("filters", "scope", "image") for value in data.getlist(name)]
    if request.method == "POST" and "until" not in data:  # so that the question is a page that can be reloaded
        return redirect(f"{request.path}?{urlencode(choice)}")
    if request.method == "POST":
        images = images.filter(binned__lte=max(ids_in(data, "until"), default=0))
        return redirect("job", member.project.slug, start_erasing(member.project, images, member.user).pk)
    context = {
        "consequences": consequences_of(member.project, images),
        "names": images.order_by("name").values_list("name", flat=True)[:NAMES_SHOWN],
        "until": images.order_by("-binned").values_list("binned", flat=True).first(),
        "choice": choice,
        "out_of_reach": OUT_OF_REACH,
    }
    return render(request, "deleting/erase.html", context)


def _chosen(data: QueryDict, member: Member) -> QuerySet[Image]:
    images = bin_of(member.project, **cleaned(BinFilter(QueryDict(data.get("filters")))))
    if data.get("scope") == "all":
        return images
    if not (ticked := ids_in(data, "image")):
        raise Refused("Tick some images first.")
    return images.filter(pk__in=ticked)


@project_view(Role.LEAD)
@require_POST
def undo(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    job = start_undoing(get_object_or_404(member.project.jobs, pk=job_id), member.user)
    return redirect("job", member.project.slug, job.pk)


@project_view(Role.OWNER)
def project_settings(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        rename_project(project, cleaned(NameForm(request.POST))["name"])
        messages.success(request, f"The project is now “{project.name}”. Its old addresses still work.")
        return redirect("project-settings", project.slug)
    context = {
        "max_name": MAX_NAME,
        "former_slugs": project.former_slugs.order_by("pk"),
        "images": count_states(project).total() + bin_of(project).count(),
        "out_of_reach": OUT_OF_REACH,
    }
    return render(request, "deleting/settings.html", context)


@project_view(Role.OWNER)
@require_POST
def delete_project(request: HttpRequest, member: Member) -> HttpResponse:
    name = member.project.name
    start_deleting_project(member.project, member.user, request.POST.get("name", ""))
    messages.success(request, f"“{name}” is being deleted.")
    return redirect("projects")
