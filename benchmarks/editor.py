"""How fast the review page is, in headless Chromium against a real server.

    python -m benchmarks.editor FOLDER [--against CHECKOUT]

FOLDER holds photos; each gets ten boxes. Exits non-zero if a target is missed.

Next image: Enter is pressed every half second. The time runs from the key event's own timestamp to a task posted
from the first frame that has the next image decoded and its marks in the page, so after that frame's paint.
With --against, another version's server runs beside this one, and the two take turns press by press. This one
must be no slower. The main thread's processor time for each press and all that follows it is given too.
Crowds: A is pressed 40 times on an image with 50 marks and on one with 5,000, by turns. The figure is the processor
time of the page's main thread for a press, with its drawing and its draft.
Dragging: a box is dragged, and the view panned and zoomed, on a 24-megapixel photo with 500 marks. One pointer
event is sent a frame, and the figure is the time between frames.
"""

import argparse
import contextlib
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
CROWDS = (50, 5000)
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
NOTE_FIRST_IMAGE = """new MutationObserver(() => {
  if (document.querySelector("review-editor[data-state=open]")) window.firstImage ??= performance.now();
}).observe(document, { subtree: true, attributeFilter: ["data-state"] })"""
HAS_MOVED_ON = "(count) => times.length >= count && !document.querySelector('[data-action=submit][aria-disabled=true]')"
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


def press_by_turns(pages, key, presses):
    """The milliseconds of processor time that each press costs each page's main thread."""
    sessions = {name: page.context.new_cdp_session(page) for name, page in pages.items()}
    costs = {name: [] for name in pages}
    for session in sessions.values():
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent(name):
        metrics = sessions[name].send("Performance.getMetrics")["metrics"]
        return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    for _ in range(presses):
        for name, page in pages.items():
            before, deadline = spent(name), time.monotonic() + 60
            page.keyboard.press(key)
            page.wait_for_timeout(PACE * 1000)
            # On a busy machine it may take longer, and the next press would be lost.
            while key == "Enter" and not page.evaluate(HAS_MOVED_ON, len(costs[name]) + 1):
                assert time.monotonic() < deadline, "a press led to no image"
                page.wait_for_timeout(100)
            costs[name].append(spent(name) - before)
    return costs


def next_image(pages, presses):
    """Each page's (median, p95), by name."""
    for page in pages.values():
        page.evaluate(TIME_NEXT_IMAGE, MARKS)
    for name, costs in press_by_turns(pages, "Enter", presses).items():
        report(f"Processor time for an image, {name}", costs)
    times = {name: page.evaluate("times") for name, page in pages.items()}
    return {name: report(f"Key press to next image painted, {name}", own) for name, own in times.items()}


def kilobytes_of_script(page):
    """Before the first image, and in all. They are fetched again, since a cached script has no size."""
    entries = page.evaluate("performance.getEntriesByType('resource').map((e) => [e.name, e.startTime < firstImage])")
    sizes = {url: (len(page.request.get(url).body()) / 1000, early) for url, early in entries if url.endswith(".js")}
    return sum(size for size, early in sizes.values() if early), sum(size for size, _ in sizes.values())


def crowds(context, site):
    """How many times the cost of a press with few marks it is with many."""
    pages, drafts = {}, {}
    for count in CROWDS:
        page = context.new_page()
        page.on("request", lambda sent, n=count: sent.method == "PUT" and drafts.update({n: len(sent.post_data)}))
        open_editor(page, f"{site}/projects/crowd-{count}/review/")
        pages[count] = page

    costs = press_by_turns(pages, "a", 40)
    few, many = (report(f"A verdict among {n} marks (last draft {drafts[n]} bytes)", costs[n])[0] for n in CROWDS)
    return many / few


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


def serve(stack, browser, install, imports):
    """A signed-in page on the editor, and the server's address."""
    for project, path in imports.items():
        install.run("import", project, path)
    link = stack.enter_context(install.up())
    page = browser.new_context(viewport={"width": 1280, "height": 720}).new_page()
    page.context.set_default_timeout(300_000)  # a server is slow to start on a busy machine
    page.add_init_script(NOTE_FIRST_IMAGE)
    page.goto(link)
    site = link.partition("/sign-in")[0]
    open_editor(page, f"{site}/projects/photos/review/")
    return page, site


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright, contextlib.ExitStack() as stack:
        scratch = Path(name)
        photos = sorted(shutil.copytree(arguments.folder, scratch / "photos", copy_function=shutil.copyfile).iterdir())
        (scratch / "photos").chmod(0o700)
        for photo in photos:
            write_marks(photo, MARKS, 0.2)
        imports = {"photos": scratch / "photos"}
        large = Image.open(photos[0]).convert("RGB").resize((6000, 4000))
        for project, count, side in [("large", 500, 0.06), *((f"crowd-{n}", n, 0.01) for n in CROWDS)]:
            imports[project] = scratch / f"{project}.jpg"
            large.save(imports[project])
            write_marks(imports[project], count, side)

        browser = playwright.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_FLAGS)
        page, site = serve(stack, browser, Install(scratch / "data"), imports)
        pages = {"this version": page}
        if arguments.against:
            other = Install(scratch / "other", PYTHONPATH=str(arguments.against), PYTHONSAFEPATH="1")
            pages["the other"], _ = serve(stack, browser, other, {"photos": imports["photos"]})
        script, in_all = kilobytes_of_script(page)
        print(f"JavaScript before the first image: {script:.1f} kB, of {in_all:.1f} kB")
        times = next_image(pages, len(photos) - 1)
        median, p95 = times["this version"]
        open_editor(page, f"{site}/projects/large/review/")
        _, drag_p95 = dragging(page)
        growth = crowds(page.context, site)
        print(f"That is {growth:.2f} times as much.")
    most = min(50, times.get("the other", [50])[0])
    sys.exit(0 if median <= most and p95 <= 150 and script <= 200 and drag_p95 <= 34 and growth <= 2 else 1)


if __name__ == "__main__":
    main()
