"""Whether cost grows with the project.

    python -m benchmarks.scale postgres://postgres@127.0.0.1/postgres [--only pages|files]

It makes and drops databases of its own. Exits non-zero if a target is missed.

Pages: one database has 10,000 images with five marks each, and another a million. Each has the finished job that
would have imported them, and the first half of its images are reviewed. Requests go to the two servers by turns, over
HTTP, and each figure is the median of 40. The rare label is on 100 images, spread through the project.
Files: `truemark import` of a COCO file with ten boxes an image, and `truemark export` as COCO, for 10,000 images and
for 100,000. The time includes the command's start, and the memory is its peak resident set.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import work
from benchmarks.rivals.truemark import API, Truemark, prepare

SMALL, TIMES = 10_000, 40
COCO = {"format": "coco"}
JUDGE = {"plan": {"judge": {"route": "smolvlm"}}}


def page_times(rival):
    user, taken = rival.users[0], []
    return {
        "Take the next item": work.seconds(lambda: taken.append(rival.take(user))),
        "Submit": work.seconds(lambda: rival.submit(user, taken[0])),
        "Gallery by label": work.seconds(lambda: rival.gallery(work.LABELS[3])),
        "Gallery by a rare label": work.seconds(lambda: rival.gallery("rare")),
        "Project page": work.seconds(lambda: rival.pages.call("GET", "/projects/work/")),
        "Estimate of a judge": work.seconds(lambda: rival.lead.call("POST", f"{API}/plans/estimate/", json=JUDGE)),
        "Preview of an export": work.seconds(lambda: rival.lead.call("POST", f"{API}/exports/preview/", json=COCO)),
    }


def pages(server, scratch, large):
    with ExitStack() as stack:
        rivals = []
        for count in (SMALL, large):
            url = stack.enter_context(work.database(server, f"scale_{count}"))
            install = prepare(scratch / f"pages-{count}", url, count, "--with-marks")
            work.analyse(url)
            rivals.append(stack.enter_context(Truemark.serving(install, 1, "--no-workers")))
        rounds = [[page_times(rival) for rival in rivals] for _ in range(TIMES + 5)][5:]
    print(f"{'ms':26}{SMALL:12,}{large:12,}")
    is_met = True
    for name in rounds[0][0]:
        small, big = (1000 * statistics.median(times[name] for times in side) for side in zip(*rounds, strict=True))
        print(f"{name:26}{small:12.1f}{big:12.1f}{big / small:8.2f} times")
        is_met &= big <= 2 * small
    return is_met


def run(install, *arguments):
    """Returns its seconds and its peak memory in MiB."""
    command, ended = [sys.executable, "-m", "labeler", *map(str, arguments)], []
    seconds = work.seconds(
        lambda: ended.extend(
            os.wait4(subprocess.Popen(command, env=install.environment, stdout=subprocess.DEVNULL).pid, 0)
        )
    )
    assert ended[1] == 0, arguments
    return seconds, ended[2].ru_maxrss / 1024


def files(server, scratch):
    figures = {"Import": [], "Export": []}
    for count in (SMALL, 10 * SMALL):
        with work.database(server, f"scale_{count}") as url:
            install = prepare(scratch / f"files-{count}", url, count)
            work.write_coco(scratch / "work.json", count)
            work.analyse(url)
            figures["Import"].append(run(install, "import", "work", scratch / "work.json"))
            work.analyse(url)
            out = scratch / f"out-{count}"
            figures["Export"].append(run(install, "export", "work", "--format", "coco", "--marks", "all", "--out", out))
    for name, (small, big) in figures.items():
        print("{}: {:.1f} s and {:.0f} MiB; at ten times the size, {:.1f} s and {:.0f} MiB".format(name, *small, *big))
    return all(big[0] <= 12 * small[0] and big[1] <= min(300, 1.25 * small[1]) for small, big in figures.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("postgres", help="the URL of a server on which you are a superuser")
    parser.add_argument("--only", choices=["pages", "files"])
    parser.add_argument("--images", type=int, default=1_000_000, help="in the large project")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        work.write_photos(Path(name, "photos"))
        met = [
            given.only == "files" or pages(given.postgres, Path(name), given.images),
            given.only == "pages" or files(given.postgres, Path(name)),
        ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
