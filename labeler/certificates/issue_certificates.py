"""Issuing a certificate, and revoking it. Each is a job with one item an image."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from judging.certify.slices import weigh
from judging.errors import Refused
from labeler.accounts.models import User
from labeler.certificates.audits import lock_for_audits
from labeler.certificates.evidence import load_draws, prospects_of, undecided_entries, weigh_audits, what_would_help
from labeler.certificates.job_kinds import CERTIFY, REVOKE
from labeler.certificates.models import Certificate, Entry, Stage
from labeler.certificates.whole_images import as_frozen, grade_audits
from labeler.datasets.change_images import change_image
from labeler.datasets.filter_attributes import lacks_attributes
from labeler.datasets.labels import lock_project
from labeler.datasets.models import Decision, Image, Review, State
from labeler.errors import Conflict
from labeler.events.record_events import record_event
from labeler.jobs.control import add_items, cancel_job, start_job
from labeler.jobs.kinds import JobKind, Skipped, Store
from labeler.jobs.models import Item, Job
from labeler.review.record_reviews import accepted, record_review
from labeler.review.submission import MarkVerdict, Submission

NOT_PROVED = "The audits do not yet prove the bound for any slice."
AT_ONCE = 10_000  # the largest frozen set that a request goes through. A job's first item does any other.


@transaction.atomic
def issue_certificate(certificate: Certificate, user: User | None) -> Certificate:
    """Decides the largest slice that meets the bound. The rest stays in people's queues."""
    certificate = _locked_for_issue(certificate)
    if certificate.is_issuing:
        return certificate
    if certificate.is_on_images:
        grade_audits(certificate)
    # What fails even with nothing decided since the freeze is refused now, since that check reads only the audits.
    if certificate.marks > AT_ONCE and weigh(certificate.terms, load_draws(certificate)).best is None:
        raise Refused(f"{NOT_PROVED} Its page says what would help.")
    _start(certificate, CERTIFY, "Apply", user, _cover)
    return certificate


@transaction.atomic
def revoke_certificate(certificate: Certificate, user: User | None, reason: str) -> Certificate:
    """Makes its marks undecided again. What people have said of them stays, and so do the audits.

    Revoking again finishes a revocation whose job was stopped.
    """
    certificate = Certificate.objects.select_for_update(no_key=True).get(pk=certificate.pk)
    if certificate.stage == Stage.REVOKED and not certificate.is_revoking:
        raise Conflict(f"Certificate {certificate.pk} is already revoked.")
    if certificate.stage == Stage.ISSUED:
        details = {"certificate": certificate.pk, "reason": reason.strip()}
        record_event(certificate.project_id, "certificate.revoked", user, **details)
    if certificate.job:
        cancel_job(certificate.job)
    certificate.stage, certificate.revoked = Stage.REVOKED, certificate.revoked or timezone.now()
    certificate.revoked_for = certificate.revoked_for or reason.strip()
    certificate.job = None
    certificate.save()
    if certificate.issued:
        _start(certificate, REVOKE, "Revoke", user, _add_images)
    return certificate


def decide_item(item: Item) -> Store:
    if item.image_id is None:
        return lambda: _cover(_locked_for_issue(_certificate_of(item)), item.job)

    def store() -> str:
        with change_image(item.image_id or 0, job=item.job_id) as change:
            image, certificate = change.image, _certificate_of(item)
            if certificate.stage != Stage.ISSUED:
                raise Skipped("the certificate was revoked")
            entries, verdicts = (_whole_image if certificate.is_on_images else _undecided_marks)(image, certificate)
            if not entries:
                raise Skipped("its marks were decided or changed in the meantime")
            Entry.objects.filter(pk__in=entries).update(is_applied=True)
            submission = Submission(verdicts={str(pk): MarkVerdict(decision=certificate.decision) for pk in verdicts})
            whole = accepted() if certificate.is_on_images else None
            record_review(change, certificate.judge, Review.Action.CERTIFY, submission, image.annotation, whole=whole)
        return f"{len(verdicts)} {certificate.decision}ed"

    return store


