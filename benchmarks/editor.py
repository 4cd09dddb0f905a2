"""How fast the review page is, in headless Chromium against a real server.

    python -m benchmarks.editor FOLDER

FOLDER holds photos; each gets ten boxes. Exits non-zero if a target is missed.

Next image: Enter is pressed every half second. The time runs from the key event's own timestamp to a task posted
from the first frame that has the next image decoded and its marks in the page, so after that frame's paint.
Dragging: a box is dragged, and the view panned and zoomed, on a 24-megapixel photo with 500 marks. One pointer
event is sent a frame, and the figure is the time between frames.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from tests.servers import CHROMIUM_FLAGS, Install, find_chromium

PACE = 0.5
MARKS = 10
TIME_NEXT_IMAGE = """(marks) => {
  window.times = [];
  addEventListener("keydown", (event) => {
    const before = document.querySelector(".stage img").src;
    const look = () => {
      const picture = document.querySelector(".stage img");
      const drawn = document.querySelectorAll(".stage [data-key]").length;
      if (picture.src === before || !picture.naturalWidth || drawn !== marks) return requestAnimationFrame(look);
      const channel = new MessageChannel();
      channel.port1.onmessage = () => times.push(performance.now() - event.timeStamp);
      channel.port2.postMessage(0);
    };
    requestAnimationFrame(look);
  }, true);
}"""
TIME_FRAMES = """() => {
  const frames = (window.frames_ = []);
  const tick = (now) => { frames.push(now); if (window.frames_ === frames) requestAnimationFrame(tick); };
  requestAnimationFrame(tick);
}"""


def write_marks(image, count, side):
    chance = random.Random(image.name)
    corners = [(chance.uniform(0, 1 - side), chance.uniform(0, 1 - side)) for _ in range(count)]
    marks = [
        {"shape": "box", "box": [x, y, x + side, y + side], "label": f"class {n % 8}"}
        for n, (x, y) in enumerate(corners)
    ]
    marks[0]["box"] = [0.45, 0.45, 0.45 + side, 0.45 + side]
    image.with_suffix(".json").write_text(json.dumps({"kind": "fx-annotations-v1", "annotations": marks}))


def report(what, milliseconds):
    median, p95 = np.percentile(milliseconds, [50, 95])
    print(f"{what}: median {median:.1f} ms, p95 {p95:.1f} ms, of {len(milliseconds)}")
    return median, p95


def open_editor(page, url):
    page.goto(url)
    page.wait_for_selector("review-editor[data-state=open]")
    page.wait_for_timeout(1000)


def next_image(page, presses):
    page.evaluate(TIME_NEXT_IMAGE, MARKS)
    start = time.monotonic()
    for number in range(1, presses + 1):
        page.keyboard.press("Enter")
        page.wait_for_timeout(max(0, start + number * PACE - time.monotonic()) * 1000)
    times = page.evaluate("times")
    assert len(times) == presses, "some presses led to no image"
    return report("Key press to next image painted", times)


def frames(page, what, step):
    page.evaluate(TIME_FRAMES)
    for number in range(120):
        step(number)
    return report(f"Frame time while {what}", np.diff(page.evaluate("frames_")))


def dragging(page):
    picture = page.locator(".stage img").bounding_box()
    x, y = picture["x"] + 0.48 * picture["width"], picture["y"] + 0.48 * picture["height"]
    results = []
    for what, button in (("dragging a box", "left"), ("panning", "middle")):
        page.mouse.move(x, y)
        page.mouse.down(button=button)
        results.append(frames(page, what, lambda n: page.mouse.move(x + n * 1.5, y + n)))
        page.mouse.up(button=button)
    assert page.get_by_text("Fixed", exact=True).count() == 1, "the drag moved no box"
    frames(page, "zooming", lambda n: page.mouse.wheel(0, -10 if n < 60 else 10))
    return results[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        scratch, install = Path(name), Install(Path(name) / "data")
        photos = sorted(
            shutil.copytree(parser.parse_args().folder, scratch / "photos", copy_function=shutil.copyfile).iterdir()
        )
        (scratch / "photos").chmod(0o700)
        for photo in photos:
            write_marks(photo, MARKS, 0.2)
        Image.open(photos[0]).convert("RGB").resize((6000, 4000)).save(scratch / "large.jpg")
        write_marks(scratch / "large.jpg", 500, 0.06)
        install.run("import", "photos", scratch / "photos")
        install.run("import", "large", scratch / "large.jpg")
        with install.up() as link:
            browser = playwright.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_FLAGS)
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            page.goto(link)
            site = link.partition("/sign-in")[0]
            open_editor(page, f"{site}/projects/photos/review/")
            # Fetched again, since the browser reports no size for a script that it had cached.
            loaded = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
            script = sum(len(page.request.get(url).body()) for url in set(loaded) if url.endswith(".js")) / 1000
            print(f"JavaScript on the review page: {script:.1f} kB")
            median, p95 = next_image(page, len(photos) - 1)
            open_editor(page, f"{site}/projects/large/review/")
            _, drag_p95 = dragging(page)
    sys.exit(0 if median <= 50 and p95 <= 150 and script <= 150 and drag_p95 <= 34 else 1)


if __name__ == "__main__":
    main()
