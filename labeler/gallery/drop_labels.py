"""Dropping a label, which is here since it rejects the label's marks in bulk."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST
from pydantic import Field
from rest_framework.request import Request

from labeler.api import Resource, endpoint
from labeler.datasets.define_labels import mark_dropped
from labeler.datasets.filters import filter_marks
from labeler.datasets.models import Label
from labeler.gallery.bulk import Action, start_bulk
from labeler.jobs.api import JobResource, describe_job
from labeler.jobs.models import Job
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role


class DroppedLabel(Resource):
    job: JobResource | None = Field(description="It rejects the label's undecided marks. Null if there are none.")


@transaction.atomic
def drop_label(member: Member, label: Label) -> Job | None:
    """Drops it, and starts a job that rejects its undecided marks, so that nobody has to review them."""
    filters = {"label": mark_dropped(label).name}
    undecided = filter_marks(member.project, filters).filter(decision="")
    images = member.project.images.filter(pk__in=undecided.values("image"))
    if not images.exists():
        return None
    return start_bulk(member, images, Action.REJECT_MARKS, filters, "Its label was dropped.")


@project_view(Role.LEAD)
@require_POST
def drop(request: HttpRequest, member: Member, label_id: int) -> HttpResponse:
    label = get_object_or_404(Label, project=member.project, pk=label_id)
    rest = " A job is rejecting those that are undecided." if drop_label(member, label) else ""
    messages.success(request, f"“{label.name}” is dropped, and exports leave its marks out.{rest}")
    return redirect("labels", member.project.slug)


@endpoint("POST", Role.LEAD)
def drop_a_label(request: Request, member: Member, label_id: int) -> DroppedLabel:
    """Drop a label.

    Exports leave its marks out, its undecided ones are rejected, and those that models and files bring later are not
    stored. Adding the label again ends that.
    """
    job = drop_label(member, get_object_or_404(Label, project=member.project, pk=label_id))
    return DroppedLabel(job=describe_job(job) if job else None)
