"""A certificate as its page, the API and an export's manifest state it."""

from datetime import datetime
from typing import Any

from django.db.models import Count
from pydantic import Field

from judging.certify.missed import Misses
from labeler.api import Resource
from labeler.certificates.evidence import Evidence, evidence_of
from labeler.certificates.missed import misses_of
from labeler.certificates.models import Certificate, Stage
from labeler.datasets.models import Decision, Kind, Verdict
from labeler.projects.models import Project

NOT_COVERED = (
    "Objects that have no mark.",
    "The error of any single class, image or other part of the certified marks.",
    "Mistakes that the auditors would make too, and details that they were not shown.",
    "Marks outside the certified slice, and masks added after the freeze.",
)


class CertificateSummary(Resource):
    id: int
    stage: Stage
    decision: Decision = Field(description="What it does to the marks that it covers.")
    filters: dict[str, Any]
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
    claim: str | None
    not_covered: list[str]
    ranking_verdicts: int = Field(description="How many verdicts its ranking learned from.")
    evidence: Evidence | None
    missed: Misses | None


def record_of(certificate: Certificate) -> CertificateRecord:
    return CertificateRecord.of(
        certificate,
        judge=certificate.judge.name,
        claim=claim_of(certificate),
        not_covered=list(NOT_COVERED),
        ranking_verdicts=certificate.ranking.get("verdicts", 0),
        evidence=evidence_of(certificate),
        missed=misses_of(certificate),
    )


def claim_of(certificate: Certificate) -> str | None:
    evidence = evidence_of(certificate) if certificate.stage == Stage.ISSUED else None
    if evidence is None or (covered := evidence.certified) is None:
        return None
    fault = "are wrong" if certificate.decision == Decision.ACCEPT else "were right"
    return (
        f"{covered.undecided:,} marks were {certificate.decision}ed without a person. With "
        f"{certificate.confidence_percent} confidence, at most {certificate.error_percent} of them {fault}."
    )


def manifest_records(project: Project) -> list[dict[str, Any]]:
    """Every certificate that was ever issued. `verdicts` counts those that it has given and that are not revoked."""
    issued = list(project.certificates.exclude(issued=None).order_by("pk"))
    given = Verdict.objects.filter(image__project=project, judge_kind=Kind.CERTIFICATE, is_revoked=False)
    counts = dict(given.values_list("judge").annotate(Count("pk"))) if issued else {}
    return [record_of(one).model_dump(mode="json") | {"verdicts": counts.get(one.judge.name, 0)} for one in issued]
