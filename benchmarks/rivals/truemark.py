"""Truemark's side of `benchmarks.versus`."""

import io
import json
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager
from urllib.parse import urlencode

from benchmarks import work
from benchmarks.editor import TIME_NEXT_IMAGE, open_editor
from tests.servers import Install

API = "/api/v1/projects/work"
USERS = """
from django.test import Client
from labeler.accounts.tokens import issue_token
from labeler.accounts.users import get_or_add_user
from labeler.projects.find_projects import find_project
for number in range({count} + 1):
    user = get_or_add_user(f"user{{number}}")
    find_project("work").memberships.create(user=user, role="reviewer" if number else "lead")
    print(issue_token(user, "benchmark"))
client = Client()
client.force_login(get_or_add_user("user0"), "django.contrib.auth.backends.ModelBackend")
print(client.cookies["truemark_session"].value)
"""


def prepare(scratch, url, count, *flags):
    """An install whose project `work` has that many images. The flags are those of `benchmarks.fill`."""
    install = Install(scratch)
    install.environment["DATABASE_URL"] = url
    install.run("import", "photos", scratch.parent / "photos")
    subprocess.run(
        [sys.executable, "-m", "benchmarks.fill", "work", str(count), *flags], env=install.environment, check=True
    )
    return install


class Truemark:
    name = "Truemark"
    key = "Enter"
    who_am_i = "/api/v1/me/"

    def __init__(self, site, tokens, session):
        self.site, self.session = site, session
        self.lead, *self.users = (work.Client(site, Authorization=f"Token {token}") for token in tokens)
        self.pages = work.Client(site, Cookie=f"truemark_session={session}")

    @classmethod
    @contextmanager
    def serving(cls, install, users, *flags):
        *tokens, session = install.run("shell", "-v0", "-c", USERS.format(count=users)).stdout.split()
        with install.up("--web-processes", "4", *flags) as link:
            yield cls(link.partition("/sign-in")[0], tokens, session)

    def prepare_import(self, scratch, count):
        work.write_coco(scratch / "work.json", count)
        file = ("work.json", (scratch / "work.json").read_bytes())
        return lambda: self._finish(self.lead.call("POST", f"{API}/imports/", fields={"file": file}))

    def export(self):
        job = self._finish(self.lead.call("POST", f"{API}/exports/", json={"format": "coco", "marks": "all"}))
        data = self.lead.call("GET", f"{API}/exports/{job}/download/").data
        return lambda: len(json.loads(zipfile.ZipFile(io.BytesIO(data)).read("annotations.json"))["annotations"])

    def _finish(self, started):
        job = started.json()
        while job["state"] in ("pending", "running"):
            time.sleep(0.1)
            job = self.lead.call("GET", f"{API}/jobs/{job['id']}/").json()
        assert job["state"] == "done", job
        return job["id"]

    def gallery(self, label):
        assert b'class="tile"' in self.pages.call("GET", f"/projects/work/images/?{urlencode({'label': label})}").data

    def take(self, user):
        return user.call("POST", f"{API}/queue/next/").json()

    def submit(self, user, item):
        verdicts = {mark["id"]: "accept" for mark in item["marks"]}
        user.call("POST", f"/api/v1/leases/{item['lease']}/submit/", json={"verdicts": verdicts})
        return item["image"]["id"]

    def open_editor(self, page):
        page.context.add_cookies([{"name": "truemark_session", "value": self.session, "url": self.site}])
        open_editor(page, f"{self.site}/projects/work/review/")
        page.evaluate(TIME_NEXT_IMAGE, 10)
