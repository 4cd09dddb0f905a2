"""Issuing a certificate, and revoking it. Each is a job with one item an image."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.certificates.audits import lock_for_audits
from labeler.certificates.evidence import prospects_of, undecided_entries, weigh_audits, what_would_help
from labeler.certificates.models import Certificate, Stage
from labeler.datasets.models import Kind, Review
from labeler.datasets.state import lock_image
from labeler.errors import Conflict
from labeler.jobs.control import cancel_job, items_for, start_job
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item, Job
from labeler.review.recording import record_review
from labeler.review.submission import MarkVerdict, Submission


@transaction.atomic
def issue_certificate(certificate: Certificate, user: User | None) -> Certificate:
    """Decides the largest slice that meets the bound. The other marks stay in people's queues."""
    certificate = lock_for_audits(certificate)
    evidence = weigh_audits(certificate)
    if (best := evidence.certified) is None:
        advice = what_would_help(certificate, evidence, prospects_of(certificate, evidence))
        raise Refused(" ".join(["The audits do not yet prove the bound for any slice.", *advice]))
    if undecided_entries(certificate).filter(place__lt=best.size).update(is_covered=True) != best.undecided:
        raise Conflict("Some of its marks were decided at this very moment. Try again.")
    certificate.stage, certificate.issued, certificate.evidence = Stage.ISSUED, timezone.now(), evidence.model_dump()
    certificate.job = _on_covered_images(certificate, "certify", "Apply", user)
    certificate.save()
    return certificate


@transaction.atomic
def revoke_certificate(certificate: Certificate, user: User | None, reason: str) -> Certificate:
    """Its marks become undecided again. What people have said of them stays, and so do the audits."""
    certificate = Certificate.objects.select_for_update(no_key=True).get(pk=certificate.pk)
    if certificate.stage == Stage.REVOKED:
        raise Conflict(f"Certificate {certificate.pk} is already revoked.")
    if certificate.job:
        cancel_job(certificate.job)
    certificate.stage, certificate.revoked, certificate.revoked_for = Stage.REVOKED, timezone.now(), reason.strip()
    certificate.job = _on_covered_images(certificate, "revoke", "Revoke", user) if certificate.issued else None
    certificate.save()
    return certificate


def decide_item(item: Item) -> Store:
    def store() -> str:
        image = lock_image(item.image_id or 0)
        certificate = Certificate.objects.get(pk=item.job.settings["id"])
        if certificate.stage != Stage.ISSUED:
            raise Skipped("the certificate was revoked")
        covered = certificate.entries.filter(is_covered=True, mark__in=image.marks.all()).values("mark")
        rows = image.marks.filter(Q(pk__in=covered) | Q(basis__in=covered), is_current=True, decision="")
        verdicts = {str(pk): MarkVerdict(decision=certificate.decision) for pk in rows.values_list("pk", flat=True)}
        if not verdicts:
            raise Skipped("its marks were decided or changed in the meantime")
        record_review(image, certificate.judge, Review.Action.CERTIFY, Submission(verdicts=verdicts), image.annotation)
        return f"{len(verdicts)} {certificate.decision}ed"

    return store


def revoke_item(item: Item) -> Store:
    def store() -> str:
        image = lock_image(item.image_id or 0)
        judge = Certificate.objects.get(pk=item.job.settings["id"]).judge
        given = image.verdicts.filter(judge_kind=Kind.CERTIFICATE, judge=judge.name, is_revoked=False).count()
        if given:
            record_review(image, judge, Review.Action.REVOKE, Submission(), image.annotation)
        return f"{given} revoked"

    return store


def _on_covered_images(certificate: Certificate, kind: str, verb: str, user: User | None) -> Job:
    covered = certificate.entries.filter(is_covered=True, mark__image=OuterRef("pk"))
    items = items_for(certificate.project.images.filter(Exists(covered)))
    return start_job(certificate.project, kind, f"{verb} {certificate.judge.name}", items, user, id=certificate.pk)
