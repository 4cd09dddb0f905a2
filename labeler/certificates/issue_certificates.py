"""Issuing a certificate, and revoking it. Each is a job with one item an image."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.certificates.audits import lock_for_audits
from labeler.certificates.evidence import prospects_of, undecided_entries, weigh_audits, what_would_help
from labeler.certificates.job_kinds import CERTIFY, REVOKE
from labeler.certificates.models import Certificate, Entry, Stage
from labeler.certificates.whole_images import as_frozen
from labeler.datasets.change_images import change_image
from labeler.datasets.labels import lock_project
from labeler.datasets.models import Image, Review, State
from labeler.errors import Conflict
from labeler.events.record_events import record_event
from labeler.jobs.control import cancel_job, start_job
from labeler.jobs.kinds import JobKind, Skipped, Store
from labeler.jobs.models import Item, Job
from labeler.review.record_reviews import accepted, record_review
from labeler.review.submission import MarkVerdict, Submission


@transaction.atomic
def issue_certificate(certificate: Certificate, user: User | None) -> Certificate:
    """Decides the largest slice that meets the bound. The other marks stay in people's queues."""
    lock_project(certificate.project_id)  # so that no other certificate covers the same marks, and no label changes
    certificate = lock_for_audits(certificate)
    evidence = weigh_audits(certificate)
    if (best := evidence.certified) is None:
        advice = what_would_help(certificate, evidence, prospects_of(certificate, evidence))
        raise Refused(" ".join(["The audits do not yet prove the bound for any slice.", *advice]))
    if undecided_entries(certificate).filter(place__lt=best.size).update(is_covered=True) != best.undecided:
        raise Conflict(f"Some of its {certificate.unit} were decided at this very moment. Try again.")
    certificate.stage, certificate.issued, certificate.evidence = Stage.ISSUED, timezone.now(), evidence.model_dump()
    certificate.job = _on_covered_images(certificate, CERTIFY, "Apply", user)
    certificate.save()
    terms = {name: getattr(certificate, name) for name in ("unit", "decision", "error", "confidence")}
    record_event(
        certificate.project_id, "certificate.issued", user, certificate=certificate.pk, covered=best.undecided, **terms
    )
    return certificate


@transaction.atomic
def revoke_certificate(certificate: Certificate, user: User | None, reason: str) -> Certificate:
    """Its marks become undecided again. What people have said of them stays, and so do the audits.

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
    certificate.job = _on_covered_images(certificate, REVOKE, "Revoke", user) if certificate.issued else None
    certificate.save()
    return certificate


def decide_item(item: Item) -> Store:
    def store() -> str:
        with change_image(item.image_id or 0, job=item.job_id) as change:
            image, certificate = change.image, Certificate.objects.get(pk=item.job.settings["id"])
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
    def store() -> str:
        with change_image(item.image_id or 0, job=item.job_id) as change:
            image, certificate = change.image, Certificate.objects.get(pk=item.job.settings["id"])
            _covered_on(image, certificate).update(is_applied=False)
            given = image.verdicts.filter(review__certificate=certificate, is_revoked=False).count()
            if given:
                record_review(change, certificate.judge, Review.Action.REVOKE, Submission(), image.annotation)
        return f"{given} revoked"

    return store


def _covered_on(image: Image, certificate: Certificate) -> QuerySet[Entry]:
    on_it = Q(image=image) if certificate.is_on_images else Q(mark__in=image.marks.all())
    return certificate.entries.filter(on_it, is_covered=True)


def _undecided_marks(image: Image, certificate: Certificate) -> tuple[list[int], list[int]]:
    """The ids of the entries to apply, and of the marks that get the verdict."""
    covered = {entry.mark_id: entry for entry in _covered_on(image, certificate).select_related("mark__label")}
    entries = {
        row.pk: entry.pk
        for row in image.marks.filter(is_current=True, decision="").named().defer("mask")
        if (entry := covered.get(row.pk) or covered.get(row.basis_id or 0)) and entry.stands_as(row)
    }
    return list(entries.values()), list(entries)


def _whole_image(image: Image, certificate: Certificate) -> tuple[list[int], list[int]]:
    entry = _covered_on(image, certificate).filter(as_frozen(certificate), image__state=State.UNREVIEWED)
    return list(entry.values_list("pk", flat=True)), list(
        image.marks.filter(is_current=True).values_list("pk", flat=True)
    )


def _on_covered_images(certificate: Certificate, kind: JobKind, verb: str, user: User | None) -> Job:
    path = "image" if certificate.is_on_images else "mark__image"
    images = certificate.entries.filter(is_covered=True).values_list(path, f"{path}__name")
    items = (Item(image_id=pk, name=name) for pk, name in images.order_by(path).distinct())
    return start_job(certificate.project, kind, f"{verb} {certificate.judge.name}", items, user, id=certificate.pk)
