"""Real processes, made to fail. Each test ends with its job finished, nothing lost and nothing stored twice.

They are in one file so that they share two sites, which take long to start.
"""

import io
import json
import os
import signal
import threading
import zipfile
from contextlib import ExitStack, closing

import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families

from labeler.jobs.models import Lane
from tests.operations.sites import HOST, SECRETS, Composed, Embedded, frozen, has_ended, opened, send, when_caught
from tests.operations.work import LARGE, Work
from tests.pgbouncer import pooled
from tests.pipelines.services import Answer, Service
from tests.servers import Install, wait_for
from tests.webhooks.receiver import receiving


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with opened(Embedded, tmp_path_factory.mktemp("embedded")) as site:
        yield site


@pytest.fixture(scope="module")
def composed(tmp_path_factory):
    with opened(Composed, tmp_path_factory.mktemp("composed")) as site:
        yield site


@pytest.fixture(params=["embedded", "composed"])
def site(request):
    return request.getfixturevalue(request.param)


def broker(site):
    return closing(redis.Redis("127.0.0.1", site.ports["redis"], password=SECRETS["REDIS_PASSWORD"]))


def gauges(site):
    text = site.request("GET", "/metrics", headers={"Authorization": "Bearer for-metrics"}).text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}


def test_the_services_of_compose_become_healthy_and_do_the_main_job(composed):
    for name in ("postgres", "web", "scheduler", *composed.WORKERS):
        wait_for(lambda name=name: composed.is_healthy(name))
    work = Work(composed)
    files = work.files(1, LARGE)
    work.finish(work.call("POST", f"{work.path}/imports/", files=[("file", pair) for pair in files.items()]).json())
    [image] = work.call("GET", f"{work.path}/images/").json()["results"]
    assert work.call("GET", f"{work.path}/images/{image['id']}/files/original/").content == files["000.jpg"]
    assert work.call("GET", f"{work.path}/images/{image['id']}/files/full/").content.startswith(b"\xff\xd8")
    assert work.call("GET", f"{work.path}/images/{image['id']}/files/thumbnail/").content  # made on demand
    assert "000.jpg.annotations.json" in zipfile.ZipFile(io.BytesIO(work.export())).namelist()
    keys = [entry["Key"] for entry in composed.s3.list_objects_v2(Bucket="labels", Prefix="live/")["Contents"]]
    assert {key.split("/")[1] for key in keys} == {"originals", "derived", "exports"}
    assert not (composed.install.folder / "files").exists()


def test_every_lane_has_a_worker_and_only_training_gives_way(site):
    def priorities():
        return {lane: max(one.nice() for one in site.processes(lane)) for lane in Lane.values}

    wait_for(lambda: priorities()["training"] > os.nice(0))
    assert [lane for lane, nice in priorities().items() if nice > os.nice(0)] == ["training"]


def test_behind_a_proxy_plain_http_is_redirected_and_only_the_sites_name_is_answered(composed):
    assert f"https://{HOST}/sign-in/" in composed.log("web"), "the operator's first link"
    plain = composed.request("GET", "/sign-in/", headers={"X-Forwarded-Proto": "http"})
    assert (plain.status_code, plain.headers["Location"]) == (301, f"https://{HOST}/sign-in/")
    page = composed.request("GET", "/sign-in/")
    assert ("Secure" in page.headers["Set-Cookie"], "Strict-Transport-Security" in page.headers) == (True, True)
    elsewhere = {"Host": "other.example.com", "X-Forwarded-Proto": "http"}
    assert composed.request("GET", "/sign-in/", headers=elsewhere | {"X-Forwarded-Proto": "https"}).status_code == 400
    assert composed.request("GET", "/readyz", headers=elsewhere).status_code == 200
    assert "no issues (0 silenced)" in composed.install.run("check", "--deploy", "--fail-level", "WARNING").stdout


def test_every_web_process_counts_towards_the_metrics_and_logs_are_json(composed):
    for _ in range(20):
        composed.request("GET", "/api/v1/me/", composed.lead)
    assert gauges(composed)["truemark_request_seconds_count", "200", "api-me"] == 20
    lines = [json.loads(line) for line in composed.log("web").splitlines() if '"api-me"' in line]
    assert (len(lines), len({line["process"] for line in lines}), lines[0]["level"]) == (20, 2, "INFO")


