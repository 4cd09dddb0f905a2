import json
import socket
import subprocess
import sys
from urllib.request import Request, urlopen

import pytest

from tests.build import demo_path, fx_box, fx_file, picture_bytes, write_files
from tests.servers import Install


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path / "data").migrated()


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "in", {"a/1.jpg": picture_bytes(), "a/1.json": fx_file(fx_box("cat"), fx_box("dog"))})


def test_a_model_runs_with_no_flag_and_no_server(install, detector, tmp_path):
    """Each process takes seconds to load PyTorch, so test_local_models.py runs `segment` and `judge` in its own."""
    install.run("import", "pets", demo_path("chelsea"))
    install.run("annotate", "pets")
    result = install.run("export", "pets", "--format", "coco", "--out", tmp_path / "out")
    assert "images not reviewed (1)" in result.stdout
    install.run("export", "pets", "--format", "coco", "--out", tmp_path / "out", "--marks", "all")
    coco = json.loads((tmp_path / "out/annotations.json").read_text())
    [cat] = (entry["id"] for entry in coco["categories"] if entry["name"] == "cat")
    assert any(entry["category_id"] == cat and entry["score"] > 0.7 for entry in coco["annotations"])


def test_a_refused_file_is_named_and_makes_the_exit_status_one(install, folder):
    result = install.run("import", "p", write_files(folder, {"bad.png": b"text"}), folder / "absent.png", status=1)
    assert "bad.png: failed: not an image" in result.stderr
    assert "absent.png: failed: no such file" in result.stderr
    assert install.count("datasets_mark") == 2


def test_mistakes_get_a_sentence_and_no_traceback(install, folder):
    install.run("import", "p", folder)
    assert "There are: p." in install.run("annotate", "q", status=1).stderr
    assert "There are: detr" in install.run("annotate", "p", "--route", "x", status=1).stderr
    assert (
        "could not be written"
        in install.run("export", "p", "--format", "fx", "--out", folder / "a/1.jpg", status=1).stderr
    )
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in install.run("up", "--port", taken.getsockname()[1], status=1).stderr


def test_a_token_from_the_command_line_reviews_through_the_server(install, folder, tmp_path):
    install.run("import", "p", folder)
    token = install.run("user", "add", "script", "--project", "p", "--role", "reviewer", "--token").stdout.split()[-1]
    with install.up() as link:
        site = link.partition("/sign-in")[0]

        def post(path, body):
            headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
            with urlopen(Request(f"{site}/api/v1/{path}/", json.dumps(body).encode(), headers)) as response:
                return json.load(response)

        assert urlopen(f"{site}/healthz").read() == b"ok"
        item = post("projects/p/queue/next", {})
        cat, dog = (mark["id"] for mark in item["marks"])
        post(f"leases/{item['lease']}/submit", {"verdicts": {cat: "accept", dog: "reject"}})
    install.run("export", "p", "--format", "fx", "--out", tmp_path / "out")
    assert (tmp_path / "out/a/1.jpg.annotations.json").read_text().count('"label"') == 1


def test_the_web_process_loads_no_model_library_and_has_a_private_generated_key(install):
    code = (
        "import sys, labeler.wsgi, labeler.urls; from django.conf import settings;"
        "print({'torch', 'transformers', 'openai'} & sys.modules.keys(), settings.DEBUG, settings.SECRET_KEY)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], env=install.environment, text=True)
    key = install.folder / "secret-key"
    assert output.split() == ["set()", "False", key.read_text()]
    assert key.stat().st_mode & 0o077 == 0
