import json
from collections import Counter

import pytest
from django.core.management import CommandError, call_command

from labeler.certificates.evidence import weigh_audits
from labeler.certificates.issue_certificates import issue_certificate, revoke_certificate
from labeler.certificates.missed import misses_of
from labeler.certificates.records import manifest_records
from labeler.datasets.change_images import NewMark, change_image
from labeler.datasets.models import Decision, Mark, Verdict
from labeler.datasets.state import refresh_state
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review.history import restore_version, versions_of
from tests.build import MODEL, exported_labels, run_jobs, state_of
from tests.certificates.build import audit_all, frozen, herd


def certified():
    """The labels of the marks that a certificate has decided, with the decision."""
    given = Verdict.objects.filter(judge_kind="certificate", is_revoked=False)
    return Counter(given.values_list("mark__label__name", "decision"))


@pytest.fixture
def passing(project, first):
    herd(project, 4, cats=30, ghosts=0)
    certificate = frozen(project, error=0.5, audits=12)
    audit_all(first)
    return certificate


def test_the_top_slice_is_accepted_and_the_rest_is_left_to_people(project, lead, first):
    herd(project, 8, cats=25, ghosts=25)
    lead.post("certificates/new/", decision="accept", error=30, confidence=95)
    run_jobs()
    page = f"certificates/{project.certificates.get().pk}/"
    assert "Choose how many audits" in lead.get(page).text
    lead.post(page + "audits/", audits=50)
    audit_all(first)
    lead.post(page + "issue/")
    run_jobs()

    given, [record] = certified(), manifest_records(project)
    assert given["cat", "accept"] > 90
    assert given["ghost", "accept"] <= record["evidence"]["certified"]["most_wrong"] <= 0.3 * given.total()
    assert record["claim"].startswith(f"{given.total()} marks were accepted without a person. With 95% confidence")
    assert (record["verdicts"], record["claim"] in lead.get(page).text) == (given.total(), True)
    assert "cat" in exported_labels(project, "7.png")
    assert "ghost" in [mark["label"] for mark in first.next()["marks"] if not mark["verdict"]]


def test_the_bottom_slice_is_rejected(project, first):
    herd(project, 8, cats=20, ghosts=25)
    certificate = frozen(project, Decision.REJECT, audits=40)
    audit_all(first)
    issue_certificate(certificate, None)
    run_jobs()
    given = certified()
    assert given["ghost", "reject"] > 70
    assert given["cat", "reject"] <= 0.3 * given.total()


def test_thin_evidence_certifies_nothing_and_says_what_would_help(project, lead, first):
    herd(project, 10, cats=60, ghosts=0)
    certificate = frozen(project, error=0.05, audits=5)
    audit_all(first)
    assert "prove the bound for the whole set" in lead.api(f"projects/street/certificates/{certificate.pk}/issue/").text
    lead.post(f"certificates/{certificate.pk}/audits/", audits=10)
    audit_all(first, "reject")
    assert "unlikely to help" in lead.api(f"projects/street/certificates/{certificate.pk}/issue/").text
    run_jobs()
    assert (certified(), manifest_records(project)) == ({}, [])


def test_revoking_adds_rows_and_leaves_peoples_verdicts(project, lead, passing):
    issue_certificate(passing, None)
    run_jobs()
    image, rows = project.images.first(), Verdict.objects.count()
    assert state_of(image) == "reviewed"
    lead.post(f"certificates/{passing.pk}/revoke/", reason="Wrong guidelines")
    run_jobs()
    assert (Mark.objects.exclude(decision="").count(), Verdict.objects.count(), certified()) == (12, rows, {})
    [record] = manifest_records(project)
    assert (record["stage"], record["claim"], record["verdicts"]) == ("revoked", None, 0)

    Verdict.objects.update(is_revoked=False)
    refresh_state(image)
    assert state_of(image) == "partial"
    member = Member(lead.user, project, Role.LEAD)
    *_, before, after = versions_of(image, member)
    assert [all(verdict for _, verdict in version.marks()) for version in (before, after)] == [True, False]
    restore_version(image.pk, member, before.key, image.version)
    assert state_of(image) == "partial", "restoring must not turn a certificate's verdicts into a person's"


def test_revoking_before_it_is_applied_decides_nothing(project, lead, passing):
    job = issue_certificate(passing, None).job
    revoke_certificate(passing, None, "")
    lead.post(f"jobs/{job.pk}/retry/")
    run_jobs()
    assert certified() == {}


