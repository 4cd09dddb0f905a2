"""Quality and speed of the local annotator on labelled photos.

    python -m benchmarks.detector FOLDER [--route NAME]... [--short-side PIXELS]...

FOLDER holds `instances.json` in COCO's format, and `images/`. A mark is right when it pairs one to one, best
score first, with an object of its class at IoU 0.5 or more. An unpaired mark that lies half or more inside a
crowd of its class is left out. Exits non-zero if a route misses the floors.
"""

import argparse
import contextlib
import dataclasses
import io
import sys
import time
from pathlib import Path

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from judging import geometry
from judging.detections import detections_to_marks
from judging.geometry import Size
from judging.pictures import read_picture
from judging.routes import DEFAULT_ROUTE, detector_routes
from judging.routes.detector import detect, load
from judging.strap.convert import marks_to_inventory
from judging.strap.rules import find_breaches

MIN_RECALL, MIN_RIGHT = 0.60, 0.55
AP_FLOOR = 0.05


def count_right(marks, objects, size, categories):
    """(right, judged) for one image."""
    boxes = [(o["category_id"], o["iscrowd"], geometry.pixel_xywh_to_fractions(o["bbox"], size)) for o in objects]
    right = judged = 0
    for mark in sorted(marks, key=lambda mark: -mark.score):
        own = [entry for entry in boxes if entry[0] == categories.get(mark.label)]
        best = max((e for e in own if not e[1]), key=lambda e: geometry.iou(e[2], mark.box), default=None)
        if best and geometry.iou(best[2], mark.box) >= 0.5:
            boxes.remove(best)
            right += 1
        elif any(e[1] and geometry.overlap(e[2], mark.box) >= geometry.area(mark.box) / 2 for e in own):
            continue
        judged += 1
    return right, judged


def average_precision(truth, results):
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats[0]


def measure(route, truth, folder):
    categories = {category["name"]: category["id"] for category in truth.cats.values()}
    device = load(route.model)[1].device
    right = judged = findings = seconds = 0
    results = []
    for image in truth.imgs.values():
        with (folder / "images" / image["file_name"]).open("rb") as file:
            picture = read_picture(file).pixels
        size = Size(*picture.size)
        start = time.perf_counter()
        found = detect(route, picture, AP_FLOOR)
        marks = detections_to_marks(picture, [one for one in found if one.score >= route.min_score])
        seconds += time.perf_counter() - start
        findings += len(find_breaches(marks_to_inventory(marks, None)))
        counts = count_right(marks, truth.imgToAnns[image["id"]], size, categories)
        right, judged = right + counts[0], judged + counts[1]
        results += [
            {
                "image_id": image["id"],
                "category_id": categories[mark.label],
                "bbox": list(geometry.fractions_to_pixel_xywh(mark.box, size)),
                "score": mark.score,
            }
            for mark in detections_to_marks(picture, found)
            if mark.label in categories
        ]
    recall = right / sum(not entry["iscrowd"] for entry in truth.anns.values())
    print(
        f"{route.name} ({route.short_side or 'own'} px, {device}): at score {route.min_score}, {judged} marks, "
        f"{right / judged:.1%} right, recall {recall:.3f}, {findings} rule findings; "
        f"AP {average_precision(truth, results):.3f}; {seconds / len(truth.imgs):.2f} s an image"
    )
    return recall >= MIN_RECALL and right / judged >= MIN_RIGHT


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--route", action="append", choices=detector_routes())
    parser.add_argument("--short-side", action="append", type=int)
    arguments = parser.parse_args()
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(arguments.folder / "instances.json")
    routes = [detector_routes()[name] for name in arguments.route or [DEFAULT_ROUTE]]
    if arguments.short_side:
        routes = [dataclasses.replace(r, short_side=side) for r in routes for side in arguments.short_side]
    passed = [measure(route, truth, arguments.folder) for route in routes]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
