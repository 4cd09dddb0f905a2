"""Real workers, killed in mid-job."""

import os
import signal
import subprocess
import sys

import pytest

from tests.build import fx_box, fx_file, picture_bytes, write_files
from tests.servers import Install, free_port, redis, wait_for

COUNT = 60
ENQUEUE = """
import sys, pathlib, labeler.wsgi
from labeler.exchange.importing import import_paths
from labeler.projects.naming import get_or_add_project
import_paths(get_or_add_project("p")[0], [pathlib.Path(sys.argv[1])])
"""
DONE = "jobs_item WHERE state = 'done'"


@pytest.fixture
def folder(tmp_path):
    images = {f"{n}.jpg": picture_bytes((1600, 1200), (n * 4, 0, 0), "JPEG") for n in range(COUNT)}
    return write_files(tmp_path / "in", images | {f"{n}.json": fx_file(fx_box("cat")) for n in range(COUNT)})


def enqueue(install, folder):
    install.run("migrate")
    subprocess.run([sys.executable, "-c", ENQUEUE, folder], env=install.environment, check=True)


def kill_in_mid_item(install, kill):
    """Freezes the worker to look, so that it is certain to die holding an item."""
    wait_for(lambda: install.count(DONE) >= 3)

    def is_holding_one():
        kill(signal.SIGSTOP)
        if install.count("jobs_item WHERE state = 'running'"):
            return True
        kill(signal.SIGCONT)
        return False

    wait_for(is_holding_one)
    kill(signal.SIGKILL)


def assert_finishes_with_each_result_stored_once(install):
    wait_for(lambda: install.count(DONE) == 2 * COUNT)
    assert [install.count(f"datasets_{table}") for table in ("image", "annotation", "mark")] == [COUNT] * 3


def test_the_server_replaces_a_killed_worker_and_nothing_is_lost(tmp_path, folder):
    install = Install(tmp_path / "data", TRUEMARK_JOB_LEASE_SECONDS="2")
    enqueue(install, folder)
    with install.up():
        search = ["pgrep", "-P", str(install.server.pid), "-f", "lane files"]
        worker = int(wait_for(lambda: subprocess.run(search, capture_output=True).stdout))
        kill_in_mid_item(install, lambda number: os.kill(worker, number))
        assert_finishes_with_each_result_stored_once(install)


def test_celery_finishes_a_job_after_its_worker_is_killed_and_redis_is_emptied(tmp_path, folder):
    port = free_port()
    broker = f"redis://127.0.0.1:{port}"
    install = Install(tmp_path / "data", TRUEMARK_JOB_LEASE_SECONDS="2", TRUEMARK_BROKER_URL=broker)
    with redis(port):
        enqueue(install, folder)
        with install.start("worker", "--lane", "files") as worker:
            kill_in_mid_item(install, lambda number: os.killpg(worker.pid, number))
    assert install.count(DONE) < 2 * COUNT
    with redis(port), install.start("worker", "--lane", "files"):
        assert_finishes_with_each_result_stored_once(install)
