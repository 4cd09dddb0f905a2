from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.encoding import iri_to_uri
from django.views.decorators.http import require_POST

from labeler.datasets.filters import FilterForm
from labeler.datasets.models import State
from labeler.forms import cleaned, ids_in
from labeler.paging import page_by_name
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.review import end_rounds
from labeler.review.leases import skips_of
from labeler.review.models import Lease, Order, Queue
from labeler.review.own_work import drafts_in
from labeler.review.queues import add_queue, default_queue, estimate_left


class QueueForm(forms.Form):
    name = forms.CharField(max_length=80)
    order = forms.TypedChoiceField(choices=Order, coerce=Order)
    opinions = forms.IntegerField(
        min_value=1,
        max_value=9,
        initial=1,
        label="Reviews of each image",
        help_text="Above 1, reviewers do not see each other's work, and a lead settles disagreements.",
    )


def chosen_queue(project: Project, data: QueryDict) -> Queue:
    chosen = ids_in(data, "queue")
    return get_object_or_404(project.queues, pk=chosen[0]) if chosen else default_queue(project)


@project_view(Role.VIEWER)
def queues(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    listed = [default_queue(project), *project.queues.order_by("name")]
    drafts = drafts_in(member).select_related("image", "attempt")
    disputes = page_by_name(project.images.filter(state=State.DISPUTED), request.GET.get("after"), 50)
    context = {
        "queues": [(queue, *((None, True) if member.is_tested else estimate_left(queue))) for queue in listed],
        "disputes": None if member.is_tested else disputes,
        "tally": _tally(member) if member.is_tested else None,
        "skipped": skips_of(member.user, project).count(),
        "drafts": (drafts if member.is_tested else drafts.filter(attempt=None)).defer("work").order_by("-saved")[:50],
        "has_audits": project.certificates.filter(stage="auditing", budget__gt=0).exists(),
        "queue_form": QueueForm(),
    }
    return render(request, "review/queues.html", context)


def _tally(member: Member) -> int:
    """How many images they have submitted, gold among them. The project's own counts would not move for gold."""
    in_editor = Lease.objects.filter(user=member.user, image__project=member.project, marks__isnull=True)
    return in_editor.exclude(digest="").values("image").distinct().count()


@project_view(Role.LEAD)
@require_POST
def save_queue(request: HttpRequest, member: Member) -> HttpResponse:
    filters = FilterForm(QueryDict(request.POST.get("filters"))).filters()
    queue = add_queue(member.project, filters=filters, **cleaned(QueueForm(request.POST)))
    messages.success(request, f"The queue “{queue.name}” is ready.")
    return redirect("queues", member.project.slug)


@project_view(Role.LEAD)
@require_POST
def delete_queue(request: HttpRequest, member: Member, queue_id: int) -> HttpResponse:
    end_rounds.delete_queue(get_object_or_404(member.project.queues, pk=queue_id))
    messages.success(request, "The queue is deleted. Its reviews are kept.")
    return redirect("queues", member.project.slug)


@project_view(Role.REVIEWER)
@require_POST
def unskip(request: HttpRequest, member: Member) -> HttpResponse:
    skips_of(member.user, member.project).delete()
    if (back := request.POST.get("back", "")).startswith(reverse("overview", args=[member.project.slug])):
        return redirect(iri_to_uri(back))
    return redirect(reverse("review", args=[member.project.slug], query={"queue": ids_in(request.POST, "queue")}))
