"""What a certificate's audits show so far, and what more of them would."""

import numpy as np
from django.db.models import BigIntegerField, Count, Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.template.defaultfilters import pluralize
from pydantic import Field

from judging.certify.bounds import Counts
from judging.certify.planning import Outlook, Prospect, fewest_audits
from judging.certify.slices import Draws, Outcome, weigh
from labeler.api import Resource
from labeler.certificates.freeze_marks import open_marks
from labeler.certificates.models import Certificate, Entry, Stage
from labeler.certificates.whole_images import as_frozen, grade_audits, open_images
from labeler.datasets.models import Label

TRIAL, TRIAL_ERRORS = 50, 10  # audits, or errors among them, after which the forecast has been put to the test


class CertificateSlice(Resource):
    """The top of the ranking, or its bottom for a certificate that rejects."""

    size: int
    audits: int
    wrong: int = Field(description="Audits that went against the certificate's decision.")
    undecided: int = Field(description="The marks or images that the certificate would decide.")
    most_wrong: int = Field(description="Among the undecided ones, at the certificate's confidence.")
    likely_error: float | None = Field(
        description="The ranking's forecast, corrected by the audits. It is no bound. Null while nothing backs it."
    )

    @property
    def bound(self) -> float:
        return self.most_wrong / self.undecided if self.undecided else 1


class CertificateEvidence(Resource):
    audits: int
    skipped: int
    slices: list[CertificateSlice]
    certified: CertificateSlice | None = Field(description="The largest slice that meets the bound.")

    @property
    def has_forecast(self) -> bool:
        return self.slices[0].likely_error is not None


def load_draws(certificate: Certificate) -> Draws:
    drawn = certificate.entries.filter(outcome__isnull=False).order_by("turn").values_list("band", "source", "outcome")
    return Draws(*np.array(list(drawn), dtype=np.int64).reshape(-1, 3).T)


def undecided_entries(certificate: Certificate) -> QuerySet[Entry]:
    """The entries that it could still decide: not audited or skipped, and still as they were frozen.

    A mark that has gained a mask counts as the same. One whose label now shows another name does not.
    """
    unaudited = certificate.entries.filter(Q(outcome=None) | Q(outcome=Outcome.WAITING))
    if certificate.is_on_images:
        images = open_images(certificate.project, {}).filter(pk=OuterRef("image"))
        return unaudited.filter(Exists(images), as_frozen(certificate))
    marks = open_marks(certificate.project, {}, certificate.decision)
    if changed := certificate.changed_labels():
        unaudited = unaudited.exclude(mark__label__in=changed)
    masked = marks.alias(shown=_shown_label("label"), frozen=_shown_label("basis__label")).filter(shown=F("frozen"))
    return unaudited.filter(Exists(marks.filter(pk=OuterRef("mark"))) | Exists(masked.filter(basis=OuterRef("mark"))))


def count_undecided(certificate: Certificate) -> Counts:
    """How many entries of each band it could still decide. It reads every frozen mark."""
    left = dict(undecided_entries(certificate).values_list("band").annotate(Count("pk")))
    return np.array([left.get(band, 0) for band in range(len(certificate.sizes))])


def _shown_label(path: str) -> Coalesce:
    return Coalesce(f"{path}__merged_into", path, 0, output_field=BigIntegerField())


def evidence_of(certificate: Certificate) -> CertificateEvidence | None:
    if certificate.evidence:
        return CertificateEvidence.model_validate(certificate.evidence)
    return weigh_audits(certificate) if certificate.stage == Stage.AUDITING and not certificate.is_issuing else None


def weigh_audits(certificate: Certificate) -> CertificateEvidence:
    if certificate.is_on_images:
        grade_audits(certificate)
    terms, draws, count = certificate.terms, load_draws(certificate), len(certificate.sizes)
    findings = weigh(terms, draws, count_undecided(certificate))
    columns = {
        "size": terms.sizes,
        "audits": draws.count(count, Outcome.RIGHT, Outcome.WRONG).cumsum(),
        "wrong": draws.count(count, Outcome.WRONG).cumsum(),
        "undecided": findings.left,
        "most_wrong": findings.most_wrong,
    }
    is_backed = not terms.is_guess or _is_tried(columns["audits"][-1], columns["wrong"][-1])
    columns["likely_error"] = Outlook(terms, draws).errors.round(4) if is_backed else np.full(count, None)
    slices = [
        CertificateSlice(**{name: column.item(index) for name, column in columns.items()}) for index in range(count)
    ]
    return CertificateEvidence(
        audits=slices[-1].audits,
        skipped=int(draws.count(count, Outcome.SKIPPED).sum()),
        slices=slices,
        certified=None if findings.best is None else slices[findings.best],
    )


