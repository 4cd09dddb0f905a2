from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from judging.errors import Refused
from labeler.datasets.figures import thumbnails
from labeler.datasets.filters import FilterForm, describe_filters, filter_images
from labeler.datasets.labels import current_labels
from labeler.datasets.tallies import count_states
from labeler.forms import cleaned, ids_in
from labeler.gallery.bulk import Action, start_bulk
from labeler.paging import page_by_name
from labeler.pipelines.routes import routes_for
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.review.gold.keys import add_gold, remove_gold
from labeler.review.pages.queues import QueueForm

PAGE_SIZE = 48
MAX_COUNTED = 1000  # matches of a filter, since counting them all would cost more the larger the project
GOLD_ACTIONS = {"add-gold": "Make gold", "remove-gold": "Stop using as gold"}
ACTIONS = [*Action.choices, ("models", "Run models…"), *GOLD_ACTIONS.items()]


class BulkForm(forms.Form):
    action = forms.ChoiceField(choices=ACTIONS)
    comment = forms.CharField(required=False)


@project_view(Role.VIEWER)
def gallery(request: HttpRequest, member: Member) -> HttpResponse:
    project, form = member.project, FilterForm(request.GET)
    filters = form.filters() if form.is_valid() else {}
    images = filter_images(project, filters) if form.is_valid() else project.images.none()
    page = page_by_name(images, request.GET.get("after"), PAGE_SIZE)
    count = images.order_by("name").values("pk")[: MAX_COUNTED + 1].count() if filters else 0
    people = project.memberships.values_list("user__username", flat=True)
    context = {
        "form": form,
        "query": urlencode(filters),
        "description": describe_filters(filters),
        "page": page,
        "count": count if filters or form.errors else count_states(project).total(),
        "is_more": bool(filters) and count > MAX_COUNTED,
        "max_counted": MAX_COUNTED,
        "tiles": thumbnails(project, page.rows),
        "labels": current_labels(project)[:500],
        "people": sorted({*people, member.user.username, *_route_names(project)}),
        "actions": ACTIONS,
        "queue_form": QueueForm(auto_id="queue-%s"),
    }
    return render(request, "gallery/gallery.html", context)


@project_view(Role.REVIEWER)
def walk(request: HttpRequest, member: Member) -> HttpResponse:
    """Open the filter's next image in the editor, which comes back here."""
    project, form = member.project, FilterForm(request.GET)
    if not form.is_valid():
        return redirect(reverse("gallery", args=[project.slug], query=request.GET))
    filters = form.filters()
    if following := page_by_name(filter_images(project, filters), request.GET.get("after"), 1).rows:
        return redirect(reverse("edit-image", args=[project.slug, following[0].pk], query=filters | {"walk": ""}))
    messages.success(request, f"That was the last image{f' with {describe_filters(filters)}' if filters else ''}.")
    return redirect("overview", project.slug)


@project_view(Role.LEAD)
@require_POST
def bulk(request: HttpRequest, member: Member) -> HttpResponse:
    values = cleaned(BulkForm(request.POST))
    filters = FilterForm(QueryDict(request.POST.get("filters"))).filters()
    images = filter_images(member.project, filters)
    if request.POST.get("scope") != "all":
        images = images.filter(pk__in=ids_in(request.POST, "image"))
    if not images.exists():
        raise Refused("Select some images first.")
    if values["action"] in GOLD_ACTIONS:
        change, now = (add_gold, "gold") if values["action"] == "add-gold" else (remove_gold, "no longer gold")
        count = change(member.project, images)
        messages.success(request, f"{count:,} image{pluralize(count, ' is,s are')} now {now}.")
        return redirect("gold", member.project.slug)
    if values["action"] == "models":
        chosen = {} if request.POST.get("scope") == "all" else {"image": ids_in(request.POST, "image")}
        return redirect(reverse("models", args=[member.project.slug], query={"filters": urlencode(filters), **chosen}))
    job = start_bulk(member, images, Action(values["action"]), filters, values["comment"])
    return redirect("job", member.project.slug, job.pk)


def _route_names(project: Project) -> list[str]:
    try:
        return list(routes_for(project))
    except Refused:  # a mistake in the operator's file must not close the gallery
        return []
