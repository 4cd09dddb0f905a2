"""The plot of error against coverage."""

from labeler.certificates.evidence import CertificateEvidence
from labeler.certificates.models import Certificate
from labeler.datasets.models import Decision
from labeler.plots import Axis, Plot, Point, Rule, Series, percent, plot

HEADROOM = 4  # times the error allowed. Anything above it is far from passing, and would flatten what matters.


def error_plot(certificate: Certificate, evidence: CertificateEvidence) -> Plot | None:
    least, unit = min(one.likely_error or 0 for one in evidence.slices), certificate.unit
    top = min(1, max(HEADROOM * certificate.error, 1.5 * least))
    slices = [(one.size / certificate.marks, one) for one in evidence.slices]
    likely = [Point(share, error) for share, one in slices if (error := one.likely_error) is not None and error <= top]
    bounds = [
        Point(share, one.bound, note=f"{one.wrong:,} wrong in {one.audits:,} audits of {one.size:,} {unit}")
        for share, one in slices
        if one.bound < top
    ]
    if not likely and not bounds:
        return None
    series = [Series("Forecast", likely, "dashes", "muted"), Series("Proved to be at most", bounds)]
    rules = [Rule("Error allowed", "y", certificate.error)]
    if evidence.certified:
        rules.append(Rule("Best slice that passes", "x", evidence.certified.size / certificate.marks, "info"))
    end = "surest" if certificate.decision == Decision.ACCEPT else "least sure"
    return plot(
        f"The error of each slice of the ranking, against the share of the frozen {unit} that it covers",
        Axis(
            f"Coverage: the share of the {unit} that it would {certificate.decision}, the {end} first", percent, high=1
        ),
        Axis("Error", percent, high=top),
        [one for one in series if one.points],
        rules,
    )
