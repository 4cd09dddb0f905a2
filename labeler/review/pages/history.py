from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from labeler.datasets.figures import Figure, figure
from labeler.datasets.links import file_url
from labeler.datasets.models import Image
from labeler.forms import cleaned
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.review.history import Version, restore_version, starting_version, summaries_of, version_named, versions_of

LISTED = 50  # versions on a page


class RestoreForm(forms.Form):
    version = forms.CharField()
    seen = forms.IntegerField()


@project_view(Role.VIEWER)
def history(request: HttpRequest, member: Member, image_id: int) -> HttpResponse:
    project = member.project
    image = get_object_or_404(project.images, pk=image_id)
    standing = (version_named(image, member, key) for key in (f"r{image.version}", f"a{image.annotation_id}"))
    current = next((version for version in standing if version and version.annotation == image.annotation), None)
    shown, proposed = version_named(image, member, request.GET.get("version", "")) or current, starting_version(image)
    after = version_named(image, member, request.GET.get("after", ""))
    found = versions_of(image, member, before=after.when if after else None, last=LISTED + 1)[::-1]
    versions = found[:LISTED]
    context = {
        "image": image,
        "original": file_url(project, image, "original"),
        "versions": versions,
        "listed": list(zip(versions, summaries_of(versions), strict=True)),
        "earlier": versions[-1].key if len(found) > LISTED else "",
        "current": current,
        "shown": shown,
        "marks": shown.marks() if shown else [],
        "sides": [
            (v, _figure(project, image, v)) for v in ([shown] if proposed in (None, shown) else [proposed, shown])
        ],
        "advice": image.verdicts.filter(review=None).select_related("mark__label").order_by("-pk"),
    }
    return render(request, "review/history.html", context)


@project_view(Role.LEAD)
@require_POST
def restore(request: HttpRequest, member: Member, image_id: int) -> HttpResponse:
    image = get_object_or_404(member.project.images, pk=image_id)
    values = cleaned(RestoreForm(request.POST))
    restore_version(image.pk, member, values["version"], values["seen"])
    messages.success(request, "That version is current again. The ones in between are kept.")
    return redirect("history", member.project.slug, image.pk)


def _figure(project: Project, image: Image, version: Version | None) -> Figure:
    marks = version.marks() if version else []
    return figure(project, image, [(row, verdict.decision if verdict else "") for row, verdict in marks])
