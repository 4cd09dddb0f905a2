from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from labeler.datasets.models import State
from labeler.datasets.tallies import count_states
from labeler.forms import cleaned
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.review.roles import people_with
from labeler.teamwork.approval_rules import set_rule
from labeler.teamwork.approve_in_bulk import start_approving
from labeler.teamwork.my_work import count_to_approve

APPROVERS = [("lead", "A lead"), ("anyone", "Any other reviewer")]


class RuleForm(forms.Form):
    person: "forms.ModelChoiceField[Any]" = forms.ModelChoiceField(
        None, required=False, empty_label="Every reviewer", label="Whose work"
    )
    queue: "forms.ModelChoiceField[Any]" = forms.ModelChoiceField(
        None, required=False, empty_label="The whole project", label="In"
    )
    percent = forms.FloatField(
        min_value=0,
        max_value=100,
        initial=100,
        label="Per cent of their images",
        help_text="Drawn at random. 0 frees one person from the rule for every reviewer.",
    )
    approver = forms.ChoiceField(choices=APPROVERS, label="Approved by")

    def __init__(self, project: Project, *args: Any) -> None:
        super().__init__(*args)
        fields: dict[str, Any] = self.fields
        fields["person"].queryset = people_with(Role.REVIEWER, project.pk)
        fields["queue"].queryset = project.queues.filter(opinions=1).order_by("name")
        fields["queue"].label_from_instance = lambda queue: queue.name


@project_view(Role.LEAD)
def approval(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        values = cleaned(RuleForm(project, request.POST))
        set_rule(project, values["queue"], values["person"], values["percent"] / 100, values["approver"] == "lead")
        messages.success(request, "The rule holds for work that is submitted from now on.")
        return redirect("approval", project.slug)
    rules = project.approval_rules.select_related("user", "queue").order_by("pk")
    context = {
        "rules": [(rule, f"{rule.share * 100:g}") for rule in rules],
        "form": RuleForm(project),
        "waiting": count_states(project)[State.PENDING],
        "is_any_theirs": count_to_approve(member) > 0,
    }
    return render(request, "teamwork/approval.html", context)


@project_view(Role.LEAD)
@require_POST
def delete_rule(request: HttpRequest, member: Member, rule_id: int) -> HttpResponse:
    get_object_or_404(member.project.approval_rules, pk=rule_id).delete()
    messages.success(request, "The rule is removed. Work that awaits approval still does.")
    return redirect("approval", member.project.slug)


@project_view(Role.LEAD)
@require_POST
def approve_all(request: HttpRequest, member: Member) -> HttpResponse:
    return redirect("job", member.project.slug, start_approving(member).pk)