def revoke_item(item: Item) -> Store:
    if item.image_id is None:
        return lambda: _add_images(_certificate_of(item), item.job)

    def store() -> str:
        with change_image(item.image_id or 0, job=item.job_id, even_deleted=True) as change:
            image, certificate = change.image, _certificate_of(item)
            _covered_on(image, certificate).update(is_applied=False)
            given = image.verdicts.filter(review__certificate=certificate, is_revoked=False).count()
            if given:
                record_review(change, certificate.judge, Review.Action.REVOKE, Submission(), image.annotation)
        return f"{given} revoked"

    return store


def _certificate_of(item: Item) -> Certificate:
    return Certificate.objects.get(pk=item.job.settings["id"])


def _locked_for_issue(certificate: Certificate) -> Certificate:
    lock_project(certificate.project_id)  # so that no other certificate covers the same marks, and no label changes
    return lock_for_audits(certificate)


def _start(
    certificate: Certificate, kind: JobKind, verb: str, user: User | None, prepare: Callable[[Certificate, Job], str]
) -> None:
    """Starts the job, and has `prepare` list its images: now for a small set, and otherwise in its first item."""
    name, is_large = certificate.judge.name, certificate.marks > AT_ONCE
    items = [Item(name=name)] if is_large else []
    certificate.job = start_job(certificate.project, kind, f"{verb} {name}", items, user, id=certificate.pk)
    certificate.save(update_fields=["job"])
    if not is_large:
        prepare(certificate, certificate.job)


def _cover(certificate: Certificate, job: Job) -> str:
    """The moment of issue: fixes the evidence and what it covers."""
    evidence = weigh_audits(certificate)
    if (best := evidence.certified) is None:
        raise Refused(
            " ".join([NOT_PROVED, *what_would_help(certificate, evidence, prospects_of(certificate, evidence))])
        )
    if undecided_entries(certificate).filter(place__lt=best.size).update(is_covered=True) != best.undecided:
        raise Conflict(f"Some of its {certificate.unit} were decided at this very moment. Try again.")
    certificate.stage, certificate.issued, certificate.evidence = Stage.ISSUED, timezone.now(), evidence.model_dump()
    certificate.job = job
    certificate.save()
    details = {name: getattr(certificate, name) for name in ("unit", "decision", "error", "confidence")}
    details |= {"certificate": certificate.pk, "covered": best.undecided}
    record_event(certificate.project_id, "certificate.issued", job.user, **details)
    return _add_images(certificate, job)


def _covered_on(image: Image, certificate: Certificate) -> QuerySet[Entry]:
    on_it = Q(image=image) if certificate.is_on_images else Q(mark__in=image.marks.all())
    return certificate.entries.filter(on_it, is_covered=True)


def _undecided_marks(image: Image, certificate: Certificate) -> tuple[list[int], list[int]]:
    """The ids of the entries to apply, and of the marks that get the verdict."""
    covered = {entry.mark_id: entry for entry in _covered_on(image, certificate).select_related("mark__label")}
    rows = image.marks.filter(is_current=True, decision="")
    if certificate.decision == Decision.ACCEPT:
        rows = rows.exclude(lacks_attributes(image.project_id))
    entries = {
        row.pk: entry.pk
        for row in rows.named().defer("mask")
        if (entry := covered.get(row.pk) or covered.get(row.basis_id or 0)) and entry.stands_as(row)
    }
    return list(entries.values()), list(entries)


def _whole_image(image: Image, certificate: Certificate) -> tuple[list[int], list[int]]:
    rows = image.marks.filter(is_current=True)
    if rows.filter(lacks_attributes(image.project_id)).exists():
        return [], []
    entry = _covered_on(image, certificate).filter(as_frozen(certificate), image__state=State.UNREVIEWED)
    return list(entry.values_list("pk", flat=True)), list(rows.values_list("pk", flat=True))


def _add_images(certificate: Certificate, job: Job) -> str:
    path = "image" if certificate.is_on_images else "mark__image"
    images = certificate.entries.filter(is_covered=True).values_list(path, f"{path}__name").order_by(path).distinct()
    add_items(job, (Item(image_id=pk, name=name) for pk, name in images))
    return "its images are listed"
