"""A claim stays true whatever happens between the freeze and an export."""

import pytest

from labeler.certificates.evidence import weigh_audits
from labeler.certificates.issue_certificates import issue_certificate, revoke_certificate
from labeler.certificates.missed import draw_sample, misses_of
from labeler.certificates.records import manifest_records
from labeler.datasets.change_images import propose_marks
from labeler.datasets.labels import rename_label, separate_label
from labeler.datasets.models import Label, Mark
from labeler.errors import Conflict
from tests.build import MODEL, box, export, make_image, run_jobs, state_of
from tests.certificates.build import audit_all, frozen, herd, issued, take
from tests.certificates.test_issuing import certified
from tests.questions.rows import make_question


def test_two_certificates_never_cover_one_mark(project, lead, first):
    herd(project, 4, cats=30, ghosts=0)
    both = [frozen(project, error=0.5, audits=12) for _ in range(2)]
    audit_all(first)
    assert weigh_audits(both[1]).certified
    issue_certificate(both[0], None)
    assert weigh_audits(both[1]).slices[-1].undecided == 0
    assert "prove the bound" in lead.api(f"projects/street/certificates/{both[1].pk}/issue/").text
    revoke_certificate(both[0], None, "")
    assert weigh_audits(both[1]).certified


def test_a_claim_is_of_the_marks_that_were_really_decided(project, first, second):
    herd(project, 4, cats=30, ghosts=0)
    certificate = frozen(project, error=0.5, audits=12)
    audit_all(first)
    issue_certificate(certificate, None)
    assert manifest_records(project)[0]["claim"] == "It was issued for 108 marks, and has accepted none so far."
    second.review()
    second.review()
    run_jobs()
    [record], given = manifest_records(project), certified().total()
    assert record["claim"].startswith(f"{given} marks were accepted")
    stated = float(record["claim"].split("at most ")[1].split("%")[0])
    assert 50 < 100 * record["evidence"]["certified"]["most_wrong"] / given <= stated


def test_marks_whose_label_changed_after_the_audits_are_left_to_people(project, lead, first):
    herd(project, 4, cats=25, ghosts=5)
    rename_label(Label.objects.get(name="ghost"), "cat")
    certificate = frozen(project, error=0.5, audits=18)
    audit_all(first)
    separate_label(Label.objects.get(name="ghost"))
    assert "“cat” to “ghost”" in lead.get(f"certificates/{certificate.pk}/").text
    issue_certificate(certificate, None)
    run_jobs()
    [record] = manifest_records(project)
    assert certified() == {("cat", "accept"): record["evidence"]["certified"]["undecided"]}
    assert record["changed_labels"] == []

    rename_label(Label.objects.get(name="cat"), "dog")
    [record] = manifest_records(project)
    assert (record["changed_labels"], record["claim"].endswith("“cat” to “dog”.")) == (["dog"], True)
    assert "not audited under" in lead.get(f"certificates/{certificate.pk}/").text


def test_a_mark_is_audited_under_its_label_at_the_freeze(project, first):
    herd(project, 1, cats=0, ghosts=100)
    frozen(project, audits=2)
    rename_label(Label.objects.get(name="ghost"), "cat")
    assert [audit["label"] for audit in take(first, 2)] == ["ghost", "ghost"]
    audit_all(first)
    assert not Mark.objects.exclude(decision="").exists()


def test_the_witnesses_of_a_question_are_not_frozen(project):
    herd(project, 1, cats=100, ghosts=0)
    propose_marks(make_question(project).pk, [box("cat")], None, MODEL, answer="1")
    assert frozen(project).marks == 100


def test_nothing_is_exported_until_a_revocation_is_finished(project, lead, first):
    herd(project, 4, cats=30, ghosts=0)
    certificate = revoke_certificate(issued(project, first), None, "Wrong guidelines")
    lead.post(f"jobs/{certificate.job_id}/cancel/")
    run_jobs()
    with pytest.raises(Conflict, match="still bear its verdict"):
        export(project)
    page = f"certificates/{certificate.pk}/"
    assert "Finish revoking" in lead.get(page).text
    lead.post(page + "revoke/")
    run_jobs()
    assert (certified(), manifest_records(project)[0]["revoked_for"]) == ({}, "Wrong guidelines")
    assert lead.api(f"projects/street/{page}revoke/").status_code == 409


def test_revoking_lets_a_better_model_in(project, first):
    images = herd(project, 20, cats=5, ghosts=0)
    certificate = issued(project, first)
    image = next(image for image in images if not image.reviews.exclude(user=None).exists())
    assert propose_marks(image.pk, [box("dog")], None, MODEL).aside
    revoke_certificate(certificate, None, "")
    run_jobs()
    assert not propose_marks(image.pk, [box("dog")], None, MODEL).aside
    assert state_of(image) == "unreviewed"


def test_a_sample_outlasts_audits_and_leaves_out_images_drawn_from_scratch(project, lead, first, second):
    herd(project, 5, cats=24, ghosts=0)
    lead.submit(lead.open(make_image(project, "drawn.png")).json(), added={"a": box("dog").model_dump()})
    certificate = draw_sample(frozen(project, error=0.5, audits=12), 20)
    audit_all(first)
    issue_certificate(certificate, None)
    run_jobs()
    for _ in range(5):
        second.review(certificate.sample_queue)
    missed = misses_of(certificate)
    assert (missed.found, missed.sampled, second.next(certificate.sample_queue)) == (0, 5, None)
