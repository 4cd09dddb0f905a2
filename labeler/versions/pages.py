from collections.abc import Iterable, Sequence
from dataclasses import replace

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from labeler.datasets.current import CurrentMark
from labeler.datasets.figures import MAX_DRAWN, Figure, figure
from labeler.datasets.filters import FilterForm, describe_filters
from labeler.datasets.models import Decision, Image
from labeler.forms import cleaned
from labeler.paging import Page, page_by_id, page_by_name
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.versions import make_versions
from labeler.versions.compare_versions import Comparer, Sides, comparison_of, is_under_way
from labeler.versions.histograms import histogram_of
from labeler.versions.models import MAX_NAME, Difference
from labeler.versions.read_versions import VersionReader
from labeler.versions.sum_differences import changes_in, differences_in

VERSIONS, TILES, PAIRS = 50, 24, 12


class VersionForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME)
    note = forms.CharField(
        required=False,
        max_length=make_versions.MAX_NOTE,
        widget=forms.Textarea({"rows": 2, "placeholder": "What is new in it, or what it is for"}),
    )


class ChoiceForm(forms.Form):
    """The figure whose images are shown."""

    kind = forms.ChoiceField(required=False, choices=Difference.Kind.choices)
    label = forms.CharField(required=False, strip=False)


@project_view(Role.VIEWER)
def versions(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    filters = FilterForm(request.GET).filters()
    rows = project.versions.select_related("user").defer("labels", "label_ids", "certificates")
    page = page_by_id(rows, request.GET.get("after"), VERSIONS, newest_first=True)
    context = {
        "page": page,
        "being_made": [version for version in page.rows if make_versions.is_being_made(version)],
        "names": _names(project),
        "form": VersionForm(initial={"name": make_versions.next_name(project)}),
        "query": urlencode(filters),
        "description": describe_filters(filters),
    }
    return render(request, "versions/versions.html", context)


@project_view(Role.LEAD)
@require_POST
def add_version(request: HttpRequest, member: Member) -> HttpResponse:
    values, filters = cleaned(VersionForm(request.POST)), FilterForm(QueryDict(request.POST.get("filters"))).filters()
    version = make_versions.start_version(member.project, values["name"], member.user, values["note"], filters)
    return redirect("version", member.project.slug, version.pk)


@project_view(Role.VIEWER)
def version(request: HttpRequest, member: Member, version_id: int) -> HttpResponse:
    project = member.project
    version = get_object_or_404(project.versions, pk=version_id)
    if not version.made:
        context = {"version": version, "is_being_made": make_versions.is_being_made(version)}
        return render(request, "versions/version.html", context)
    reader, page = VersionReader(version), page_by_name(version.images.all(), request.GET.get("after"), TILES)
    images = reader.images(reader.rows(row.image_id for row in page.rows).order_by("name"))
    marks = reader.marks(images)
    shown = {pk: [(m, m.decision) for m in own if m.decision != Decision.REJECT] for pk, own in marks.items()}
    context = {
        "version": version,
        "description": describe_filters(version.filters),
        "before": make_versions.made_versions(project).filter(pk__lt=version.pk).order_by("-pk").only("name").first(),
        "histogram": histogram_of(version.counts.accepted, list(version.counts.splits)),
        "page": page,
        "tiles": [(image, _figure(project, image, shown[image.pk]), len(shown[image.pk])) for image in images],
    }
    return render(request, "versions/version.html", context)


@project_view(Role.OWNER)
@require_POST
def delete_version(request: HttpRequest, member: Member, version_id: int) -> HttpResponse:
    version = get_object_or_404(member.project.versions, pk=version_id)
    make_versions.delete_version(version, member.user)
    messages.success(request, f"Version {version.name} is deleted. Its images and marks are still in the project.")
    return redirect("versions", member.project.slug)


@project_view(Role.VIEWER)
def compare(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if not (request.GET.get("old") and request.GET.get("new")):
        return redirect("versions", project.slug)
    old, new = (make_versions.find_version(project, request.GET[side]) for side in ("old", "new"))
    comparison = comparison_of(old, new, retry=not getattr(request, "htmx", False))  # not while the page only waits
    is_waiting = not comparison.is_done and is_under_way(comparison)
    if not (comparison.is_done or is_waiting):
        comparison.refresh_from_db()  # its job may have ended this moment
    context = {"old": old, "new": new, "names": _names(project), "comparison": comparison, "is_waiting": is_waiting}
    if comparison.is_done:
        chosen = cleaned(ChoiceForm(request.GET))
        kind, label = chosen["kind"], chosen["label"] if "label" in request.GET else None
        rows = differences_in(comparison, kind, label).filter(name__gt=request.GET.get("after", "").replace("\0", ""))
        found = list(rows.order_by("name").values_list("name", flat=True).distinct()[: PAIRS + 1])
        ids = rows.filter(name__in=found[:PAIRS]).order_by("name", "image").values_list("image", flat=True).distinct()
        comparer = Comparer(old, new)
        context |= {
            "changes": changes_in(comparison),
            "kind": Difference.Kind(kind) if kind else None,
            "label": label,
            "page": Page([], found[PAIRS - 1] if len(found) > PAIRS else ""),
            "pairs": [_side_by_side(project, comparer, sides) for sides in comparer.sides(list(ids))],
        }
    return render(request, "versions/compare.html", context)


def _side_by_side(project: Project, comparer: Comparer, sides: Sides) -> dict[str, object]:
    """Draws an image in both versions. Unchanged marks are dimmed, and come last if there is room."""
    styled = [(pair, "" if any(comparer.mark_changes(pair)) else "agreed") for pair in sides.pairs]
    styled.sort(key=lambda one: one[1])
    figures = [
        (image, image and _figure(project, image, [(mark, style) for pair, style in styled if (mark := pair[side])]))
        for side, image in enumerate((sides.old, sides.new))
    ]
    return {"image": sides.image, "sides": figures, "words": list(_in_words(comparer.changes(sides).items()))}


def _in_words(changes: Iterable[tuple[tuple[str, str, str], int]]) -> Iterable[str]:
    for (kind, label, was), count in changes:
        subject, _, what = Difference.Kind(kind).label.partition(" ")
        if subject == "Images":
            yield what
        elif kind == Difference.Kind.MARKS_RELABELLED:
            yield f"{count:,} relabelled from {was or 'no label'} to {label or 'no label'}"
        else:
            yield f"{count:,} {label or 'unlabelled'} {what}"


def _figure(project: Project, image: Image, marks: Sequence[tuple[CurrentMark, str]]) -> Figure:
    """Draws a thumbnail with its marks. A mask gets only its outline, since as SVG it would swell the page."""
    drawn = figure(project, image, marks[:MAX_DRAWN], "thumbnail")
    return replace(drawn, outlines=[replace(outline, mask_path="") for outline in drawn.outlines])


def _names(project: Project) -> list[str]:
    return list(make_versions.made_versions(project).order_by("-pk").values_list("name", flat=True))
