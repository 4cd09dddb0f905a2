from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from labeler.certificates.api import find_certificate
from labeler.certificates.audits import ask_for_audits, audits_left, audits_left_in
from labeler.certificates.evidence import prospects_of, what_would_help
from labeler.certificates.forms import AuditsForm, RevocationForm, SampleForm, TermsForm
from labeler.certificates.freeze_marks import FILTERS, start_certificate
from labeler.certificates.issue_certificates import issue_certificate, revoke_certificate
from labeler.certificates.missed import draw_sample, unchecked_images
from labeler.certificates.models import Certificate, Stage, Unit
from labeler.certificates.plot import error_plot
from labeler.certificates.records import claim_of, record_of
from labeler.datasets.filters import FilterForm
from labeler.datasets.labels import current_labels
from labeler.forms import cleaned
from labeler.jobs.progress import progress_of
from labeler.paging import page_by_id
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.review.pages.editor import editor_config

PAGE_SIZE = 30
MAX_LABELS = 500
MAX_LISTED = 5


@project_view(Role.VIEWER)
def certificates(request: HttpRequest, member: Member) -> HttpResponse:
    project, filters = member.project, FilterForm()
    page = page_by_id(project.certificates.all(), request.GET.get("after"), PAGE_SIZE, newest_first=True)
    context = {
        "page": page,
        "rows": [(row, claim_of(row)) for row in page.rows],
        "audits_left": audits_left(project, member.user),
        "terms_form": TermsForm(initial={"decision": request.GET.get("unit")}),
        "filter_fields": [filters[name] for name in FILTERS],
        "labels": current_labels(project)[:MAX_LABELS],
    }
    return render(request, "certificates/certificates.html", context)


@project_view(Role.LEAD)
@require_POST
def start(request: HttpRequest, member: Member) -> HttpResponse:
    terms = TermsForm(request.POST).terms(FilterForm(request.POST).filters())
    return _show(start_certificate(member.project, member.user, **terms))


@project_view(Role.VIEWER)
def certificate(request: HttpRequest, member: Member, certificate_id: int) -> HttpResponse:
    found = find_certificate(member, certificate_id)
    record, unchecked = record_of(found), unchecked_images(found)
    context = {
        "certificate": found,
        "record": record,
        "evidence": record.evidence,
        "plot": record.evidence and error_plot(found, record.evidence),
        "progress": found.job and progress_of([found.job])[0],
        "unchecked": unchecked.count(),
        "next_unchecked": unchecked.order_by("name")[:MAX_LISTED],
        "audits_form": AuditsForm(),
        "sample_form": SampleForm(),
        "revocation_form": RevocationForm(),
    }
    if found.stage == Stage.AUDITING and (evidence := record.evidence):
        prospects, waiting = prospects_of(found, evidence), found.budget - evidence.audits - evidence.skipped
        context |= {
            "can_audit": member.can_review and audits_left_in(found, member.user) > 0,
            "prospects": [(prospect, prospect.audits - waiting) for prospect in prospects],
            "advice": what_would_help(found, evidence, prospects),
        }
    return render(request, "certificates/certificate.html", context)


@project_view(Role.LEAD)
@require_POST
def ask(request: HttpRequest, member: Member, certificate_id: int) -> HttpResponse:
    found = find_certificate(member, certificate_id)
    ask_for_audits(found, cleaned(AuditsForm(request.POST))["audits"])
    messages.success(request, "The audits are in the queue. Those on assigned images go only to their people.")
    return _show(found)


@project_view(Role.LEAD)
@require_POST
def issue(request: HttpRequest, member: Member, certificate_id: int) -> HttpResponse:
    return _show(issue_certificate(find_certificate(member, certificate_id), member.user))


@project_view(Role.LEAD)
@require_POST
def revoke(request: HttpRequest, member: Member, certificate_id: int) -> HttpResponse:
    found = find_certificate(member, certificate_id)
    return _show(revoke_certificate(found, member.user, cleaned(RevocationForm(request.POST))["reason"]))


@project_view(Role.LEAD)
@require_POST
def sample(request: HttpRequest, member: Member, certificate_id: int) -> HttpResponse:
    found = find_certificate(member, certificate_id)
    return _show(draw_sample(found, cleaned(SampleForm(request.POST))["images"]))


@project_view(Role.REVIEWER)
def audit(request: HttpRequest, member: Member) -> HttpResponse:
    """Leads to the audits of whole images when only those are left."""
    marks, images = (audits_left(member.project, member.user, unit) for unit in (Unit.MARKS, Unit.IMAGES))
    if images and not marks:
        return redirect("audit-images", member.project.slug)
    return render(request, "certificates/audit.html")


@project_view(Role.REVIEWER)
def audit_images(request: HttpRequest, member: Member) -> HttpResponse:
    """The editor, fed with the images that were drawn."""
    project = member.project
    if request.GET.get("part") == "empty":
        left = audits_left(project, member.user, Unit.IMAGES)
        return render(request, "certificates/no_audits.html", {"left": left})
    config = editor_config(member) | {
        "next": reverse("api-take-image-audit", args=[project.slug]),
        "empty": f"{request.path}?part=empty",
    }
    return render(request, "review/editor.html", {"config": config, "queue": {"name": "Audits"}})


def _show(found: Certificate) -> HttpResponse:
    return redirect("certificate", found.project.slug, found.pk)
