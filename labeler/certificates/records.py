"""A certificate as its page, the API and an export's manifest state it."""

import math
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q
from pydantic import Field

from judging.certify.missed import MissedObjects
from labeler.api import Body, Resource
from labeler.certificates.evidence import CertificateEvidence, describe_changes, evidence_of
from labeler.certificates.missed import misses_of
from labeler.certificates.models import Certificate, Stage, Unit
from labeler.datasets.filters import Filters
from labeler.datasets.models import Decision, Kind, Label, Mark, Verdict
from labeler.datasets.resources import ImageFilter
from labeler.errors import Conflict
from labeler.projects.models import Project

NOT_COVERED_ON_IMAGES = (
    "The error of any single class, or of any other part of the certified images.",
    "How many corrections a wrong image needs.",
    "Mistakes and missed objects that the auditors would pass too.",
    "Images outside the certified slice, and masks added after the freeze.",
)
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
    unit: Unit = Field(description="What it ranks, audits and counts. Every count here is of these.")
    corrections: int = Field(description="How many marks of a right image an auditor may add, reject or change.")
    filter: MarkFilter
    error: float
    confidence: float
    marks: int = Field(description="The size of the frozen set, in marks or images.")
    budget: int = Field(description="The audits asked for.")
    created: datetime
    issued: datetime | None
    revoked: datetime | None
    revoked_for: str


class CertificateRecord(CertificateSummary):
    judge: str = Field(description="The name on its verdicts.")
    verdicts: int = Field(description="The marks or images that it has decided, unless it is revoked.")
    overruled: int = Field(description="Those of them that people have decided or fixed since, and now answer for.")
    deleted: int = Field(0, description="Those of them that have been deleted or erased since.")
    claim: str | None
    changed_labels: list[str] = Field(description="Labels of marks that it decided, which were audited as another.")
    not_covered: list[str]
    ranking_verdicts: int = Field(description="How many verdicts its ranking learned from.")
    evidence: CertificateEvidence | None
    missed: MissedObjects | None


class Decided(NamedTuple):
    """What has become of the marks or images that a certificate decided."""

    applied: int
    overruled: int
    deleted: int
    relabelled: list[Label]


def summary_of(certificate: Certificate) -> CertificateSummary:
    return CertificateSummary.of(certificate, filter=_filter_of(certificate))


def record_of(certificate: Certificate) -> CertificateRecord:
    decided = _decided(certificate)
    return CertificateRecord.of(
        certificate,
        filter=_filter_of(certificate),
        judge=certificate.judge.name,
        verdicts=decided.applied,
        overruled=decided.overruled,
        deleted=decided.deleted,
        claim=claim_of(certificate, decided),
        changed_labels=sorted({label.current.name for label in decided.relabelled}),
        not_covered=list(NOT_COVERED_ON_IMAGES if certificate.is_on_images else NOT_COVERED),
        ranking_verdicts=certificate.ranking.get("verdicts", 0),
        evidence=evidence_of(certificate),
        missed=misses_of(certificate),
    )


def claim_of(certificate: Certificate, decided: Decided | None = None) -> str | None:
    """What an issued certificate has proved, in words.

    If it decided fewer marks than it was issued for, all the errors may be among those, so the share can be higher.
    """
    evidence = evidence_of(certificate) if certificate.stage == Stage.ISSUED else None
    if evidence is None or (covered := evidence.certified) is None:
        return None
    applied, overruled, deleted, changed = decided or _decided(certificate)
    done, unit = f"{certificate.decision}ed", certificate.unit
    if not applied:
        return f"It was issued for {covered.undecided:,} {unit}, and has {done} none so far."
    share = certificate.error_percent
    if applied < covered.undecided and covered.most_wrong > certificate.error * applied:
        share = _percent(covered.most_wrong, applied)
    sentences = [
        f"{applied:,} {unit} were {done} without a person.",
        f"With {certificate.confidence_percent} confidence, at most {share} of them {certificate.fault}.",
    ]
    if applied < covered.undecided:
        sentences.append(
            f"It was issued for {covered.undecided:,}: the others were decided or changed first, or await its job."
        )
    if overruled:
        sentences.append(
            f"People have since decided {overruled:,} of them, which leaves {applied - overruled:,} on its word alone."
        )
    if deleted:
        sentences.append(f"{deleted:,} of them have since been deleted.")
        if left := applied - deleted:  # all the wrong ones may be among these
            share = _percent(covered.most_wrong, left)
            sentences.append(f"Of the {left:,} that are left, at most {share} {certificate.fault}.")
    if changed:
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


def revocation_notice(project: Project, exported: datetime) -> str:
    """A warning for an export made at this time, about each certificate that stood then and is revoked now."""
    revoked = project.certificates.filter(revoked__gte=exported).exclude(issued=None).order_by("pk")
    return " ".join(
        f"Certificate {one.pk} was revoked after this export was made, so its claim and its {one.unit} no longer stand."
        for one in revoked
        if one.issued and one.issued <= exported
    )


def manifest_records(project: Project) -> list[dict[str, Any]]:
    """Every certificate that was ever issued. Refuses an export that could hold a revoked one's verdicts."""
    require_revocations_finished(project)
    return [record_of(one).model_dump(mode="json") for one in project.certificates.exclude(issued=None).order_by("pk")]


def _filter_of(certificate: Certificate) -> MarkFilter:
    return MarkFilter(**ImageFilter.of(certificate.filters).model_dump(exclude_none=True))


def _percent(part: int, whole: int) -> str:
    """Rounded up, since it is a bound."""
    return f"{min(math.ceil(1000 * part / whole) / 10, 100):g}%"


def _decided(certificate: Certificate) -> Decided:
    if not certificate.issued:
        return Decided(0, 0, 0, [])
    applied = certificate.entries.filter(is_applied=True)
    changed = certificate.changed_labels() if certificate.stage == Stage.ISSUED else []
    path = "image__marks__label" if certificate.is_on_images else "mark__label"
    relabelled = [label for label in changed if applied.filter(**{path: label}).exists()]
    deleted = applied.filter(certificate.of_deleted).count()
    return Decided(applied.count(), _count_overruled(certificate), deleted, relabelled)


def _count_overruled(certificate: Certificate) -> int:
    """How many of its decisions a person has made again since. An export counts those as the person's."""
    applied = certificate.entries.filter(is_applied=True)
    if certificate.is_on_images:
        return applied.filter(image__version__gt=0).count()
    # Each search starts from the mark's image, so that it is short whatever PostgreSQL knows of the tables' sizes.
    mark, image = OuterRef("mark"), OuterRef("mark__image")
    decided = Verdict.objects.filter(
        Q(mark=mark) | Q(mark__basis=mark), image=image, judge_kind=Kind.PERSON, advisory=False
    )
    fixed = Mark.objects.filter(
        Q(replaces=mark) | Q(replaces__basis=mark), image=image, basis=None, annotation__aside=False
    )
    return applied.filter(Exists(decided) | Exists(fixed), mark__image__version__gt=0).count()
