"""Whether a page of the API costs more in a large project.

    python -m benchmarks.api [--images N]

Fills a throwaway database with one project of 1,000 images and one of N, each image with three marks and a verdict on
each. The figure is the median time of a request for 100 results, in process, over the first five pages.
TRUEMARK_TEST_DATABASE_URL runs it on PostgreSQL.
"""

import argparse
import os
import statistics
import time

import django

LISTS = [
    "images/",
    "images/?state=reviewed",
    "images/?label=cat",
    "marks/",
    "marks/?label=cat&decision=accept",
    "verdicts/",
]
BATCH = 2000


def fill(name, count):
    from labeler.datasets.labels import add_labels
    from labeler.datasets.models import Annotation, Image, Mark, Verdict
    from labeler.projects.find_projects import get_or_add_project

    project, _ = get_or_add_project(name)
    add_labels(project, ["cat", "dog", "kite"])
    labels = list(project.label_set.all())
    for start in range(0, count, BATCH):
        images = Image.objects.bulk_create(
            Image(project=project, name=f"{n * 7919 % count:07}.jpg", width=8, height=5, shuffle=n, state="reviewed")
            for n in range(start, min(count, start + BATCH))
        )
        annotations = Annotation.objects.bulk_create(Annotation(image=image, author_kind="model") for image in images)
        box = {"shape": "box", "geometry": [0.1, 0.2, 0.5, 0.6], "is_current": True, "decision": "accept"}
        marks = Mark.objects.bulk_create(
            Mark(image=annotation.image, annotation=annotation, position=place, label=label, **box)
            for annotation in annotations
            for place, label in enumerate(labels)
        )
        Verdict.objects.bulk_create(
            Verdict(image=mark.image, mark=mark, subject="mark", decision="accept", judge_kind="rule") for mark in marks
        )


def milliseconds(client, path):
    times = []
    for _ in range(5):
        start = time.perf_counter()
        path = client.get(path).json()["next"]
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, default=100_000)
    sizes = {"small": 1000, "large": parser.parse_args().images}
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.db import connection
    from django.test import Client

    from labeler.accounts.tokens import issue_token
    from labeler.accounts.users import operator

    original = connection.settings_dict["NAME"]
    connection.creation.create_test_db(verbosity=0, serialize=False)
    try:
        for name, count in sizes.items():
            fill(name, count)
        if connection.vendor == "postgresql":  # as its autovacuum would have by now
            connection.cursor().execute("ANALYZE")
        client = Client(headers={"Authorization": f"Token {issue_token(operator(), 'benchmark')}", "Host": "localhost"})
        print(f"{'':34}", *(f"{count:>9,}" for count in sizes.values()))
        for path in LISTS:
            print(f"{path:34}", *(f"{milliseconds(client, f'/api/v1/projects/{n}/{path}'):6.0f} ms" for n in sizes))
    finally:
        connection.creation.destroy_test_db(original, verbosity=0)


if __name__ == "__main__":
    main()
