"""The items behind each figure. Those that went wrong come first."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

from django import forms
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Count, Exists, OuterRef, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.dateformat import format as format_date
from django.utils.timezone import localtime

from labeler.datasets.figures import thumbnails
from labeler.datasets.models import Image
from labeler.paging import page_by_id
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.quality.accuracy import MAX_ATTEMPTS, attempt_case, crop_case, graded, graded_crops, passed_on
from labeler.quality.agreement import comparison_case, comparisons, load_rounds
from labeler.quality.cases import KIND_NAMES, Case, draw_case
from labeler.quality.costs import calls_of
from labeler.quality.outcomes import outcomes_case, sample_outcomes
from labeler.quality.progress import editor_reviews, finishing_reviews
from labeler.quality.scoreboard import BINS, SETS, bin_of

CASES_A_PAGE = 12
TILES_A_PAGE = 48
IN_RANGE = [MinValueValidator(datetime(2000, 1, 1, tzinfo=UTC)), MaxValueValidator(datetime(3000, 1, 1, tzinfo=UTC))]

Item = TypeVar("Item")


class ReviewsForm(forms.Form):
    name = forms.CharField(required=False)
    start = forms.DateTimeField(required=False, validators=IN_RANGE)
    end = forms.DateTimeField(required=False, validators=IN_RANGE)


class AttemptsForm(forms.Form):
    name = forms.CharField(required=False)
    image = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    among = forms.ChoiceField(required=False, choices=[("planted", "planted"), ("passed-on", "passed-on")])
    kind = forms.ChoiceField(required=False, choices=KIND_NAMES.items())


class CropsForm(forms.Form):
    name = forms.CharField()


class ComparisonsForm(forms.Form):
    first = forms.CharField(required=False)
    second = forms.CharField(required=False)
    kind = forms.ChoiceField(required=False, choices=KIND_NAMES.items())


class OutcomesForm(forms.Form):
    role = forms.ChoiceField(choices=[(role, role) for role in ("model", "judge", "image judge")])
    name = forms.CharField(strip=False)
    label = forms.CharField(required=False, strip=False)
    among = forms.ChoiceField(choices=[(name, name) for name in SETS])
    bin = forms.IntegerField(required=False, min_value=0, max_value=BINS - 1)


class JobsForm(forms.Form):
    route = forms.CharField(required=False)


@project_view(Role.LEAD)
def reviews(request: HttpRequest, member: Member) -> HttpResponse:
    project, values = member.project, asked(ReviewsForm(request.GET))
    if values["name"]:
        title = f"Images that {values['name']} reviewed in the editor"
        found = editor_reviews(project).filter(judge=values["name"])
    elif values["start"] and values["end"]:
        start, end = (format_date(localtime(values[name]), "j M Y, H:i") for name in ("start", "end"))
        title = f"Images finished from {start} to {end}"
        found = finishing_reviews(project, values["start"], values["end"])
    else:
        raise BadRequest("Name a person, or a start and an end.")
    page = page_by_id(found.select_related("image"), request.GET.get("after"), TILES_A_PAGE, newest_first=True)
    images: list[Image] = [review.image for review in page.rows]
    return render(request, "quality/images.html", {"title": title, "page": page, "tiles": thumbnails(project, images)})


@project_view(Role.LEAD)
def attempts(request: HttpRequest, member: Member) -> HttpResponse:
    name, image, among, kind = asked(AttemptsForm(request.GET)).values()
    own = (passed_on if among == "passed-on" else graded)(member.project)
    own = own.filter(**{field: value for field, value in {"user__username": name, "image": image}.items() if value})
    found = [
        attempt
        for attempt in own.select_related("image", "user")[:MAX_ATTEMPTS]
        if (among != "planted" or attempt.is_caught is not None) and (not kind or kind in attempt.mistakes)
    ]
    found.sort(key=lambda attempt: bool(attempt.is_caught) if among == "planted" else not attempt.mistakes)
    about = {"planted": "with a planted mistake", "passed-on": "passed on"}.get(among)
    return show_cases(request, member, ["Attempts on gold", name, about, KIND_NAMES.get(kind)], found, attempt_case)


@project_view(Role.LEAD)
def crops(request: HttpRequest, member: Member) -> HttpResponse:
    name = asked(CropsForm(request.GET))["name"]
    latest = graded_crops(member.project).filter(user__username=name).select_related("image")[:MAX_ATTEMPTS]
    found = sorted(latest, key=lambda attempt: bool(attempt.is_right))
    return show_cases(request, member, ["Gold in the grid", name], found, crop_case)


@project_view(Role.LEAD)
def opinions(request: HttpRequest, member: Member) -> HttpResponse:
    first, second, kind = asked(ComparisonsForm(request.GET)).values()
    found = [
        one
        for one in comparisons(load_rounds(member.project)[0])
        if first in ("", one.first.name) and second in ("", one.second.name) and (not kind or one.conflicts[kind])
    ]
    found.sort(key=lambda one: not one.conflicts)
    title = ["Blind reviews", " and ".join(filter(None, [first, second])), KIND_NAMES.get(kind)]
    return show_cases(request, member, title, found, comparison_case)


@project_view(Role.LEAD)
def outcomes(request: HttpRequest, member: Member) -> HttpResponse:
    role, name, label, among, number = asked(OutcomesForm(request.GET)).values()
    by_image = defaultdict(list)
    for one in sorted(sample_outcomes(member.project).outcomes, key=lambda one: one.said_yes == one.is_right):
        is_chosen = label in ("", one.label) and number in (None, bin_of(one)) and SETS[among](one)
        if is_chosen and (one.role, one.name) == (role, name):
            by_image[one.image].append(one)
    about = {
        "said-yes": "marks that it made" if role == "model" else "what it accepted",
        "right": "what people kept",
        "wrong": "what people found wrong",
        "scored": "marks with a score" if number is None else f"scores from {number / BINS} to {(number + 1) / BINS}",
    }
    found = list(by_image.items())
    return show_cases(request, member, [name, label, about[among]], found, lambda item: outcomes_case(*item))


@project_view(Role.LEAD)
def spending(request: HttpRequest, member: Member) -> HttpResponse:
    route = asked(JobsForm(request.GET))["route"]
    calls = calls_of(member.project).filter(**{"route": route} if route else {})
    jobs = member.project.jobs.filter(Exists(calls.filter(job=OuterRef("pk"))))
    page = page_by_id(jobs, request.GET.get("after"), TILES_A_PAGE, newest_first=True)
    sums = calls.filter(job__in=page.rows).values_list("job").annotate(Count("pk"), Sum("seconds"), Sum("cost"))
    by_job = {job: rest for job, *rest in sums}
    rows = [(job, *by_job[job.pk]) for job in page.rows]
    return render(request, "quality/spending.html", {"route": route, "page": page, "rows": rows})


def asked(form: forms.Form) -> dict[str, Any]:
    """The values of a link's query. Only a mangled link has wrong ones, so those give status 400."""
    if not form.is_valid():
        raise BadRequest(form.errors.as_text())
    return form.cleaned_data


def show_cases(
    request: HttpRequest,
    member: Member,
    title: list[Any],
    items: Sequence[Item],
    case_of: Callable[[Item], Case],
    back: tuple[str, str] | None = None,
) -> HttpResponse:
    page = Paginator(items, CASES_A_PAGE).get_page(request.GET.get("page"))
    cases = [draw_case(member.project, case_of(item)) for item in page]
    return render(
        request,
        "quality/cases.html",
        {"title": " · ".join(filter(None, title)), "page": page, "cases": cases, "back": back},
    )
