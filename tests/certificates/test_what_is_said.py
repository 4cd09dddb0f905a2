import json

import pytest
from django.utils import timezone

from labeler.certificates import frozen as for_other_apps
from labeler.certificates.frozen import certificate_on_offer, is_frozen
from labeler.certificates.issue_certificates import revoke_certificate
from labeler.certificates.models import Unit
from labeler.certificates.records import revocation_notice
from labeler.datasets.models import Mark
from tests.build import export, make_image, run_jobs
from tests.certificates.build import answer, audit_all, frozen, herd, issued, take


def test_audits_that_one_person_could_not_judge_are_offered_to_the_others(project, first, second):
    herd(project, 4, cats=30, ghosts=0)
    certificate = frozen(project, audits=10)
    for number, audit in enumerate(take(first, 10)):
        answer(first, audit, "skip" if number < 4 else "accept")

    def has_button(person):
        return [">Audit</a>" in person.get(page).text for page in ("certificates/", f"certificates/{certificate.pk}/")]

    assert (has_button(first), has_button(second)) == ([False, False], [True, True])
    audit_all(second)
    assert has_button(second) == [False, False]


def test_marks_with_no_score_get_no_forecast_until_audits_give_one(project, lead, first):
    herd(project, 8, cats=30, ghosts=0)
    Mark.objects.update(score=None)
    certificate = frozen(project, error=0.05, audits=50)

    def forecast():
        record = lead.client.get(f"/api/v1/projects/street/certificates/{certificate.pk}/").json()
        return record["evidence"]["slices"][-1]["likely_error"]

    page = lead.get(f"certificates/{certificate.pk}/").text
    assert (forecast(), "there is no forecast" in page, "seem to" in page) == (None, True, False)
    audit_all(first)
    assert forecast() < 0.05


def test_a_manifest_explains_the_marks_that_people_overruled(project, first, second):
    images = herd(project, 20, cats=5, ghosts=0)
    issued(project, first)
    item = second.open(next(image for image in images if not image.reviews.exclude(user=None).exists())).json()
    rejected, fixed, *_ = (mark["id"] for mark in item["marks"])
    second.act(item, "submit", verdicts={rejected: "reject"}, fixes={fixed: {"label": "dog"}})
    manifest = json.loads(export(project, "coco")["manifest.json"])
    [record], [exported] = (
        manifest["certificates"],
        (one for one in manifest["accepted_by"] if one["kind"] == "certificate"),
    )
    assert (record["overruled"], record["verdicts"] - 2) == (2, exported["marks"])
    assert f"decided 2 of them, which leaves {exported['marks']} on" in record["claim"]


def test_only_an_export_made_while_it_stood_gets_a_notice_of_its_revocation(project, first):
    herd(project, 4, cats=30, ghosts=0)
    before, certificate, during = timezone.now(), issued(project, first), timezone.now()
    assert not revocation_notice(project, during)
    revoke_certificate(certificate, None, "")
    assert [bool(revocation_notice(project, when)) for when in (before, during, timezone.now())] == [False, True, False]


@pytest.mark.parametrize(("precision", "unit"), [(None, Unit.MARKS), (0.97, Unit.IMAGES), (0.3, None)])
def test_a_certificate_is_offered_when_it_would_pay_and_then_holds_its_images(project, monkeypatch, precision, unit):
    images = herd(project, 4, cats=30, ghosts=0)
    assert certificate_on_offer(project, precision) is None
    monkeypatch.setattr(for_other_apps, "PAYS_FROM", {Unit.IMAGES: 4, Unit.MARKS: 120})
    assert getattr(certificate_on_offer(project, precision), "unit", None) == unit
    certificate, _ = frozen(project), make_image(project, "later.png", [])
    assert (certificate_on_offer(project, precision), set(project.images.filter(is_frozen(project)))) == (
        None,
        set(images),
    )
    revoke_certificate(certificate, None, "")
    run_jobs()
    assert not project.images.filter(is_frozen(project)).exists()