def test_a_person_outranks_it_and_loses_no_work_to_it(project, second, passing):
    item = second.next()
    issue_certificate(passing, None)
    run_jobs()
    assert second.submit(item, reject=["cat"]).status_code == 200
    assert exported_labels(project, item["image"]["name"]) == []


def test_marks_decided_since_the_freeze_leave_the_slice_and_its_errors_stay(project, second, passing):
    before = weigh_audits(passing).slices[-1]
    second.review()
    after = weigh_audits(passing).slices[-1]
    assert (after.undecided < before.undecided, after.most_wrong) == (True, before.most_wrong)


def test_a_mark_is_followed_when_it_gains_a_mask_but_not_when_it_is_replaced(project, first):
    masked, replaced, *_ = herd(project, 6, cats=30, ghosts=0)
    certificate = frozen(project, error=0.5, audits=20)
    for image in (masked, replaced):
        copies = [NewMark(row.to_mark(), row, is_only_masked=image == masked) for row in image.annotation.mark_rows()]
        with change_image(image.pk) as change:
            change.add_annotation(MODEL, copies, None, parent=image.annotation if image == masked else None)
    audit_all(first)
    issue_certificate(certificate, None)
    run_jobs()
    assert (state_of(masked), state_of(replaced)) == ("reviewed", "unreviewed")


def test_missed_objects_are_estimated_once_the_whole_sample_is_reviewed(project, lead, first):
    herd(project, 25, cats=4, ghosts=0)
    certificate = frozen(project, error=0.5, audits=12)
    audit_all(first)
    issue_certificate(certificate, None)
    run_jobs()
    lead.post(f"certificates/{certificate.pk}/sample/", images=20)
    certificate.refresh_from_db()
    hen = {"shape": "box", "box": [0.1, 0.7, 0.2, 0.9], "label": "hen"}
    for number in range(20):
        assert misses_of(certificate) is None
        added = {"a": hen, "b": hen} if number < 5 else {}
        first.review(certificate.sample_queue, added=added, fix={"cat": {"label": "dog"}} if number == 9 else None)
    missed = manifest_records(project)[0]["missed"]
    assert (missed["found"], missed["sampled"], missed["images"]) == (10, 20, 25)
    assert missed["share_of_images"] == pytest.approx({"value": 0.25, "low": 0.0866, "high": 0.4910}, abs=1e-4)
    assert missed["objects"]["low"] < 12.5 < missed["objects"]["high"]
    assert "25% of images" in lead.get(f"certificates/{certificate.pk}/").text
    assert lead.api(f"projects/street/certificates/{certificate.pk}/sample/", images=20).status_code == 409


def test_the_command_takes_a_certificate_from_start_to_end(project, first, capsys):
    def certify(*words):
        call_command("certify", "street", *map(str, words))
        return capsys.readouterr().out

    herd(project, 4, cats=30, ghosts=5)
    for flags, cause in ((["--label", "ghost"], "this set has 20"), (["--error", "5"], "0.1% to 50%")):
        with pytest.raises(CommandError, match=cause):
            certify("start", *flags)
    assert "accept from 120 marks, label cat" in certify("start", "--label", "cat", "--error", 0.5)
    pk = project.certificates.get().pk
    certify("audit", pk, 12)
    audit_all(first)
    assert "it would accept 108 marks" in certify("show", pk)
    assert "at most 50% of them are wrong" in certify("issue", pk)
    assert json.loads(certify("show", pk, "--json"))["evidence"]["audits"] == 12
    certify("revoke", pk)
    assert ("(revoked)" in certify(), certified()) == (True, {})


def test_a_large_certificate_is_issued_and_revoked_by_its_job(project, lead, passing, monkeypatch):
    monkeypatch.setattr("labeler.certificates.issue_certificates.AT_ONCE", 50)
    unproved = frozen(project)
    assert lead.api(f"projects/street/certificates/{unproved.pk}/issue/").status_code == 400
    for _ in range(2):
        assert "Being issued" in lead.post(f"certificates/{passing.pk}/issue/").text
    assert (project.jobs.get(kind="certify").items.count(), passing.entries.filter(is_covered=True).count()) == (1, 0)
    run_jobs()
    [record] = manifest_records(project)
    assert record["verdicts"] == certified().total() == record["evidence"]["certified"]["undecided"]
    revoke_certificate(passing, None, "")
    assert project.jobs.get(kind="revoke").items.count() == 1
    run_jobs()
    assert certified() == {}
