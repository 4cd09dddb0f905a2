"""How long the quality page and a certificate take in a large project, and what gold adds to leasing an item.

    python -m benchmarks.quality [--images N]

Fills a throwaway database with N images of five marks, nine tenths of them reviewed over the last 90 days and one in
twenty of those by two blind opinions. Each figure is the median time of a request, in process.
TRUEMARK_TEST_DATABASE_URL runs it on PostgreSQL.
"""

import argparse
import os
import random
import statistics
import time
from datetime import timedelta

import django

BATCH = 2000


def fill(project, count, people):
    from django.db.models import OuterRef, Subquery
    from django.utils import timezone

    from labeler.datasets.labels import add_labels
    from labeler.datasets.models import Annotation, Image, Mark, Review, Tally, Verdict
    from labeler.pipelines.models import Call

    add_labels(project, map(str, range(80)))
    labels, draw, now = list(project.label_set.all()), random.Random(0), timezone.now()
    job = project.jobs.create(kind="annotate")
    for start in range(0, count, BATCH):
        is_open = start >= 0.9 * count
        state = {"state": "unreviewed" if is_open else "reviewed", "is_open": is_open, "width": 8, "height": 5}
        images = Image.objects.bulk_create(
            Image(project=project, name=f"{n:07}.jpg", shuffle=draw.getrandbits(31), **state)
            for n in range(start, min(count, start + BATCH))
        )
        Tally.objects.create(project=project, old="", new=state["state"], images=len(images))
        made = Annotation.objects.bulk_create(Annotation(image=i, author_kind="model", author="detr") for i in images)
        Call.objects.bulk_create(Call(job=job, route="detr", outcome="ok", seconds=1) for _ in images)
        marks = {
            one: [
                Mark(image=one.image, annotation=one, position=place, label=draw.choice(labels), is_current=True,
                     shape="box", geometry=[place / 5, 0.2, place / 5 + 0.15, 0.6], score=draw.random(),
                     decision="" if is_open else draw.choice(["accept", "accept", "reject"]))
                for place in range(5)
            ]
            for one in made
        }  # fmt: skip
        Mark.objects.bulk_create(mark for own in marks.values() for mark in own)
        batch = Image.objects.filter(pk__gte=images[0].pk)
        batch.update(annotation=Subquery(Annotation.objects.filter(image=OuterRef("pk")).values("pk")))
        if is_open:
            continue
        reviews = Review.objects.bulk_create(
            Review(image=one.image, annotation=one, action=action, judge=user.username, user=user, version=0)
            for number, one in enumerate(made)
            for action, user in zip(["opinion", "opinion", "settlement"] if number % 20 == 0 else ["review"],
                                    draw.sample(people, 3), strict=False)
        )  # fmt: skip
        Verdict.objects.bulk_create(
            Verdict(image=mark.image, mark=mark, review=review, subject="mark", judge_kind="person", advisory=True,
                    decision=mark.decision if draw.random() < 0.9 else "reject")
            for review in reviews if review.action == "opinion"
            for mark in marks[review.annotation]
        )  # fmt: skip
        whole = {"subject": "annotation", "decision": "accept", "judge_kind": "person"}  # which gold needs
        Verdict.objects.bulk_create(Verdict(image=one.image, annotation=one, **whole) for one in made)
        Review.objects.filter(pk__gte=reviews[0].pk).update(created=now - timedelta(days=90 - 100 * start / count))
        batch.update(version=Subquery(Review.objects.filter(image=OuterRef("pk")).order_by("-pk").values("pk")[:1]))


def report(name, request, times):
    taken = []
    for _ in range(times):
        start, start_of_work = time.perf_counter(), time.process_time()
        assert request().status_code == 200
        taken.append((time.perf_counter() - start, time.process_time() - start_of_work))
    elapsed, work = (1000 * statistics.median(column) for column in zip(*taken, strict=True))
    print(f"{name:28}{elapsed:7.0f} ms, of which this process worked {work:5.0f}", flush=True)


def measure(count):
    from django.db import connection
    from django.test import Client
    from django.utils import timezone

    from labeler.accounts.models import User
    from labeler.projects.find_projects import get_or_add_project
    from labeler.quality.pages.figures import PARTS
    from labeler.review.gold.keys import add_gold, set_rates

    project, _ = get_or_add_project("large")
    project.created = timezone.now() - timedelta(days=100)
    project.save()
    fill(project, count, [User.objects.create_user(f"person{number}") for number in range(8)])
    add_gold(project, project.images.all(), 1000)
    if connection.vendor == "postgresql":  # as its autovacuum would have by now
        connection.cursor().execute("ANALYZE")
    lead, reviewer = clients = [Client(headers={"Host": "localhost"}) for _ in range(2)]
    for client, role in zip(clients, ("lead", "reviewer"), strict=True):
        user = project.memberships.create(user=User.objects.create_user(role), role=role).user
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    holding = []

    def lease():
        response = reviewer.post("/api/v1/projects/large/queue/next/", {"holding": holding}, "application/json")
        holding.append(response.json()["lease"])
        return response

    for name, rate in (("no gold", 0), ("5% gold", 0.05), ("gold only", 1)):
        set_rates(project, rate, 0.5)
        report(f"next item, {name}", lease, 41)
    for part in PARTS:
        report(part, lambda part=part: lead.get("/projects/large/quality/", {"part": part}), 3)
    measure_certificate(project, lead)


def measure_certificate(project, lead):
    from django.db.models import Q

    from labeler.certificates.audits import ask_for_audits
    from labeler.certificates.freeze_marks import start_certificate
    from labeler.jobs.run_items import run_next

    certificate, start = start_certificate(project, None, "accept", {}, 0.05, 0.95), time.process_time()
    run_next(Q(job=certificate.job))
    certificate.refresh_from_db()
    print(f"freezing {certificate.marks:,} marks: this process worked {time.process_time() - start:.1f} s")
    ask_for_audits(certificate, 1000)
    api = "/api/v1/projects/large"
    report("next six audits", lambda: lead.post(f"{api}/audits/next/", {"count": 6}, "application/json"), 9)
    report("a certificate's page", lambda: lead.get(f"/projects/large/certificates/{certificate.pk}/"), 3)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, default=40_000)
    count = parser.parse_args().images
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.db import connection

    original = connection.settings_dict["NAME"]
    connection.creation.create_test_db(verbosity=0, serialize=False)
    try:
        measure(count)
    finally:
        connection.creation.destroy_test_db(original, verbosity=0)


if __name__ == "__main__":
    main()
