"""The Python client, against a live server, and against one that fails."""

import io
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import truemark
from labeler.accounts.tokens import issue_token
from labeler.api.pages import openapi_document
from tests.build import fx_box, fx_file, picture_bytes, run_jobs, write_files
from tests.servers import free_port
from truemark import Truemark, shapes, uploads


@pytest.fixture
def server(live_server, transactional_db, lead, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(time, "sleep", lambda seconds: run_jobs())  # the worker works while the script waits
    with Truemark(live_server.url, issue_token(lead.user, "script")) as server:
        yield server


def test_a_folder_goes_up_in_batches_and_its_marks_come_back_in_pages(server, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(uploads, "BATCH_FILES", 2)
    files = {f"{name}.png": picture_bytes() for name in ("a/1", "b/1", 'b/é "2"')}
    files |= {"a/1.json": fx_file(fx_box("cat"), fx_box("dog"), fx_box("hen")), "cut.png": picture_bytes()[:60]}
    folder = write_files(tmp_path / "photos", files | {".git/HEAD": b"x", "notes.md": b"x"})
    (folder / "a/again").symlink_to(folder)
    project = server.project("Street")
    job = project.upload(folder, accepted=True)
    with pytest.raises(TimeoutError):
        job.wait(timeout=0)
    with pytest.raises(truemark.JobFailed, match=r"cut\.png: ") as failure:
        job.wait(progress=True)
    assert ([item["name"] for item in failure.value.items], "6/6" in capsys.readouterr().err) == (["cut.png"], True)
    assert [image["name"] for image in project.images(limit=2)] == ["a/1.png", "b/1.png", 'b/é "2".png']
    assert [mark["label"] for mark in project.marks(decision="accept", limit=1)] == ["cat", "dog", "hen"]


def test_errors_carry_the_servers_words(server, tmp_path):
    project = server.project("street")
    with pytest.raises(truemark.ApiError, match="colour") as refusal:
        next(project.images(colour="red"))
    assert (refusal.value.status, refusal.value.code) == (400, "refused")
    with pytest.raises(truemark.NotAllowed, match="needs the owner role"):
        project.get("invitations/")
    with pytest.raises(truemark.NotFound):
        project.download("exports/999/download/", tmp_path / "out.zip")
    assert list(tmp_path.iterdir()) == []


def test_an_upload_that_breaks_off_leaves_no_job_waiting(server, project, tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "_batches", lambda files: [list(files), [tmp_path / "gone.png"]])
    with pytest.raises(FileNotFoundError):
        server.project("street").upload(write_files(tmp_path, {"a.png": picture_bytes()}))
    run_jobs()
    assert sorted(project.jobs.get().items.values_list("state", flat=True)) == ["done", "failed"]


class Failing(BaseHTTPRequestHandler):
    """Drops the first request, cuts off its answer to the second, fails the third, and answers the rest."""

    def do_GET(self):
        self.server.bodies.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        if (count := len(self.server.bodies)) > 1:
            self.send_response(503 if count == 3 else 200)
            self.send_header("Content-Length", 9)
            self.end_headers()
            self.wfile.write(b'{"id": 1}'[: 4 if count == 2 else 9])

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.mark.parametrize("call", ["get", "download", "safe upload", "post"])
def test_only_safe_calls_are_tried_again(call, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(truemark.api, "WAITS", [0] * 5)
    with (
        HTTPServer(("127.0.0.1", 0), Failing) as failing,
        Truemark(f"http://127.0.0.1:{failing.server_port}", "t") as api,
    ):
        failing.bodies = []
        threading.Thread(target=failing.serve_forever, args=[0.01], daemon=True).start()
        if call == "get":
            assert api.get("me/") == {"id": 1}
        elif call == "download":
            assert api.download("me/", tmp_path / "me").read_text() == '{"id": 1}'
        elif call == "safe upload":
            api.request("POST", "imports/", is_safe=True, files={"file": io.BytesIO(b"pixels")})
            assert all(b"pixels" in body for body in failing.bodies)
        else:
            with pytest.raises(truemark.Unreachable):
                api.post("projects/", name="once")
        failing.shutdown()
    assert len(failing.bodies) == (1 if call == "post" else 4)


def test_a_server_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(truemark.api, "WAITS", [0])
    with pytest.raises(truemark.Unreachable, match=r"127\.0\.0\.1"):
        Truemark(f"http://127.0.0.1:{free_port()}", "t").project("street")


@pytest.mark.parametrize(
    ("shape", "name"),
    [
        (shapes.Mark, "StoredMark"),
        (shapes.Image, "Image"),
        (shapes.Annotation, "Annotation"),
        (shapes.JobStatus, "Job"),
        (shapes.JobItem, "JobItem"),
    ],
)
def test_its_types_name_only_fields_that_the_server_always_gives(shape, name):
    assert shape.__annotations__.keys() <= set(openapi_document()["components"]["schemas"][name]["required"])


def test_it_is_imported_without_django_or_a_data_folder(tmp_path):
    code = "import sys, truemark; assert not {'django', 'labeler', 'judging', 'numpy'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"TRUEMARK_DATA": str(tmp_path / "data")}, check=True)
    assert not (tmp_path / "data").exists()