def test_thirty_two_reviewers_share_a_queue_while_an_import_runs(site):
    work = Work(site)
    work.finish(work.upload(40))
    with work.reviewed_by(32) as crowd:
        job = work.upload(16)
        work.finish(job)
    assert len({token for _, token in crowd.handed}) > 16
    assert crowd.setbacks == []
    assert work.items(job, "attempts > 1") == 0
    assert "database is locked" not in site.log()


def test_the_web_server_is_killed_in_mid_submit(site):
    work = Work(site)
    work.finish(work.upload(40))
    web = site.processes("web")
    with work.reviewed_by(4) as crowd:
        wait_for(lambda: crowd.acknowledged)
        when_caught(web, lambda: len(crowd.submitting) > 1 and site.is_writing(), lambda: site.kill_and_replace("web"))
    assert any(path.endswith("/submit/") for path, _ in crowd.setbacks)


def test_a_worker_is_killed_in_mid_job(site):
    work = Work(site)
    worker, job = site.processes("files"), work.upload(6, LARGE)
    wait_for(lambda: work.items(job, "state = 'done'"))  # the zip; its pictures are one batch
    when_caught(worker, lambda: work.items(job, "state = 'running'"), lambda: site.kill_and_replace("files"))
    work.finish(job)
    work.assert_each_is_stored_once()


def test_no_webhook_is_lost_while_its_receiver_is_down_or_its_worker_is_killed(site):
    work = Work(site)
    webhook = work.call(
        "POST", f"{work.path}/webhooks/", json={"url": f"http://127.0.0.1:{site.receiver_port}/"}
    ).json()

    def deliveries():
        return work.call("GET", f"{work.path}/webhooks/{webhook['id']}/deliveries/").json()["results"]

    jobs = [work.finish(work.upload(1))]
    wait_for(lambda: any("cannot be reached" in str(one["attempts"]) for one in deliveries()), pause=0.2)
    with receiving(site.receiver_port, {"/": webhook["secret"]}) as receiver:
        receiver.answers = [("trickle", {})]
        wait_for(lambda: receiver.seen)
        site.kill_and_replace("hosted")  # in mid-request
        jobs.append(work.finish(work.upload(1)))
        wait_for(lambda: [one["state"] for one in deliveries()] == ["done", "done"], pause=0.5)
    assert [event["data"]["job"] for _, _, event in receiver.seen] == [jobs[0]["id"], jobs[0]["id"], jobs[1]["id"]]
    assert len({message_id for _, message_id, _ in receiver.seen}) == 2


def test_a_model_that_hangs_is_restarted_and_an_image_that_kills_its_worker_is_set_aside(site):
    work = Work(site)
    work.finish(work.upload(3, names=["crash", "hang"]))
    job = work.finish(work.judge("moody"), failed=1)
    assert work.items(job, "name = 'crash.jpg' AND outcome LIKE 'set aside%'") == 1
    assert work.items(job, "name = 'hang.jpg' AND state = 'done' AND attempts > 1") == 1
    assert work.count("verdict") == 4


def test_a_hosted_call_that_hangs_times_out_and_is_made_again(composed):
    work = Work(composed)
    work.finish(work.upload(3))
    with Service() as service, (composed.install.folder / "routes.toml").open("a") as routes:
        print(f'[far]\nkind = "openai"\nmodel = "m"\nbase_url = "{service.url}"\ntimeout = 2', file=routes, flush=True)
        service.will(Answer(delay=600), {"reason": "plain", "verdict": "accept"})
        threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
        job = work.finish(work.judge("far", subject="image", report="verdict"))
        service.shutdown()
    assert (work.items(job, "waits > 0") >= 1, work.count("verdict")) == (True, 3)


def test_a_stuck_model_worker_holds_up_no_export_and_repeated_messages_store_nothing_twice(composed):
    work = Work(composed)
    work.finish(work.upload(4))
    with broker(composed) as queues, frozen(composed.processes("models")):
        job = work.judge("moody")
        assert work.export()
        wait_for(lambda: not gauges(composed)["truemark_worker_up", "models"], pause=0.2)
        assert gauges(composed)["truemark_job_items", "models", "pending"] == 4
        assert queues.lpush("models", *queues.lrange("models", 0, -1)) > 1
    work.finish(job)
    with broker(composed) as queues:
        wait_for(lambda: not queues.llen("models"))
    assert (work.count("verdict"), work.items(job, "attempts = 1")) == (4, 4)


