from typing import Any

from django import forms

from labeler.certificates.audits import MOST_AUDITS
from labeler.certificates.freeze_marks import CONFIDENCES, ERRORS, FILTERS, MOST_CORRECTIONS
from labeler.certificates.missed import SAMPLE_SIZES
from labeler.certificates.models import Unit
from labeler.datasets.filters import Filters
from labeler.datasets.models import Decision
from labeler.forms import cleaned


def _percentage(label: str, initial: float, shares: tuple[float, float], meaning: str) -> forms.FloatField:
    low, high = (round(share * 100, 6) for share in shares)
    return forms.FloatField(label=f"{label}, %", initial=initial, min_value=low, max_value=high, help_text=meaning)


class TermsForm(forms.Form):
    decision = forms.ChoiceField(
        label="What to do",
        choices=[
            (Decision.ACCEPT, "Accept the surest marks"),
            (Unit.IMAGES, "Finish the surest images"),
            (Decision.REJECT, "Reject the least sure marks"),
        ],
    )
    error = _percentage("Error rate to stay under", 5, ERRORS, "How many of its decisions may be wrong")
    confidence = _percentage("Confidence", 95, CONFIDENCES, "How sure that has to be")
    corrections = forms.IntegerField(
        label="Corrections allowed",
        initial=0,
        min_value=0,
        max_value=MOST_CORRECTIONS,
        required=False,
        help_text="An image is wrong if its auditor adds, rejects or changes more marks than this",
    )

    def terms(self, filters: Filters) -> dict[str, Any]:
        """For `start_certificate`. The page hides the fields that the choice does not use, so those are dropped."""
        given = cleaned(self)
        terms = {name: round(given[name] / 100, 8) for name in ("error", "confidence")}
        if given["decision"] != Unit.IMAGES:
            return terms | {
                "decision": given["decision"],
                "filters": {k: v for k, v in filters.items() if k in FILTERS},
            }
        by_name = {name: value for name, value in filters.items() if name == "name"}
        corrections = given["corrections"] or 0
        return terms | {
            "decision": Decision.ACCEPT,
            "unit": Unit.IMAGES,
            "corrections": corrections,
            "filters": by_name,
        }


class AuditsForm(forms.Form):
    audits = forms.IntegerField(label="More audits", initial=300, min_value=1, max_value=MOST_AUDITS)


class SampleForm(forms.Form):
    images = forms.IntegerField(label="Images", initial=100, min_value=SAMPLE_SIZES[0], max_value=SAMPLE_SIZES[1])


class RevocationForm(forms.Form):
    reason = forms.CharField(required=False, label="Why")
