"""What taking an item costs in each kind of queue, what a decision costs, and what must not grow with the project.

    python -m benchmarks.queues postgres://postgres@127.0.0.1/postgres [--images N] [--only-decisions]

It makes and drops a database of its own, on a PostgreSQL server on this machine. Half of the images are reviewed, and
each has five boxes. Requests go straight to the WSGI application, with a token. A figure is the processor time of this
process and its PostgreSQL back end together, so other load matters little. The kinds take turns, in three rounds.

A decision is a take from the plain queue and its submission. With --only-decisions it uses nothing that the first
release lacks, so a copy of this file measures that too.
"""

import argparse
import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from wsgiref.util import setup_testing_defaults

from benchmarks import work

API = "/api/v1/projects/work"
ROUNDS, TAKES = 3, 30


class Person:
    def __init__(self, project, name, role):
        from labeler.accounts.tokens import issue_token
        from labeler.accounts.users import get_or_add_user

        self.user = get_or_add_user(name)
        project.memberships.get_or_create(user=self.user, role=role)
        self.token = issue_token(self.user, "benchmark")

    def call(self, method, path, **body):
        from labeler.wsgi import application

        data, statuses = json.dumps(body).encode(), []
        path, _, query = path.partition("?")
        request = {"REQUEST_METHOD": method, "PATH_INFO": path, "QUERY_STRING": query, "wsgi.input": io.BytesIO(data)}
        request |= {"CONTENT_TYPE": "application/json", "CONTENT_LENGTH": str(len(data))}
        setup_testing_defaults(request)
        response = application(request | {"HTTP_AUTHORIZATION": f"Token {self.token}"}, lambda *s: statuses.append(s))
        answer = b"".join(response)
        response.close()
        assert statuses[0][0] < "300", (path, answer[:500])
        return json.loads(answer or "null")

    def accept(self, item):
        verdicts = {mark["id"]: "accept" for mark in item["marks"]}
        self.call("POST", f"/api/v1/leases/{item['lease']}/submit/", verdicts=verdicts)


def clock():
    """In milliseconds."""
    from django.db import connection

    back_end = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat").read_text().split()[0]
    return time.process_time() * 1e3 + int(back_end) / 1e6


def timed(action, *arguments, **options):
    start = clock()
    result = action(*arguments, **options)
    return result, clock() - start


def kinds_of(project, lead, people):
    """Each sets its queue up, yields what to ask for, and takes it down."""
    from labeler.review.gold.keys import set_rates
    from labeler.review.models import Gold

    @contextmanager
    def saved(**terms):
        queue = lead.call("POST", f"{API}/queues/", name="Measured", **terms)["id"]
        yield {"queue": queue}
        lead.call("DELETE", f"{API}/queues/{queue}/")

    @contextmanager
    def plain():
        yield {}

    @contextmanager
    def assigned():
        names = [person.user.username for person in people]
        made = lead.call("POST", f"{API}/assignments/", name="Measured", people=names, is_divided=True)
        yield {}
        lead.call("POST", f"{API}/assignments/{made['id']}/end/")

    @contextmanager
    def gold():
        set_rates(project, 0.1, 0.5)
        yield {}
        set_rates(project, 0, 0.5)

    first = project.images.order_by("pk")[:300]
    for image in first:  # so that each has the review of the whole image that gold needs
        image.verdicts.get_or_create(subject="annotation", annotation_id=image.annotation_id, decision="accept")
        Gold.objects.get_or_create(project=project, image=image)
    return {
        "plain": plain,
        "filtered by a label": lambda: saved(filter={"label": work.LABELS[0]}),
        "filtered by state and score": lambda: saved(filter={"state": "unreviewed", "max_score": 0.6}),
        "blind": lambda: saved(opinions=2),
        "assigned": assigned,
        "a tenth gold": gold,
    }


def measure_takes(project, lead, people):
    kinds, times = kinds_of(project, lead, people), defaultdict(list)
    for _ in range(ROUNDS):
        for name, kind in kinds.items():
            with kind() as body:
                for turn in range(-4, TAKES):  # the first four warm up
                    person = people[turn % 2]
                    item, took = timed(person.call, "POST", f"{API}/queue/next/", **body)
                    person.accept(item)
                    times[name] += [took] * (turn >= 0)
    print(f"{'A take':30}{'median':>10}{'over plain':>12}{'mean':>10}{'over plain':>12}")
    for name, own in times.items():
        figures = [(of(own), of(own) / of(times["plain"])) for of in (statistics.median, statistics.mean)]
        print(f"{name:30}", *(f"{ms:6.2f} ms {ratio:11.2f}" for ms, ratio in figures))


def measure_decisions(person):
    def decide(count):
        for _ in range(count):
            person.accept(person.call("POST", f"{API}/queue/next/"))

    decide(TAKES)
    rounds = [timed(decide, 3 * TAKES)[1] / (3 * TAKES) for _ in range(ROUNDS)]
    print(f"A decision: {statistics.median(rounds):.2f} ms")


def measure_growth(project, lead):
    from django.test import Client

    def median(action, *arguments):
        return statistics.median(timed(action, *arguments)[1] for _ in range(5))

    queue = lead.call("POST", f"{API}/queues/", name="Counted", filter={"label": work.LABELS[0]})["id"]
    for query in ("", "?estimate=true"):
        path = f"{API}/queues/{queue}/{query}"
        print(f"A queue's count{query}: {lead.call('GET', path)['left']:,} in {median(lead.call, 'GET', path):.0f} ms")
    lead.call("DELETE", f"{API}/queues/{queue}/")
    pages, image = Client(headers={"Host": "127.0.0.1"}), project.images.filter(is_open=True).latest("pk")
    pages.force_login(lead.user, "django.contrib.auth.backends.ModelBackend")
    for count in range(1, 301):
        lead.accept(lead.call("POST", f"{API}/images/{image.pk}/lease/"))
        if count in (75, 150, 300):
            path = f"/projects/work/images/{image.pk}/history/"
            assert pages.get(path).status_code == 200
            print(f"The history page at {count} versions: {median(pages.get, path):.0f} ms")


def fill(url, scratch, images):
    work.write_photos(scratch / "photos")
    for command in (
        ["labeler", "import", "photos", scratch / "photos"],
        ["benchmarks.fill", "work", images, "--with-marks"],
    ):
        subprocess.run([sys.executable, "-m", *map(str, command)], check=True, stdout=subprocess.DEVNULL)
    work.analyse(url)


def measure(only_decisions):
    time.monotonic = time.process_time  # or on a loaded machine, kept plans would expire every few requests
    import labeler.wsgi  # noqa: F401 - sets Django up
    from labeler.projects.models import Project

    project = Project.objects.get(slug="work")
    lead, people = Person(project, "lead", "lead"), [Person(project, f"user{n}", "reviewer") for n in range(2)]
    measure_decisions(people[0])
    if not only_decisions:
        measure_takes(project, lead, people)
        measure_growth(project, lead)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("server")
    parser.add_argument("--images", type=int, default=40_000)
    parser.add_argument("--only-decisions", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, work.database(options.server, f"queues_{os.getpid()}") as url:
        os.environ |= {"DATABASE_URL": url, "TRUEMARK_DATA": f"{scratch}/data"}
        fill(url, Path(scratch), options.images)
        measure(options.only_decisions)


if __name__ == "__main__":
    main()
