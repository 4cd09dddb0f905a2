import json
import re
import runpy
import time
import zipfile
from pathlib import Path

import pytest

from labeler.accounts.models import User
from labeler.accounts.tokens import issue_token
from tests.build import picture_bytes, run_jobs, write_files

MANUAL = Path(__file__).parents[2] / "docs/api.md"


def test_the_worked_example_runs(live_server, transactional_db, tmp_path, monkeypatch):
    [example] = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (tmp_path / "example.py").write_text(example)
    write_files(tmp_path / "photos", {"photo.jpg": picture_bytes((200, 100), format="JPEG")})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRUEMARK_URL", live_server.url)
    monkeypatch.setenv("TRUEMARK_TOKEN", issue_token(User.objects.create_user("reader"), "example"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(time, "sleep", lambda seconds: run_jobs())  # the worker works while the script waits

    runpy.run_path("example.py")

    coco = json.loads(zipfile.ZipFile("v1.zip").read("annotations.json"))
    assert [annotation["bbox"] for annotation in coco["annotations"]] == [pytest.approx([20, 20, 80, 40])]
    assert json.loads(zipfile.ZipFile("v1.zip").read("manifest.json"))["from_version"]["name"] == "v1"
