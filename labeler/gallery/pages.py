from django import forms
from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from judging.errors import Refused
from labeler.datasets.figures import thumbnails
from labeler.datasets.filter_attributes import suggested_conditions
from labeler.datasets.filters import FilterForm, count_up_to, describe_filters, filter_images
from labeler.datasets.labels import current_labels
from labeler.datasets.models.images import ImageTag
from labeler.datasets.sort_images import CHANGED_BY_REVIEWS, Sort, page_in_order
from labeler.datasets.special_work import has_findings
from labeler.datasets.tallies import count_states
from labeler.forms import cleaned, ids_in
from labeler.gallery.arrange_images import Arrangement, start_arranging
from labeler.gallery.bulk import Action, start_bulk
from labeler.gallery.count_labels import count_by_split
from labeler.gallery.read_choices import empty_queue_form, read_choice
from labeler.jobs.kinds import kinds_where
from labeler.pipelines.routes import routes_for
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.review.gold.keys import add_gold, remove_gold
from labeler.versions.histograms import histogram_of

PAGE_SIZE = 48
TILE_COLUMNS = (
    "project",
    "name",
    "sha256",
    "width",
    "height",
    "split",
    "state",
    "is_open",
    "judge_rejected",
    "findings",
)
MAX_COUNTED = 1000  # matches of a filter, since counting them all would cost more the larger the project
GOLD_ACTIONS = {"add-gold": "Make gold", "remove-gold": "Stop using as gold"}
ON_PAGES = {"models": "Run models…", "assign": "Assign to people…"}  # by the names of their pages
ACTIONS = [*Action.choices, *Arrangement.choices, *ON_PAGES.items(), *GOLD_ACTIONS.items()]
MOST_SUGGESTED = 500
IMPORTS = 100  # the latest, to choose among


class BulkForm(forms.Form):
    action = forms.ChoiceField(choices=ACTIONS)
    comment = forms.CharField(required=False)
    split = forms.CharField(required=False)
    shares = forms.CharField(required=False)
    tag = forms.CharField(required=False)


@project_view(Role.VIEWER)
def gallery(request: HttpRequest, member: Member) -> HttpResponse:
    project, chosen = member.project, read_choice(request.GET)
    filters = chosen.filters
    images = project.images.none() if chosen.errors else filter_images(project, filters)
    page = page_in_order(
        images.only(*TILE_COLUMNS), project.images.all(), chosen.sort, request.GET.get("after", ""), PAGE_SIZE
    )
    if chosen.errors or not (page.next or "after" in request.GET):
        count = len(page.rows)
    else:
        count = count_up_to(project, filters, MAX_COUNTED + 1) if filters else count_states(project).total()
    context = {
        "chosen": chosen,
        "more_fields": chosen.more_fields(with_findings=has_findings(project)),
        "query": urlencode(filters),
        "description": describe_filters(filters),
        "page": page,
        "count": count,
        "is_more": bool(filters) and count > MAX_COUNTED,
        "max_counted": MAX_COUNTED,
        "tiles": thumbnails(project, page.rows),
        "actions": ACTIONS,
        "queue_form": empty_queue_form(),
    }
    return render(request, "gallery/gallery.html", context)


@project_view(Role.VIEWER)
def suggestions(request: HttpRequest, member: Member) -> HttpResponse:
    """What the filter's fields offer. The page asks for it when someone first goes to one."""
    project = member.project
    people = project.memberships.values_list("user__username", flat=True)
    tags = ImageTag.objects.filter(image__project=project, image__binned=0).order_by("name").distinct()
    imports = project.jobs.filter(kind__in=kinds_where(lambda kind: kind.adds_images)).order_by("-pk")
    lists = {
        "labels": current_labels(project).values_list("name", flat=True)[:MOST_SUGGESTED],
        "people": sorted({*people, member.user.username, *_route_names(project)}),
        "attributes": suggested_conditions(project),
        "image-tags": tags.values_list("name", flat=True)[:MOST_SUGGESTED],
    }
    brought = imports.filter(Exists(project.images.filter(job=OuterRef("pk"))))[:IMPORTS]
    return render(request, "gallery/suggestions.html", {"lists": lists, "imports": brought})


@project_view(Role.VIEWER)
def by_label(request: HttpRequest, member: Member) -> HttpResponse:
    project, filters = member.project, FilterForm(request.GET).filters()
    only_accepted = request.GET.get("marks") == "accepted"
    counts = count_by_split(project, filters, only_accepted=only_accepted, estimate="exact" not in request.GET)
    histogram = histogram_of(counts.marks, list(counts.images))
    wider = urlencode({name: value for name, value in filters.items() if name != "label"})
    context = {
        "histogram": histogram,
        "splits": [(split, counts.images.get(split, 0)) for split in histogram.splits],
        "is_exact": counts.is_exact,
        "only_accepted": only_accepted,
        "query": urlencode(filters),
        "description": describe_filters(filters),
        "gallery": f"{reverse('gallery', args=[project.slug])}?{wider}{'&' * bool(wider)}",
    }
    return render(request, "gallery/by_label.html", context)


@project_view(Role.REVIEWER)
def walk(request: HttpRequest, member: Member) -> HttpResponse:
    """Open the filter's next image in the editor, which comes back here."""
    project, chosen = member.project, read_choice(request.GET)
    if chosen.errors:
        return redirect(reverse("gallery", args=[project.slug], query=request.GET))
    # Reviewing an image changes its sureness and its marks, so a walk in such an order would lose its place.
    filters, sort = chosen.filters, Sort.NAME if chosen.sort in CHANGED_BY_REVIEWS else chosen.sort
    images = filter_images(project, filters)
    if following := page_in_order(images, project.images.all(), sort, request.GET.get("after", ""), 1).rows:
        editor = reverse("edit-image", args=[project.slug, following[0].pk])
        return redirect(f"{editor}?{chosen.query}{'&' * bool(chosen.query)}walk=")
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
    if values["action"] in ON_PAGES:
        chosen = {} if request.POST.get("scope") == "all" else {"image": ids_in(request.POST, "image")}
        query = {"filters": urlencode(filters), **chosen}
        return redirect(reverse(values["action"], args=[member.project.slug], query=query))
    if values["action"] in Arrangement.values:
        action = Arrangement(values["action"])
        value = values[{Arrangement.SET_SPLIT: "split", Arrangement.DEAL_SPLITS: "shares"}.get(action, "tag")]
        job = start_arranging(member.project, member.user, images, action, value)
    else:
        job = start_bulk(member, images, Action(values["action"]), filters, values["comment"])
    return redirect("job", member.project.slug, job.pk)


def _route_names(project: Project) -> list[str]:
    try:
        return list(routes_for(project))
    except Refused:  # a mistake in the operator's file must not close the gallery
        return []
