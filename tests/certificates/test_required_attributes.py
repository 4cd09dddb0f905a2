import pytest

from judging.errors import Refused
from labeler.certificates.freeze_marks import open_marks
from labeler.certificates.issue_certificates import issue_certificate
from labeler.certificates.whole_images import open_images
from labeler.datasets.models import Decision, Mark
from tests.build import box, make_image, run_jobs
from tests.certificates.build import audit_all, frozen, herd
from tests.labels.build import define

NEEDS_FUR = {"attributes": [{"name": "fur", "type": "text", "required": True}, {"name": "age", "type": "number"}]}


def test_marks_that_lack_one_can_be_certified_only_as_wrong(project):
    whole = make_image(project, "whole.png", [box("cat", extra={"fur": "long"}), box("dog")])
    make_image(project, "lacking.png", [box("cat", extra=extra) for extra in ({}, {"fur": ""}, {"fur": None})])
    define(project, cat=NEEDS_FUR)

    assert set(open_marks(project, {}, Decision.ACCEPT)) == set(whole.marks.all())
    assert open_marks(project, {}, Decision.REJECT).count() == 5
    assert list(open_images(project, {})) == [whole]
    with pytest.raises(Refused, match="lacks a required attribute"):
        frozen(project)


def test_one_that_is_required_after_the_freeze_holds_back_audits_and_the_job(project, first):
    herd(project, 4, cats=30, ghosts=0)
    certificate = frozen(project, error=0.5, audits=12)
    define(project, cat=NEEDS_FUR)
    audit_all(first)
    with pytest.raises(Refused, match="do not yet prove"):
        issue_certificate(certificate, None)

    define(project, cat={})
    issue_certificate(certificate, None)
    define(project, cat=NEEDS_FUR)
    run_jobs()

    assert not Mark.objects.filter(decision=Decision.ACCEPT).exists()
