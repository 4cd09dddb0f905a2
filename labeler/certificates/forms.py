from django import forms

from labeler.certificates.audits import MOST_AUDITS
from labeler.certificates.freeze_marks import CONFIDENCES, ERRORS
from labeler.certificates.missed import SAMPLE_SIZES
from labeler.datasets.models import Decision


def _percentage(label: str, initial: float, shares: tuple[float, float], meaning: str) -> forms.FloatField:
    low, high = (round(share * 100, 6) for share in shares)
    return forms.FloatField(label=f"{label}, %", initial=initial, min_value=low, max_value=high, help_text=meaning)


class TermsForm(forms.Form):
    decision = forms.ChoiceField(
        label="What to do",
        choices=[(Decision.ACCEPT, "Accept the surest marks"), (Decision.REJECT, "Reject the least sure")],
    )
    error = _percentage("Bearable error", 5, ERRORS, "How many of its decisions may be wrong")
    confidence = _percentage("Confidence", 95, CONFIDENCES, "How sure that has to be")


class AuditsForm(forms.Form):
    audits = forms.IntegerField(label="More audits", initial=100, min_value=1, max_value=MOST_AUDITS)


class SampleForm(forms.Form):
    images = forms.IntegerField(label="Images", initial=100, min_value=SAMPLE_SIZES[0], max_value=SAMPLE_SIZES[1])


class RevocationForm(forms.Form):
    reason = forms.CharField(required=False, label="Why")
