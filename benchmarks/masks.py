"""Quality of the segmenter, and how soon a click in the editor is answered.

    python -m benchmarks.masks FOLDER

FOLDER holds `instances.json` in COCO's format, and `images/`. Exits non-zero if a target is missed.

Quality: the true box of every object that is not a crowd is imported, `truemark segment` runs, and each exported
mask is compared with the true one by IoU.
Clicks: in headless Chromium, from the pointer's release to the frame after the mask is drawn, through the real
server and worker, once the image's embedding exists. Each click is at a true object's centre.
"""

import argparse
import contextlib
import io
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

from benchmarks.editor import open_editor, report
from judging import geometry
from judging.geometry import Size
from tests.servers import CHROMIUM_FLAGS, Install, find_chromium

CLICKED_IMAGES = 8
TIME_CLICK = """() => {
  window.answered = new Promise((resolve) => addEventListener("pointerup", (event) => {
    const look = () => document.querySelector(".stage .focused .mask")
      ? setTimeout(() => resolve(performance.now() - event.timeStamp)) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, { once: true, capture: true }));
}"""


def true_boxes(truth, image):
    size = Size(image["width"], image["height"])
    objects = (entry for entry in truth.imgToAnns[image["id"]] if not entry["iscrowd"])
    return {entry["id"]: geometry.clipped(geometry.pixel_xywh_to_fractions(entry["bbox"], size)) for entry in objects}


def quality(install, truth, folder, scratch):
    (scratch / "in").mkdir()
    for image in truth.imgs.values():
        shutil.copyfile(folder / "images" / image["file_name"], scratch / "in" / image["file_name"])
        marks = [{"shape": "box", "box": box, "truth": pk} for pk, box in true_boxes(truth, image).items()]
        document = {"kind": "fx-annotations-v1", "annotations": marks}
        (scratch / "in" / f"{image['file_name']}.json").write_text(json.dumps(document))
    install.run("import", "true", scratch / "in", "--accepted")
    start = time.perf_counter()
    install.run("segment", "true")
    seconds = time.perf_counter() - start
    install.run("export", "true", "--format", "coco", "--out", scratch / "out")
    ious = [
        coco_mask.iou([entry["segmentation"]], [truth.annToRLE(truth.anns[entry["attributes"]["truth"]])], [0])[0, 0]
        if entry["segmentation"]
        else 0
        for entry in json.loads((scratch / "out/annotations.json").read_text())["annotations"]
    ]
    print(f"Masks from true boxes: mean IoU {np.mean(ious):.3f}, of {len(ious)}")
    print(f"{seconds / len(truth.imgs):.1f} s an image")
    return np.mean(ious)


def clicks(install, truth, folder):
    images = sorted(truth.imgs.values(), key=lambda image: image["file_name"])[:CLICKED_IMAGES]
    install.run("import", "bare", *(folder / "images" / image["file_name"] for image in images))
    times = []
    with install.up() as link, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_FLAGS).new_page()
        page.goto(link)
        open_editor(page, f"{link.partition('/sign-in')[0]}/projects/bare/review/")
        for image in images:
            page.get_by_role("heading", name=image["file_name"]).wait_for()
            for box in list(true_boxes(truth, image).values())[:5]:
                with page.expect_response(lambda r: r.url.endswith("/segment/") and r.status == 200, timeout=120_000):
                    page.keyboard.press("r")  # choosing the tool makes the image ready
                picture, (x, y) = page.locator(".stage img").bounding_box(), geometry.centre(box)
                page.evaluate(TIME_CLICK)
                page.mouse.click(picture["x"] + x * picture["width"], picture["y"] + y * picture["height"])
                times.append(page.evaluate("answered"))
                for key in ("Escape", "Control+z"):
                    page.keyboard.press(key)
            page.keyboard.press("s")
    return report("Click to mask drawn", times)[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(folder / "instances.json")
    with tempfile.TemporaryDirectory() as name:
        install = Install(Path(name) / "data")
        p95 = clicks(install, truth, folder)
        iou = quality(install, truth, folder, Path(name))
    sys.exit(0 if iou >= 0.77 and p95 <= 400 else 1)


if __name__ == "__main__":
    main()
