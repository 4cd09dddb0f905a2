"""A certificate as its page, the API and an export's manifest state it."""

import math
from datetime import datetime
from typing import Any

from pydantic import Field

from judging.certify.missed import MissedObjects
from labeler.api import Body, Resource
from labeler.certificates.evidence import CertificateEvidence, describe_changes, evidence_of
from labeler.certificates.missed import misses_of
from labeler.certificates.models import Certificate, Stage
from labeler.datasets.filters import Filters
from labeler.datasets.models import Decision, Label
from labeler.datasets.resources import ImageFilter
from labeler.errors import Conflict
from labeler.projects.models import Project

NOT_COVERED = (
    "Objects that have no mark.",
    "The error of any single class, image or other part of the certified marks.",
    "Mistakes that the auditors would make too, and details that they were not shown.",
    "Marks outside the certified slice, and masks added after the freeze.",
)


class MarkFilter(Body):
    """Which of the undecided marks a certificate is for."""

    label: str | None = None
    name_contains: str | None = Field(None, description="A part of the image's name, in any case.")
    min_score: float | None = Field(None, ge=0, le=1)
    max_score: float | None = Field(None, ge=0, le=1)

    def filters(self) -> Filters:
        return ImageFilter(**self.model_dump()).filters()


class CertificateSummary(Resource):
    id: int
    stage: Stage
    decision: Decision = Field(description="What it does to the marks that it covers.")
    filter: MarkFilter
    error: float
    confidence: float
    marks: int = Field(description="In the frozen set.")
    budget: int = Field(description="The audits asked for.")
    created: datetime
    issued: datetime | None
    revoked: datetime | None
    revoked_for: str


class CertificateRecord(CertificateSummary):
    judge: str = Field(description="The name on its verdicts.")
    verdicts: int = Field(description="Those that it has given and that are not revoked.")
    claim: str | None
    changed_labels: list[str] = Field(description="Labels of marks that it decided, which were audited as another.")
    not_covered: list[str]
    ranking_verdicts: int = Field(description="How many verdicts its ranking learned from.")
    evidence: CertificateEvidence | None
    missed: MissedObjects | None


def summary_of(certificate: Certificate) -> CertificateSummary:
    return CertificateSummary.of(certificate, filter=_filter_of(certificate))


def record_of(certificate: Certificate) -> CertificateRecord:
    return CertificateRecord.of(
        certificate,
        filter=_filter_of(certificate),
        judge=certificate.judge.name,
        verdicts=certificate.applied,
        claim=claim_of(certificate),
        changed_labels=sorted({label.current.name for label in _relabelled(certificate)}),
        not_covered=list(NOT_COVERED),
        ranking_verdicts=certificate.ranking.get("verdicts", 0),
        evidence=evidence_of(certificate),
        missed=misses_of(certificate),
    )


def claim_of(certificate: Certificate) -> str | None:
    """Of the marks that it has really decided. Any that it has not take no errors with them."""
    evidence = evidence_of(certificate) if certificate.stage == Stage.ISSUED else None
    if evidence is None or (covered := evidence.certified) is None:
        return None
    applied, done = certificate.applied, f"{certificate.decision}ed"
    if not applied:
        return f"It was issued for {covered.undecided:,} marks, and has {done} none so far."
    share, fault = certificate.error_percent, "are wrong" if certificate.decision == Decision.ACCEPT else "were right"
    if applied < covered.undecided and covered.most_wrong > certificate.error * applied:
        share = f"{min(math.ceil(1000 * covered.most_wrong / applied) / 10, 100):g}%"
    sentences = [
        f"{applied:,} marks were {done} without a person.",
        f"With {certificate.confidence_percent} confidence, at most {share} of them {fault}.",
    ]
    if applied < covered.undecided:
        sentences.append(
            f"It was issued for {covered.undecided:,}: the others were decided or changed first, or await its job."
        )
    if changed := _relabelled(certificate):
        sentences.append(
            "That holds only for the labels as they were audited, and some have changed since: "
            f"{describe_changes(certificate, changed)}."
        )
    return " ".join(sentences)


def require_revocations_finished(project: Project) -> None:
    for certificate in project.certificates.filter(stage=Stage.REVOKED).exclude(issued=None).order_by("pk"):
        if certificate.is_revoking:
            raise Conflict(
                f"Certificate {certificate.pk} is revoked, but some marks still bear its verdict. Export once its job "
                "is done. If the job was stopped, a lead can finish it by revoking the certificate again."
            )


def manifest_records(project: Project) -> list[dict[str, Any]]:
    """Every certificate that was ever issued. Refuses an export that could hold a revoked one's verdicts."""
    require_revocations_finished(project)
    return [record_of(one).model_dump(mode="json") for one in project.certificates.exclude(issued=None).order_by("pk")]


def _filter_of(certificate: Certificate) -> MarkFilter:
    return MarkFilter(**ImageFilter.of(certificate.filters).model_dump(exclude_none=True))


def _relabelled(certificate: Certificate) -> list[Label]:
    applied = certificate.entries.filter(is_applied=True)
    changed = certificate.changed_labels() if certificate.stage == Stage.ISSUED else []
    return [label for label in changed if applied.filter(mark__label=label).exists()]