def prospects_of(certificate: Certificate, evidence: CertificateEvidence) -> list[Prospect]:
    if not evidence.has_forecast:
        return []
    saved = evidence.certified.undecided if evidence.certified else 0
    return Outlook(certificate.terms, load_draws(certificate)).prospects(saved)


def what_would_help(certificate: Certificate, evidence: CertificateEvidence, prospects: list[Prospect]) -> list[str]:
    advice, unit = [], certificate.unit
    if prospects:
        first = prospects[0]
        odds = "are likely to certify" if first.is_likely else "have about an even chance of certifying"
        advice.append(f"About {first.audits:,} more audits {odds} {first.saved:,} {unit}.")
    elif not evidence.has_forecast:
        advice.append(
            f"Nothing says yet how good these {unit} are, so there is no forecast. {TRIAL} audits will give one. "
            f"{_at_best(certificate)}"
        )
    elif not evidence.certified:
        advice += _without_prospects(certificate, evidence)
    if changed := certificate.changed_labels():
        advice.append(
            f"It leaves out {unit} with a label that has changed since the freeze: "
            f"{describe_changes(certificate, changed)}. Change that back, or start again."
        )
    if skipped := evidence.skipped:
        counts = f"{pluralize(skipped)} count{pluralize(skipped, 's,')} as wrong"
        advice.append(
            f"{skipped:,} drawn image{counts}, for marks or labels that changed before the audit."
            if certificate.is_on_images
            else f"{skipped:,} skipped audit{counts} until another auditor answers."
        )
    return advice


def _is_tried(audits: int, wrong: int) -> bool:
    return audits >= TRIAL or wrong >= TRIAL_ERRORS


def _at_best(certificate: Certificate) -> str:
    terms = Outlook(certificate.terms, load_draws(certificate)).planned(max(certificate.budget, TRIAL))
    return f"Even with no error, it takes {fewest_audits(terms):,} to prove the bound for the whole set."


def _without_prospects(certificate: Certificate, evidence: CertificateEvidence) -> list[str]:
    forecasts = [(one.likely_error or 0, one.size) for one in evidence.slices]
    within = [(error, size) for error, size in forecasts if error < certificate.error]
    error, size = within[-1] if within else min(forecasts)
    unit, allowed = certificate.unit, certificate.error_percent
    which = f"best {size:,} {unit}" if size < certificate.marks else unit
    if error < certificate.error:
        seems = f"The {which} seem to be within {allowed} error, but they are too few, or too near it, to prove it."
    else:
        seems = f"The {which} seem to have {error:.1%} errors, against the {allowed} allowed."
    if _is_tried(evidence.audits, evidence.slices[-1].wrong):
        outlook = "More audits are unlikely to help."
    else:
        outlook = f"That is only a forecast: {TRIAL} audits will test it. {_at_best(certificate)}"
    advice = [f"{seems} {outlook}"]
    if looser := Outlook(certificate.terms, load_draws(certificate)).looser_terms():
        error, prospect = looser
        advice.append(
            f"A new certificate that allows {error:.0%} error may {certificate.decision} about {prospect.saved:,} "
            f"{unit} after {prospect.audits:,} audits."
        )
    if certificate.is_on_images:
        return [*advice, "It does better with more images, a better model, or a few corrections allowed."]
    return [*advice, "A certificate does better with more marks, on one reliable label, or after a judge has run."]


def describe_changes(certificate: Certificate, changed: list[Label]) -> str:
    changes = (f"“{certificate.labels[label.name]}” to “{label.current.name}”" for label in changed)
    return ", ".join(dict.fromkeys(changes))
