"""Whether a search among a million stored vectors costs at most twice a gallery page.

    DATABASE_URL=postgres://postgres@127.0.0.1/EMPTY TRUEMARK_DATA=FOLDER python -m benchmarks.likeness [--vectors N]

The first run fills that database, which takes minutes, and later runs use it again. Exits non-zero on a miss.

The project has five marks an image. Their vectors are made up: 1,536 numbers each, from 2,000 overlapping clusters in
48 directions, with noise in all the others. They are stored and indexed as real ones are. Pages of 48 results are
requested by turns through Django's test client, each search from another mark, and each figure is the median of 40.
Recall is the share of the 48 truly nearest, by comparing with every vector, that ten searches returned.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from django.core.management import call_command
from django.db import connection
from django.test import Client

from benchmarks import fill, work  # the first of which sets Django up
from judging.likeness import index
from labeler.accounts.users import get_or_add_user
from labeler.datasets.models import Mark
from labeler.likeness.indexes import update_index
from labeler.likeness.models import MARKS, Vector
from labeler.likeness.pages import PAGE_SIZE
from labeler.likeness.search import similar_marks
from labeler.likeness.vectors import BATCH, in_batches, mark_vectors, packed, unpacked
from labeler.projects.find_projects import get_or_add_project

SIZE, DIRECTIONS, CLUSTERS, TIMES = 1536, 48, 2000, 40


def made_up(count):
    chance = np.random.default_rng(0)
    directions = chance.standard_normal((DIRECTIONS, SIZE)) / np.sqrt(np.arange(1, DIRECTIONS + 1))[:, None]
    centres, noise = chance.standard_normal((CLUSTERS, DIRECTIONS)), chance.standard_normal((4 * BATCH, SIZE), "f") / 2
    for _ in range(0, count, BATCH):
        places = centres[chance.integers(CLUSTERS, size=BATCH)] + 0.7 * chance.standard_normal((BATCH, DIRECTIONS))
        yield from places.astype("f") @ directions.astype("f") + noise[chance.integers(len(noise), size=BATCH)]


def prepare(count):
    call_command("migrate", verbosity=0)
    project, _ = get_or_add_project("work")
    if not project.images.exists():
        with tempfile.TemporaryDirectory() as folder:
            work.write_photos(Path(folder, "photos"))
            call_command("import", "photos", str(Path(folder, "photos")))
        fill.fill("work", count // fill.MARKS, with_marks=True)
    space, _ = project.spaces.get_or_create(name=MARKS)
    if not space.vectors.exists():
        columns = f"{Vector._meta.db_table} (space_id, image_id, mark_id, numbers, oddness)"
        with connection.cursor() as cursor, cursor.copy(f"COPY {columns} FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["int8", "int8", "int8", "bytea", "float8"])
            for n, vector in zip(range(count), made_up(count), strict=False):
                copy.write_row((space.pk, fill.FIRST + n // fill.MARKS, fill.FIRST + n, packed(vector), n * 0.618 % 1))
        connection.cursor().execute("VACUUM ANALYZE")
    if not space.revision:
        started = time.process_time()
        update_index(space)
        print(f"Building the index took {time.process_time() - started:.0f} processor seconds.", flush=True)
    return project, space


def recall(project, space, ids):
    ids, queries = mark_vectors(Mark.objects.filter(pk__in=ids))
    marks, likeness = [], []
    for batch in in_batches(space.vectors.all(), "mark", "numbers"):
        keys, vectors = unpacked(row[1:] for row in batch)
        marks.append(keys)
        likeness.append(vectors @ queries.T)
    nearest = np.concatenate(marks)[np.argsort(-np.concatenate(likeness), 0)[1 : PAGE_SIZE + 1]].T
    found = ({mark.pk for mark, _ in similar_marks(project, int(pk), PAGE_SIZE)} for pk in ids)
    return statistics.mean(len(own & set(true)) / PAGE_SIZE for own, true in zip(found, nearest.tolist(), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--vectors", type=int, default=1_000_000)
    parser.add_argument("--effort", type=int, default=index.EFFORT, help="less builds sooner, and lowers recall")
    given = parser.parse_args()
    count, index.EFFORT = given.vectors, given.effort
    (project, space), client, user = prepare(count), Client(SERVER_NAME="localhost"), get_or_add_user("benchmark")
    project.memberships.get_or_create(user=user, role="lead")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    ids = (fill.FIRST + np.random.default_rng(1).permutation(count)[: 5 * (TIMES + 5)]).tolist()
    pages = {
        "Gallery": lambda: "images/",
        "Gallery by label": lambda: f"images/?label={work.LABELS[3]}",
        "Search from a mark": lambda: f"search/?mark={ids.pop()}",
        "Search, undecided only": lambda: f"search/?mark={ids.pop()}&show=undecided",
        "Search, one label of 20": lambda: f"search/?mark={ids.pop()}&label={work.LABELS[3]}",
        "Oddest marks": lambda: "search/",
    }

    def times_of(path):
        started = time.perf_counter(), time.process_time()
        assert client.get(f"/projects/work/{path}").text.count('class="tile"') == PAGE_SIZE, path
        return time.perf_counter() - started[0], time.process_time() - started[1]

    rounds = [[times_of(path()) for path in pages.values()] for _ in range(TIMES + 5)][5:]
    medians = dict(zip(pages, 1000 * np.median(rounds, 0), strict=True))
    print(f"{space.vectors.count():,} vectors; ms in all, and of the web process's processor time")
    for name, (whole, own) in medians.items():
        print(f"{name:26}{whole:8.1f}{own:8.1f}{whole / medians['Gallery'][0]:8.2f} times the gallery", flush=True)
    print(f"Recall: {recall(project, space, ids[:10]):.1%}")
    sys.exit(bool(medians["Search from a mark"][0] > 2 * medians["Gallery"][0]))


if __name__ == "__main__":
    main()
