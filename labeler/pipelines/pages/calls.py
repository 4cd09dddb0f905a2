from django import forms
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from labeler.forms import cleaned
from labeler.paging import page_by_id
from labeler.pipelines.models import Spending
from labeler.pipelines.start_plans import change_budget
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role


class BudgetForm(forms.Form):
    budget = forms.FloatField(min_value=0)


@project_view(Role.VIEWER)
def calls(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    job = get_object_or_404(member.project.jobs, pk=job_id)
    sums = {f"all_{name}": Sum(name) for name in ("input_tokens", "output_tokens", "cost", "seconds")}
    context = {
        "job": job,
        "spending": Spending.objects.filter(job=job).first(),
        "totals": job.calls.values("route", "outcome").annotate(count=Count("pk"), **sums).order_by("route", "outcome"),
        "page": page_by_id(job.calls.all(), request.GET.get("after"), 50),
    }
    return render(request, "pipelines/calls.html", context)


@project_view(Role.LEAD)
@require_POST
def raise_budget(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    job = get_object_or_404(member.project.jobs, pk=job_id)
    budget = cleaned(BudgetForm(request.POST))["budget"]
    if spending := Spending.objects.filter(job=job).first():
        change_budget(spending, budget)
    return redirect("job", member.project.slug, job.pk)
