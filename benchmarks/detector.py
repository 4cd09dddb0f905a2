"""Quality and speed of the local annotator on labelled photos.

    python -m benchmarks.detector FOLDER [--route NAME] [--routes FILE] [--stock]

FOLDER holds `instances.json` in COCO's format, and `images/`. A mark is right when it pairs one to one, best
score first, with an object of its class at IoU 0.5 or more. An unpaired mark that lies half or more inside a
crowd of its class is left out. Exits non-zero if a route misses the floors.
"""

import argparse
import contextlib
import io
import sys
import time
from pathlib import Path

import torch
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from judging import geometry
from judging.detections import Detection, detections_to_marks, without_duplicates
from judging.geometry import Size
from judging.pictures import read_picture
from judging.routes.config import DEFAULTS, load_routes
from judging.routes.detector import detect
from judging.routes.loading import device, load_pretrained

MIN_RECALL, MIN_RIGHT = 0.60, 0.55
AP_FLOOR = 0.05


def judge_marks(marks, objects, size, categories):
    """Each mark of one image, and whether it is right: None if it is left out."""
    boxes = [(o["category_id"], o["iscrowd"], geometry.pixel_xywh_to_fractions(o["bbox"], size)) for o in objects]
    judged = []
    for mark in sorted(marks, key=lambda mark: -mark.score):
        own = [entry for entry in boxes if entry[0] == categories.get(mark.label)]
        best = max((e for e in own if not e[1]), key=lambda e: geometry.iou(e[2], mark.box), default=None)
        if best and geometry.iou(best[2], mark.box) >= 0.5:
            boxes.remove(best)
            judged.append((mark, True))
        else:
            in_crowd = any(e[1] and geometry.overlap(e[2], mark.box) >= geometry.area(mark.box) / 2 for e in own)
            judged.append((mark, None if in_crowd else False))
    return judged


def average_precision(truth, results):
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats[0]


def ours(route):
    def annotate(picture):
        found = detect(route, picture, AP_FLOOR)
        detections_to_marks(picture, [one for one in found if one.score >= route.min_score])  # timed, as in a job
        return found

    return lambda picture: without_duplicates(annotate(picture))


def stock(route):
    processor, model = load_pretrained(route, "AutoImageProcessor", "AutoModelForObjectDetection")

    @torch.inference_mode()
    def annotate(picture):
        outputs = model(**processor(images=picture, return_tensors="pt").to(model.device))
        [found] = processor.post_process_object_detection(outputs, threshold=AP_FLOOR)
        columns = (found[name].tolist() for name in ("labels", "scores", "boxes"))
        return [Detection(model.config.id2label[label], score, box) for label, score, box in zip(*columns, strict=True)]

    return annotate


def run(annotators, truth, folder):
    found, seconds = {name: {} for name in annotators}, dict.fromkeys(annotators, 0)
    for number, image in enumerate(truth.imgs.values()):
        with (folder / "images" / image["file_name"]).open("rb") as file:
            picture = read_picture(file).pixels
        for name, annotate in annotators.items():
            if number == 0:
                annotate(picture)  # loads and warms up
            start = time.perf_counter()
            found[name][image["id"]] = annotate(picture)
            seconds[name] += time.perf_counter() - start
    return found, seconds


def report(name, found, seconds, truth, min_score):
    categories = {category["name"]: category["id"] for category in truth.cats.values()}
    right = judged = 0
    results = []
    for image in truth.imgs.values():
        size, own = Size(image["width"], image["height"]), found[image["id"]]
        marks = judge_marks(
            [one for one in own if one.score >= min_score], truth.imgToAnns[image["id"]], size, categories
        )
        right += sum(is_right is True for _, is_right in marks)
        judged += sum(is_right is not None for _, is_right in marks)
        for one in own:
            box = list(geometry.fractions_to_pixel_xywh(one.box, size))
            results.append(
                {"image_id": image["id"], "category_id": categories.get(one.label, 0), "bbox": box, "score": one.score}
            )
    recall = right / sum(not entry["iscrowd"] for entry in truth.anns.values())
    print(
        f"{name}: at score {min_score}, {judged} marks, {right / judged:.1%} right, recall {recall:.3f}; "
        f"AP {average_precision(truth, results):.3f}; {seconds / len(truth.imgs):.2f} s an image"
    )
    return recall >= MIN_RECALL and right / judged >= MIN_RIGHT


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--route", default=DEFAULTS["annotate"])
    parser.add_argument("--routes", type=Path, help="a routes.toml")
    parser.add_argument("--stock", action="store_true", help="also run the model as transformers ships it, turn about")
    arguments = parser.parse_args()
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(arguments.folder / "instances.json")
    route = load_routes(arguments.routes)[arguments.route]
    annotators = {route.name: ours(route)} | ({"stock": stock(route)} if arguments.stock else {})
    found, seconds = run(annotators, truth, arguments.folder)
    passed = [report(name, found[name], seconds[name], truth, route.min_score) for name in annotators]
    if arguments.stock:
        print(f"{route.name} is {seconds['stock'] / seconds[route.name]:.2f} times as fast as stock, on {device()}")
    sys.exit(0 if passed[0] else 1)


if __name__ == "__main__":
    main()
