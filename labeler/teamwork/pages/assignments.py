from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from labeler.datasets.filters import FilterForm, describe_filters, filter_images
from labeler.datasets.models import Image
from labeler.forms import cleaned, ids_in
from labeler.paging import page_by_id
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.review.models import Order
from labeler.review.queues import queue_images
from labeler.review.roles import people_with
from labeler.teamwork import assign_work
from labeler.teamwork.progress import progress_by_person, progress_of
from labeler.teamwork.watch_work import finish_if_done

WAYS = [("", "Shared: they all take from the whole"), ("yes", "Divided: each gets an equal part")]


class TermsForm(forms.Form):
    name = forms.CharField(max_length=80)
    people: "forms.ModelMultipleChoiceField[Any]" = forms.ModelMultipleChoiceField(
        None, widget=forms.CheckboxSelectMultiple, error_messages={"required": "Choose at least one person."}
    )
    is_divided = forms.BooleanField(required=False, widget=forms.Select(choices=WAYS), label="Among them")
    due = forms.DateField(required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    note = forms.CharField(required=False, max_length=2000, widget=forms.Textarea({"rows": 2}))

    def __init__(self, member: Member, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        team = people_with(Role.REVIEWER, member.project.pk).values("pk")
        assigned = [user.pk for user in self.initial.get("people", [])]
        everyone = people_with(Role.REVIEWER, member.project.pk, with_operators=True)
        field: Any = self.fields["people"]
        field.queryset = everyone.filter(Q(pk__in=team) | Q(pk__in=[member.user.pk, *assigned]))

    def terms(self) -> assign_work.Terms:
        return assign_work.Terms(**cleaned(self))


class SelectionForm(forms.Form):
    order = forms.TypedChoiceField(
        choices=Order, coerce=Order, required=False, empty_value=Order.NAME, initial=Order.NAME
    )
    with_finished = forms.BooleanField(required=False)


@project_view(Role.LEAD)
def assignments(request: HttpRequest, member: Member) -> HttpResponse:
    every = member.project.assignments.all()
    for assignment in every.filter(ended=None):
        finish_if_done(assignment)
    ended = page_by_id(every.exclude(ended=None), request.GET.get("after"), 20, newest_first=True)
    context = {
        "open": [progress_of(one) for one in every.filter(ended=None).order_by("-pk")],
        "ended": [progress_of(one) for one in ended.rows],
        "page": ended,
    }
    return render(request, "teamwork/assignments.html", context)


@project_view(Role.LEAD)
def assign(request: HttpRequest, member: Member) -> HttpResponse:
    """The address names a `queue`, or the gallery's `filters` and any ticked `image`s."""
    project, chosen = member.project, ids_in(request.GET, "queue")
    queue = get_object_or_404(project.queues, pk=chosen[0]) if chosen else None
    filters, ticked = FilterForm(QueryDict(request.GET.get("filters"))).filters(), ids_in(request.GET, "image")
    selection = filter_images(project, filters)
    selection = selection.filter(pk__in=ticked) if ticked else selection

    def images(order: Order = Order.NAME, with_finished: bool = False) -> QuerySet[Image]:
        return queue_images(queue) if queue else assign_work.selected(selection, order, with_finished=with_finished)

    if request.method == "POST":
        terms = TermsForm(member, request.POST).terms()
        made = assign_work.assign(member, images(**cleaned(SelectionForm(request.POST))), terms, queue)
        messages.success(request, f"“{made.name}” is assigned.")
        return redirect("assignment", project.slug, made.pk)
    free, is_selection = assign_work.unassigned(images()).count(), bool(filters or ticked)
    context = {
        "form": TermsForm(member, initial={"name": queue.name if queue else ""}),
        "selection_form": SelectionForm(),
        "queue": queue,
        "queues": [] if is_selection else project.queues.order_by("name"),
        "description": "the ticked images" if ticked else describe_filters(filters),
        "free": free,
        "taken": images().count() - free,
        "finished": assign_work.unassigned(images(with_finished=True)).count() - free,
    }
    return render(request, "teamwork/assign.html", context)


@project_view(Role.LEAD)
def assignment(request: HttpRequest, member: Member, assignment_id: int) -> HttpResponse:
    shown = get_object_or_404(member.project.assignments, pk=assignment_id)
    finish_if_done(shown)
    progress = progress_of(shown)
    initial = vars(shown) | {"people": progress.people, "is_divided": "yes" if shown.is_divided else ""}
    if request.method == "POST":
        terms = TermsForm(member, request.POST, initial=initial).terms()
        assign_work.reassign(member, shown, terms, even_out="even_out" in request.POST)
        messages.success(request, "The assignment is changed.")
        return redirect("assignment", member.project.slug, shown.pk)
    context = {
        "assignment": shown,
        "progress": progress,
        "people": [] if shown.ended else progress_by_person(shown),
        "form": TermsForm(member, initial=initial),
    }
    return render(request, "teamwork/assignment.html", context)


@project_view(Role.LEAD)
@require_POST
def end_assignment(request: HttpRequest, member: Member, assignment_id: int) -> HttpResponse:
    assign_work.end_assignment(get_object_or_404(member.project.assignments, pk=assignment_id))
    messages.success(request, "The assignment has ended. What was left of it is open to everyone.")
    return redirect("assignments", member.project.slug)
