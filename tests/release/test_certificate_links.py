"""The first release named a review's certificate only in the text of its judge."""

import importlib
import zipfile

from django.apps import apps
from django.core.management import call_command

from labeler.certificates.issue_certificates import revoke_certificate
from labeler.datasets.models import Review, Verdict
from labeler.projects.models import Project
from tests.build import run_jobs
from tests.release.telling import STORED


def test_released_reviews_find_their_own_certificate_and_are_revoked_with_it(db, tmp_path):
    with zipfile.ZipFile(STORED / "0.1.0.zip") as stored:
        stored.extractall(tmp_path)
    for name in ("one", "two"):  # the second one's ids move
        call_command("import", name, tmp_path / "archive")
    linked = Review.objects.exclude(certificate=None).values_list("image__project__slug", "certificate__project__slug")
    assert sorted(linked) == [("one", "one")] * 5 + [("two", "two")] * 5

    Review.objects.update(certificate=None)
    importlib.import_module("labeler.datasets.migrations.0004_link_certificates").link_certificates(apps, None)
    assert sorted(linked.all()) == [("one", "one")] * 5 + [("two", "two")] * 5

    revoke_certificate(Project.objects.get(slug="two").certificates.get(stage="issued"), None, "")
    run_jobs()
    certified = Verdict.objects.filter(judge_kind="certificate").values_list("image__project__slug", "is_revoked")
    assert set(certified) == {("one", False), ("two", True)}
