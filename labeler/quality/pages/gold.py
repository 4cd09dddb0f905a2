from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from labeler.datasets.figures import thumbnails
from labeler.forms import cleaned, ids_in
from labeler.paging import page_by_name
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.quality.accuracy import results_by_image
from labeler.review.gold.keys import MAX_GOLD, MAX_RATE, add_gold, gold_images, remove_gold, set_rates, with_key

PAGE_SIZE = 24


class RatesForm(forms.Form):
    rate = forms.FloatField(min_value=0, max_value=100 * MAX_RATE, label="Gold in each queue, %")
    planted = forms.FloatField(min_value=0, max_value=100, label="Of that, with a planted mistake, %")


class DrawForm(forms.Form):
    count = forms.IntegerField(min_value=1, max_value=MAX_GOLD, initial=20, label="How many images")


@project_view(Role.LEAD)
def gold(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        values = cleaned(RatesForm(request.POST))
        set_rates(project, values["rate"] / 100, values["planted"] / 100)
        messages.success(request, "Gold is mixed into reviewers' queues." if values["rate"] else "No gold is mixed in.")
        return redirect("gold", project.slug)
    images = gold_images(project)
    page = page_by_name(images, request.GET.get("after"), PAGE_SIZE)
    usable = set(with_key(images.filter(pk__in=[image.pk for image in page.rows])).values_list("pk", flat=True))
    results = results_by_image(project, page.rows)
    rates = {"rate": f"{100 * project.gold_rate:g}", "planted": f"{100 * project.planted_rate:g}"}
    context = {
        "count": images.count(),
        "page": page,
        "tiles": [(i, figure, i.pk in usable, *results[i.pk]) for i, figure, _ in thumbnails(project, page.rows)],
        "rates_form": RatesForm(initial=rates),
        "draw_form": DrawForm(),
        "has_reviewers": project.memberships.filter(role=Role.REVIEWER).exists(),
    }
    return render(request, "quality/gold.html", context)


@project_view(Role.LEAD)
@require_POST
def change_gold(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if removed := ids_in(request.POST, "remove"):
        remove_gold(project, project.images.filter(pk__in=removed))
        messages.success(request, "That image is no longer gold, and attempts on it no longer count.")
    else:
        count = add_gold(project, project.images.all(), cleaned(DrawForm(request.POST))["count"])
        messages.success(request, f"{count:,} more image{pluralize(count, ' is,s are')} gold.")
    return redirect("gold", project.slug)