def test_commands_work_through_pgbouncer_and_with_jit_off(composed):
    show = "from django.db import connection; print(connection.cursor().execute('SHOW jit').fetchone())"
    with pooled(composed.install.environment["DATABASE_URL"]) as url:
        install = Install(composed.install.folder, **composed.install.environment | {"DATABASE_URL": url})
        assert "sign-in link" in install.run("user", "add", "pooled").stdout
        assert install.run("shell", "--no-imports", "-c", show).stdout.strip() == "('off',)"


def test_redis_is_restarted_empty(composed):
    work = Work(composed)
    with frozen(composed.processes("files")):
        jobs = [work.upload(3)]
        composed.kill("redis")
        jobs.append(work.upload(3))  # it is taken, though no message can be sent
        assert composed.is_ready()
    wait_for(lambda: not gauges(composed)["truemark_worker_up", "exports"], pause=0.2)
    composed.start("redis")
    for job in jobs:
        work.finish(job)
    work.assert_each_is_stored_once()
    assert work.export()


def test_postgresql_crashes_in_mid_submit_and_mid_job(composed):
    def crash():
        composed.running["postgres"].send_signal(signal.SIGQUIT)  # its immediate stop, which needs recovery
        composed.running["postgres"].wait()

    def crash_once_the_job_runs():
        held_back.close()
        when_caught(files, lambda: work.items(job, "state = 'running'"), crash)

    work, files, held_back = Work(composed), composed.processes("files"), ExitStack()
    work.finish(work.upload(40))
    held_back.enter_context(frozen(files))
    job = work.upload(6, LARGE)
    with held_back, work.reviewed_by(4) as crowd:
        when_caught(composed.processes("web"), composed.is_writing, crash_once_the_job_runs)
        assert composed.request("GET", "/readyz").json() == {"database": "down", "storage": "ok"}
        assert (composed.request("GET", "/healthz").ok, gauges(composed)["truemark_database_up",]) == (True, 0)
        composed.start_postgres()
        work.finish(job)
    assert any(path.endswith("/submit/") for path, _ in crowd.setbacks)


def test_storage_refuses_writes_for_a_while(site):
    work = Work(site)
    with site.refusing_writes():
        job = work.upload(3, size=(2100, 60))  # large enough for the import to store previews
        wait_for(lambda: work.items(job, "waits > 0 AND outcome LIKE '%cannot be written to%'"))
        assert work.call("GET", f"{work.path}/images/").json()["results"] == []
    work.finish(job)
    work.assert_each_is_stored_once()


def test_a_backup_taken_while_people_review_restores_to_a_sound_install(site, tmp_path):
    """It comes after the faults, so the audit of the copy covers all that they left behind."""
    work = Work(site)
    work.finish(work.upload(6))
    with work.reviewed_by(2) as crowd:
        wait_for(lambda: crowd.acknowledged)
        site.install.run("backup", tmp_path / "backup")
    assert "copied" not in site.install.run("backup", tmp_path / "backup").stdout
    copy = site.new_install(tmp_path / "copy")
    copy.run("restore", tmp_path / "backup")
    assert f"and {site.count('datasets_image')} images: all is well" in copy.run("check").stdout
    copy.run("export", work.slug, "--format", "fx", "--images", "--out", tmp_path / "out")
    exported = sum(path.read_text().count('"label"') for path in (tmp_path / "out").glob("*.annotations.json"))
    assert exported == work.count("mark", "decision = 'accept'") > 0
    assert (copy.folder / "routes.toml").exists()


def test_killing_truemark_up_leaves_no_process_behind(embedded):
    for part in ("web", *Lane.values):
        embedded.processes(part)  # waits until it has started
    supervisor, *children = embedded.family("web")
    assert len(children) > len(Lane)
    send([supervisor], signal.SIGKILL)
    wait_for(lambda: all(map(has_ended, children)))
    embedded.start("web")
    wait_for(embedded.is_ready)
