"""A project on a running site, and people reviewing it, all through the API."""

import itertools
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import requests

from tests.build import fx_box, fx_file, picture_bytes, zipped
from tests.servers import wait_for

SMALL, LARGE = (80, 50), (1600, 1200)
colours = (f"#{number * 8 % 256:02x}{number // 32 * 8 % 256:02x}80" for number in itertools.count())
numbers = itertools.count()


class Work:
    def __init__(self, site):
        self.site, self.images = site, 0
        slug = self.call("POST", "/api/v1/projects/", json={"name": f"p{next(numbers)}"}).json()["slug"]
        self.path = f"/api/v1/projects/{slug}"
        self.own = (
            f"(SELECT i.id FROM datasets_image i JOIN projects_project p ON p.id = i.project_id WHERE slug = '{slug}')"
        )
        self.slug = slug

    def call(self, method, path, token=None, **options):
        response = self.site.request(method, path, token or self.site.lead, **options)
        assert response.ok, response.text
        return response

    def files(self, count, size=SMALL, names=()):
        """Images with two marks each. No two have the same bytes, so each one has to be stored."""
        stems = [*names, *(f"{self.images + number:03}" for number in range(count))]
        self.images += len(stems)
        marks = fx_file(fx_box("cat"), fx_box("dog"))
        images = {f"{stem}.jpg": picture_bytes(size, next(colours), "JPEG", comment=self.slug + stem) for stem in stems}
        return images | {f"{stem}.json": marks for stem in stems}

    def upload(self, *arguments, **options):
        archive = zipped(self.files(*arguments, **options))
        return self.call("POST", f"{self.path}/imports/", files={"file": ("in.zip", archive)}).json()

    def judge(self, route, **settings):
        plan = {"judge": {"route": route, **settings}}
        return self.call("POST", f"{self.path}/plans/start/", json={"plan": plan}).json()

    def export(self):
        job = self.finish(self.call("POST", f"{self.path}/exports/", json={"format": "fx", "marks": "all"}).json())
        return self.call("GET", f"{self.path}/exports/{job['id']}/download/").content

    def items(self, job, condition):
        return self.site.count(f"jobs_item WHERE job_id = {job['id']} AND {condition}")

    def has_ended(self, job):
        return not self.items(job, "state IN ('pending', 'running')")

    def finish(self, job, failed=0):
        wait_for(lambda: self.has_ended(job), pause=0.1)
        failures = self.site.query(f"SELECT outcome FROM jobs_item WHERE job_id = {job['id']} AND state = 'failed'")
        assert len(failures) == failed, failures
        return job

    def count(self, table, condition="1 = 1"):
        return self.site.count(f"datasets_{table} WHERE image_id IN {self.own} AND {condition}")

    def assert_each_is_stored_once(self):
        stored = self.site.count(f"{self.own} AS own"), self.count("annotation"), self.count("mark")
        assert stored == (self.images, self.images, 2 * self.images)

    @contextmanager
    def reviewed_by(self, people):
        """They go on until every image is reviewed. What is stored then has to be exactly what they were told."""
        tokens, crowd = self.site.reviewers[:people], Crowd(self, pause=people / 8)
        for token in tokens:
            secret = self.call("POST", f"{self.path}/invitations/", json={"role": "reviewer"}).json()["secret"]
            self.call("POST", "/api/v1/invitations/accept/", token, json={"secret": secret})
        with ThreadPoolExecutor(people) as pool:
            reviewers = [pool.submit(crowd.review, token) for token in tokens]
            try:
                yield crowd
                wait_for(lambda: len(crowd.acknowledged) >= self.images or any(one.done() for one in reviewers))
            finally:
                crowd.is_over.set()
        for reviewer in reviewers:
            reviewer.result()
        assert set(Counter(image for image, _ in crowd.handed).values()) == {1}, "an image went to two people"
        verdicts = f"datasets_verdict WHERE image_id IN {self.own} AND subject = 'mark'"
        stored = self.site.query(f"SELECT review_id, mark_id, decision FROM {verdicts}")
        assert sorted(stored) == sorted(itertools.chain(*crowd.acknowledged))
        assert self.count("review") == self.images
        self.assert_each_is_stored_once()


class Crowd:
    """As the editor does, each one sends a request again until it is answered."""

    def __init__(self, work, pause):
        self.work, self.pause, self.is_over = work, pause, threading.Event()
        self.handed, self.acknowledged, self.submitting, self.setbacks = set(), [], set(), []

    def review(self, token):
        while not self.is_over.is_set():
            if not (item := self._post(token, f"{self.work.path}/queue/next/", {})):
                self.is_over.wait(self.pause)
                continue
            self.handed.add((item["image"]["name"], token))
            verdicts = {mark["id"]: "accept" if mark["id"] % 3 else "reject" for mark in item["marks"]}
            self.submitting.add(token)
            stored = self._post(token, f"/api/v1/leases/{item['lease']}/submit/", {"verdicts": verdicts})
            self.submitting.remove(token)
            if stored:
                self.acknowledged.append([(stored["review"], *verdict) for verdict in verdicts.items()])

    def _post(self, token, path, body):
        while not self.is_over.is_set():
            try:
                response = self.work.site.request("POST", path, token, json=body)
                if response.status_code < 500:
                    assert response.ok, response.text
                    return response.json() if response.content else None
                self.setbacks.append((path, response.text))
            except requests.RequestException as error:
                self.setbacks.append((path, error))
            time.sleep(0.2)
        return None
