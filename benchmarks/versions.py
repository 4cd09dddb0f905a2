"""Whether making a version grows faster than its images, and whether counting labels grows at all.

    python -m benchmarks.versions postgres://postgres@127.0.0.1/postgres [--sizes 10000 100000]

It makes and drops databases of its own, on a server on this machine. Each has a project from `benchmarks.fill`: five
marks an image, and half of the images reviewed. A figure is the processor time of Truemark and of PostgreSQL together.
The part is the 100 images with the rare label. Exits non-zero if a target is missed.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import work
from benchmarks.rivals.truemark import prepare

SLACK = 1.25  # for noise
COUNTS = 200


def measure():
    import labeler.wsgi  # noqa: F401, I001 - sets Django up
    from django.db import connection
    from django.db.models import Q
    from labeler.datasets.label_counts import count_marks
    from labeler.datasets.labels import current_labels
    from labeler.jobs.run_items import run_next
    from labeler.projects.find_projects import find_project
    from labeler.versions.make_versions import find_version, start_version

    project, cursor = find_project("work"), connection.cursor()
    cursor.execute("SET max_parallel_workers_per_gather = 0")  # whose time would not be counted
    server = psutil.Process(cursor.execute("SELECT pg_backend_pid()").fetchone()[0])

    def cost(action):
        start = time.process_time() + sum(server.cpu_times()[:2])
        action()
        return time.process_time() + sum(server.cpu_times()[:2]) - start

    def make(name, **filters):
        job = start_version(project, name, filters=filters).job
        run_next(Q(job=job))
        assert find_version(project, name).images.exists()

    make("warm", label="rare")
    labels = [label.pk for label in current_labels(project)]
    assert count_marks(labels).total() == 5 * project.images.count()
    figures = {
        "A version of all, s": cost(lambda: make("all")),
        "A version of a part, s": cost(lambda: make("part", label="rare")),
        "Label counts, ms": 1000 * cost(lambda: [count_marks(labels) for _ in range(COUNTS)]) / COUNTS,
        "Peak memory, MiB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }
    stored = cursor.execute("SELECT pg_total_relation_size('versions_versionimage')").fetchone()[0]
    print(json.dumps(figures | {"Stored bytes an image": stored / project.images.count()}))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("postgres", help="the URL of a server on which databases may be made")
    parser.add_argument("--sizes", type=int, nargs=2, default=[10_000, 100_000])
    given, results = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as name:
        work.write_photos(Path(name, "photos"))
        for count in given.sizes:
            with work.database(given.postgres, f"versions_{count}") as url:
                install = prepare(Path(name, str(count)), url, count, "--with-marks")
                work.analyse(url)
                command = [sys.executable, "-c", "from benchmarks.versions import measure; measure()"]
                results.append(json.loads(subprocess.check_output(command, env=install.environment)))
    (small, large), growth = results, given.sizes[1] / given.sizes[0]
    print(f"{'':26}{given.sizes[0]:12,}{given.sizes[1]:12,}")
    for name in small:
        print(f"{name:26}{small[name]:12.2f}{large[name]:12.2f}{large[name] / small[name]:8.2f} times")
    most = {"A version of all, s": SLACK * growth, "A version of a part, s": 2, "Label counts, ms": 2}
    sys.exit(any(large[name] > times * small[name] for name, times in most.items()))


if __name__ == "__main__":
    main()
