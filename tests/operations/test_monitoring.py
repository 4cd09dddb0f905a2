import logging
import os
import subprocess
import sys
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.core.files.storage import default_storage
from django.utils import timezone

from labeler.accounts.links import sign_in_path
from labeler.exchange.job_kinds import DRY_RUN, IMPORT
from labeler.jobs.control import start_job
from labeler.jobs.models import Job
from labeler.operations.housekeeping import tidy
from labeler.pipelines.job_kinds import CLICK
from tests.operations.sites import SECRETS, compose_config
from tests.servers import Install


def test_metrics_need_their_own_token(owner, settings):
    def status(sent):
        return owner.client.get("/metrics", headers={"Authorization": sent}).status_code

    assert [status(sent) for sent in ("", "Bearer ")] == [404, 404]
    settings.METRICS_TOKEN = "right"
    assert [status(sent) for sent in ("", "Bearer wrong", "Bearer é", "Bearer right")] == [401, 401, 401, 200]


def test_readiness_fails_without_storage_and_health_does_not(db, client, settings, tmp_path):
    assert client.get("/readyz").json() == {"database": "ok", "storage": "ok"}
    settings.MEDIA_ROOT = tmp_path / "not mounted/files"
    response = client.get("/readyz")
    assert (response.status_code, response.json()["storage"], client.get("/healthz").text) == (503, "down", "ok")


def test_the_log_names_who_asked_for_what_and_holds_no_secret(lead, client, caplog):
    path = sign_in_path(lead.user)
    with caplog.at_level(logging.INFO, "labeler"):
        lead.get("jobs/")
        client.get(path)
    page, link = (vars(record) for record in caplog.records)
    assert [page[name] for name in ("view", "status", "user", "project")] == ["jobs", 200, "lead", "street"]
    assert (link["view"], path.split("/")[-2] in str(link)) == ("sign-in-link", False)


def test_behind_a_proxy_wrong_passwords_lock_out_only_the_address_that_the_proxy_saw(lead, client, settings):
    settings.AXES_CLIENT_IP_CALLABLE = "labeler.operations.middleware.forwarded_address"

    def status(forwarded):
        form = {"username": "lead", "password": "wrong"}
        return client.post("/sign-in/", form, headers={"X-Forwarded-For": forwarded}).status_code

    assert [status(f"192.0.2.{claimed}, 198.51.100.1") for claimed in range(5)] == [200] * 4 + [429]
    assert status("198.51.100.2") == 200


def test_tidying_takes_only_what_is_over(project, lead, first, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    Session.objects.filter(pk=first.client.session.session_key).update(expire_date=timezone.now())
    for kind, user in ((CLICK, lead.user), (DRY_RUN, None), (DRY_RUN, lead.user), (IMPORT, None)):
        start_job(project, kind, "old", [], user)
    Job.objects.update(created=timezone.now() - timedelta(days=2))
    start_job(project, CLICK, "new", [], lead.user)
    (tmp_path / "partial").mkdir()
    for name in ("old", "new"):
        (tmp_path / "partial" / name).touch()
    os.utime(tmp_path / "partial/old", (0, 0))
    tidy()
    assert list(Job.objects.order_by("pk").values_list("kind", "user")) == [
        ("dry-run", lead.user.pk),
        ("import", None),
        ("click", lead.user.pk),
    ]
    assert (Session.objects.count(), default_storage.listdir("partial")[1]) == (1, ["new"])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TRUEMARK_SITE_URL", "truemark.example.com"),
        ("TRUEMARK_SITE_URL", "https://example.com/truemark"),
        ("TRUEMARK_STORAGE_URL", "bucket"),
        ("TRUEMARK_LOG_FORMAT", "xml"),
        ("TRUEMARK_MODEL_SECONDS", "1h"),
        ("TRUEMARK_OIDC_ISSUER", "https://id.example.com"),
        ("TRUEMARK_OIDC_ROLES", '{"staff": "lead"}'),
        ("TRUEMARK_PASSWORDS", "off"),
        ("TRUEMARK_MAIL_URL", "smtp://mail.example.com"),
        ("TRUEMARK_WEBHOOK_HOSTS", "hooks.example.com/path"),
        ("TRUEMARK_IMPORT_BUCKETS", "bucket/prefix"),
        ("TRUEMARK_SITE_URL", "https://example.com:port"),
        ("TRUEMARK_TIME_ZONE", "Paris"),
        ("TRUEMARK_DATA", f"{__file__}/data"),
        ("DATABASE_URL", "postgres://user:pass/word@host/name"),
        ("DATABASE_URL", "mysql://user@host/name"),
    ],
)
def test_a_bad_setting_gets_a_sentence(tmp_path, name, value):
    command, environment = [sys.executable, "-c", "import labeler.settings"], Install(tmp_path).environment
    result = subprocess.run(command, env=environment | {name: value}, capture_output=True, text=True)
    assert (result.returncode, result.stderr.startswith(f"{name} should")) == (1, True)


@pytest.mark.parametrize("secret", SECRETS)
def test_compose_has_no_default_for_a_secret(tmp_path, secret):
    result = compose_config(tmp_path, SECRETS | {secret: ""}, check=False)
    assert (result.returncode, secret in result.stderr) == (1, True)
