from datetime import date

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from labeler.forms import cleaned
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.teamwork.report import COLUMNS, as_csv, span_of, totals_of, work_by_day


class SpanForm(forms.Form):
    first = forms.DateField(required=False, label="From", widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    last = forms.DateField(required=False, label="To", widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))


@project_view(Role.REVIEWER)
def report(request: HttpRequest, member: Member) -> HttpResponse:
    first, last = span_of(**cleaned(SpanForm(request.GET)))
    if "csv" in request.GET:
        return csv_response(member, first, last)
    lines = work_by_day(member, first, last)
    people = [(total, [line for line in lines if line.person == total.person][::-1]) for total in totals_of(lines)]
    context = {"form": SpanForm(initial={"first": first, "last": last}), "columns": COLUMNS.values(), "people": people}
    return render(request, "teamwork/report.html", context)


def csv_response(member: Member, first: date, last: date) -> HttpResponse:
    disposition = content_disposition_header(True, f"{member.project.slug}-work-{first}-to-{last}.csv")
    text = as_csv(work_by_day(member, first, last))
    return HttpResponse(text, "text/csv; charset=utf-8", headers={"Content-Disposition": disposition})
