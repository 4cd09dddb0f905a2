"""Truemark and Label Studio on the same work and the same PostgreSQL, one after the other.

    python -m venv /tmp/label-studio && /tmp/label-studio/bin/pip install label-studio==1.23.2 gunicorn
    python -m benchmarks.versus postgres://postgres@127.0.0.1/postgres --label-studio /tmp/label-studio

It makes and drops databases of its own. Each server has four web processes, and is timed over HTTP. The images are
fifty 1280x960 JPEGs used over and over, with ten predicted boxes each. Exits non-zero if a target is missed.

Each first gets 15 seconds to finish starting, and three requests from each user, so that no start-up is timed.
Import: from sending the boxes to having them all stored. Truemark has its image rows by then; Label Studio makes
its tasks in the same call, and opens no image.
Export: from asking for every box as JSON to having the file. Truemark's is COCO, in a zip.
Gallery: the median of 20 requests, after 20 more, for the first 48 images with a label. Truemark's is the whole
page, with the marks drawn. Label Studio's is the JSON that its page then draws.
Decisions: eight users each take an image and accept all of it, over and over, for 20 seconds after 5 to warm up.
Key press: the median of 20, each a second after the last image showed; see `benchmarks.editor` for the clock.
"""

import argparse
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks import work
from benchmarks.rivals import truemark
from benchmarks.rivals.label_studio import LabelStudio
from tests.servers import CHROMIUM_FLAGS, find_chromium

USERS, WARM_UP, DURATION, PRESSES, SETTLE = 8, 5, 20, 20, 15
TARGETS = {"Key press, ms": 34, "Decisions a second": 12, "Import, s": 6, "Export, s": 12, "Gallery, ms": 10}


def decisions_a_second(rival):
    start = time.monotonic() + WARM_UP

    def decide(user):
        done = []
        while time.monotonic() < start + DURATION:
            done.append((rival.submit(user, rival.take(user)), time.monotonic()))
        return done

    with ThreadPoolExecutor(USERS) as pool:
        done = [one for own in pool.map(decide, rival.users) for one in own]
    if twice := len(done) - len({image for image, _ in done}):
        print(f"{rival.name} handed out {twice} images twice.")
    return sum(start <= when < start + DURATION for _, when in done) / DURATION


def key_press(rival):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        rival.open_editor(page)
        for number in range(1, PRESSES + 1):
            page.keyboard.press(rival.key)
            while page.evaluate("times.length") < number:
                page.wait_for_timeout(200)
            page.wait_for_timeout(1000)
        return statistics.median(page.evaluate("times"))


def settle(rival):
    time.sleep(SETTLE)
    for client in [rival.lead, *rival.users] * 3:
        client.call("GET", rival.who_am_i)


def measure(rival, url, scratch, count):
    settle(rival)
    work.analyse(url)
    figures = {"Import, s": work.seconds(rival.prepare_import(scratch, count))}
    work.analyse(url)
    counted = []
    figures["Export, s"] = work.seconds(lambda: counted.append(rival.export()))
    assert counted[0]() == 10 * count, "the export is not whole"
    figures["Gallery, ms"] = 1000 * work.median_seconds(lambda: rival.gallery(work.LABELS[3]), 20)
    figures["Decisions a second"] = decisions_a_second(rival)
    figures["Key press, ms"] = key_press(rival)
    print(rival.name, {name: round(figure, 1) for name, figure in figures.items()}, flush=True)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("postgres", help="the URL of a server on which databases may be made")
    parser.add_argument("--label-studio", type=Path, metavar="VENV", help="without it, only Truemark is measured")
    parser.add_argument("--images", type=int, default=10_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        work.write_photos(scratch / "photos")
        with work.database(given.postgres, "versus_truemark") as url:
            install = truemark.prepare(scratch / "truemark", url, given.images)
            with truemark.Truemark.serving(install, USERS) as rival:
                ours = measure(rival, url, scratch, given.images)
        if not given.label_studio:
            return
        with (
            work.database(given.postgres, "versus_label_studio") as url,
            LabelStudio.serving(given.label_studio, scratch, url, USERS) as rival,
        ):
            theirs = measure(rival, url, scratch, given.images)
    ratios = {name: (theirs[name] / ours[name]) ** (-1 if name.endswith("second") else 1) for name in TARGETS}
    print(f"{'':20}{'Truemark':>10}{'Label Studio':>14}{'Times':>8}{'Target':>8}")
    for name, target in TARGETS.items():
        print(f"{name:20}{ours[name]:10.1f}{theirs[name]:14.1f}{ratios[name]:8.1f}{target:8}")
    sys.exit(any(ratios[name] < target for name, target in TARGETS.items()))


if __name__ == "__main__":
    main()
