from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from labeler.datasets.figures import thumbnails
from labeler.datasets.filters import filter_images
from labeler.datasets.labels import current_labels
from labeler.datasets.models import Decision, Image, Mark, State
from labeler.forms import cleaned, ids_in
from labeler.likeness import search
from labeler.likeness.decide_marks import MOST_MARKS, MarkAction, decide_marks
from labeler.likeness.filter_results import Showing, marks_shown
from labeler.likeness.models import IMAGES, MARKS, Space
from labeler.likeness.prepare_search import catch_up, embedding_now, start_embedding, stopped_job
from labeler.likeness.search_by_words import MOST_LETTERS, images_by_words, space_of_words, words_route
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.review.pages.crops import crop_figure
from labeler.review.visible import visible_marks
from labeler.statements import select

PAGE_SIZE = 48
MOST_LABELS = 500  # that are offered while typing
OWN_MARKS = 24  # of the image that is searched from
DONE = {MarkAction.ACCEPT: "Accepted", MarkAction.REJECT: "Rejected", MarkAction.RELABEL: "Relabelled"}


class SearchForm(forms.Form):
    mark = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1)
    image = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1)
    words = forms.CharField(required=False, max_length=MOST_LETTERS)
    count = forms.IntegerField(required=False, min_value=1, max_value=MOST_MARKS)
    show = forms.ChoiceField(required=False, choices=Showing.choices)
    state = forms.ChoiceField(required=False, choices=[("", "Any"), *State.choices])
    label = forms.CharField(required=False, strip=False)
    other_than = forms.CharField(required=False, strip=False)


class DecideForm(forms.Form):
    action = forms.ChoiceField(choices=MarkAction.choices)
    new_label = forms.CharField(required=False, strip=False)


@project_view(Role.VIEWER)
def search_page(request: HttpRequest, member: Member) -> HttpResponse:
    project, asked = member.project, cleaned(form := SearchForm(request.GET))
    asked["count"] = asked["count"] or PAGE_SIZE
    if asked["words"]:
        found = _by_words(member, asked)
    elif asked["image"]:
        found = _from_image(project, asked)
    else:
        found = _from_mark(member, asked)
    shown = len(found.get("crops") or found.get("tiles") or ())
    context = {
        "form": form,
        "asked": asked,
        "labels": current_labels(project).values_list("name", flat=True)[:MOST_LABELS],
        "more": min(MOST_MARKS, 2 * shown) if asked["count"] == shown < MOST_MARKS else 0,
        "by_words": bool(asked["words"]),
        "decided": ids_in(request.GET, "decided"),
    }
    return render(request, "likeness/search.html", context | found)


def _from_mark(member: Member, asked: dict[str, Any]) -> dict[str, Any]:
    """With no mark to start from, it offers the oddest."""
    project = member.project
    among = marks_shown(project, Showing(asked["show"] or Showing.STANDING), asked["label"], asked["other_than"])
    found: dict[str, Any] = {"is_prepared": bool(select(Space, project_id=project.pk, name=MARKS))}
    if not asked["mark"]:
        odd = search.oddest_marks(project, asked["count"], among)
        return found | {"crops": [(mark, crop_figure(project, mark), None) for mark in odd]}
    current = select(Mark, *search.SHOWN, id=asked["mark"], is_current=True, image__project_id=project.pk)
    source = current[0] if current else _latest_fix(member, asked["mark"])
    alike = search.similar_marks(project, source.pk, asked["count"], among)
    return found | {
        "source": source,
        "pictured": source.image,
        "source_figure": crop_figure(project, source),
        "is_new": not alike and search.vector_of_mark(project, source.pk) is None,
        "crops": [(mark, crop_figure(project, mark), likeness) for mark, likeness in alike],
    }


def _latest_fix(member: Member, mark_id: int) -> Mark:
    """What took the place of a mark that is not current, or the mark itself if nothing did."""
    marks = visible_marks(member).select_related(*search.SHOWN)
    mark = get_object_or_404(marks, pk=mark_id)
    while not mark.is_current and (fixed := marks.filter(replaces=mark).order_by("is_current", "pk").last()):
        mark = fixed
    return mark


def _from_image(project: Project, asked: dict[str, Any]) -> dict[str, Any]:
    image = get_object_or_404(project.images, pk=asked["image"])
    alike = search.similar_images(project, image.pk, asked["count"], _images_shown(project, asked))
    own = image.marks.filter(is_current=True).exclude(decision=Decision.REJECT).exclude(shape="note").named()
    source, *tiles = thumbnails(project, [image, *(one for one, _ in alike)])
    return {
        "is_prepared": project.spaces.filter(name=IMAGES).exists(),
        "source_image": image,
        "pictured": image,
        "source_figure": source[1],
        "own_crops": [(mark, crop_figure(project, mark)) for mark in own[:OWN_MARKS]],
        "is_new": not alike and search.vector_of_image(project, image.pk) is None,
        "tiles": tiles,
    }


def _by_words(member: Member, asked: dict[str, Any]) -> dict[str, Any]:
    if space_of_words(member.project) is None:
        return {"is_prepared": False}
    found = images_by_words(member, asked["words"], asked["count"], _images_shown(member.project, asked))
    tiles = thumbnails(member.project, [image for image, _ in found or []])
    return {"is_prepared": True, "is_loading": found is None, "tiles": tiles}


def _images_shown(project: Project, asked: dict[str, Any]) -> QuerySet[Image]:
    return filter_images(project, {name: asked[name] for name in ("label", "state") if asked[name]})


@project_view(Role.LEAD)
@require_POST
def prepare(request: HttpRequest, member: Member) -> HttpResponse:
    route = words_route(member.project) if "by_words" in request.POST else None
    start_embedding(member.project, member.user, route)
    return _back_to_search(request, member)


@project_view(Role.VIEWER)
@require_POST
def search_progress(request: HttpRequest, member: Member) -> HttpResponse:
    """The search page asks this once it has loaded, and then for as long as a job runs."""
    project, watched = member.project, "is_watching" in request.POST
    route = words_route(project) if "by_words" in request.POST else None
    if not watched and member.can_review:
        catch_up(project, member.user, route)
    item, stopped = embedding_now(project, route), stopped_job(project, route)
    context = {"item": item, "stopped": stopped, "has_ended": watched, "by_words": bool(route)}
    response = render(request, "likeness/progress.html", context)
    if watched and not item and not stopped and "is_empty" in request.POST:
        response["HX-Refresh"] = "true"
    return response


@project_view(Role.REVIEWER)
@require_POST
def decide(request: HttpRequest, member: Member) -> HttpResponse:
    values = cleaned(DecideForm(request.POST))
    action = MarkAction(values["action"])
    decided = decide_marks(member, ids_in(request.POST, "chosen"), action, values["new_label"])
    messages.success(request, f"{DONE[action]} {decided.count} mark{pluralize(decided.count)}.")
    for reason, count in decided.reasons[:3]:
        messages.warning(request, f"{count} {pluralize(count, 'was,were')} left alone. {reason}")
    return _back_to_search(request, member, decided=str(decided.job.pk))


def _back_to_search(request: HttpRequest, member: Member, **more: str) -> HttpResponse:
    given = QueryDict(request.POST.get("search"))
    asked = {name: given.get(name, "") for name in SearchForm.base_fields if name in given}
    return redirect(reverse("search", args=[member.project.slug], query=asked | more))
