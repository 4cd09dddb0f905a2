"""How well a detector learns from a few random images, and what that costs.

    python -m benchmarks.learning.few_images SET [--images 20] [--others 100] [--seeds 0 1 2]
                                             [--detr PHOTOS] [--predictions FOLDER]

SET is a folder with `instances.json` and `images/`, or `boards` or `cards`, which are generated. The true labels stand
in for people's. `--detr` also times stock DETR on 60 of the photos in a folder. `--predictions` gets a COCO results
list for each seed.
"""

import argparse
import json
import random
import resource
import statistics
import time
from pathlib import Path

from PIL import Image

from benchmarks.learning.sets import read_set, train
from judging.geometry import fractions_to_pixel_xywh
from judging.learning.scores import LOWEST_SCORE, score
from judging.routes.learned_detector import detections_by

DETR_PHOTOS = 60


def timed(work, *arguments):
    """Its result, and its seconds on the clock and of the processor."""
    clock, processor = time.perf_counter(), time.process_time()
    return work(*arguments), time.perf_counter() - clock, time.process_time() - processor


def mark(detector, examples):
    return [detections_by(detector, one.load(), LOWEST_SCORE) for one in examples]


def time_detr(folder):
    from benchmarks.detector import stock
    from judging.routes.config import load_routes

    annotate, photos = stock(load_routes()["detr"]), sorted(folder.rglob("*.jpg"))[:DETR_PHOTOS]
    _, clock, processor = timed(lambda: [annotate(Image.open(path).convert("RGB")) for path in photos])
    each = f"{clock / len(photos):.2f} s ({processor / len(photos):.2f})"
    print(f"Stock DETR, {len(photos)} photos: {clock:.0f} s ({processor:.0f} of the processor), an image {each}")


def write_predictions(path, name, examples, found):
    ids = {one["name"]: one["id"] for one in json.loads(Path(name, "instances.json").read_bytes())["categories"]}
    rows = [
        {
            "image_id": pk,
            "category_id": ids[one.label],
            "bbox": fractions_to_pixel_xywh(one.box, example.size),
            "score": one.score,
        }
        for (pk, example), each in zip(examples.items(), found, strict=True)
        for one in each
    ]
    path.write_text(json.dumps(rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set")
    parser.add_argument("--images", type=int, default=20)
    parser.add_argument("--others", type=int, default=100)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--detr", type=Path)
    parser.add_argument("--predictions", type=Path)
    options = parser.parse_args()
    examples, ap50s, name = read_set(options.set), [], Path(options.set).name
    for seed in options.seeds:
        ids = random.Random(seed).sample(list(examples), len(examples))
        others = {pk: examples[pk] for pk in ids[options.images :][: options.others]}
        (detector, own), *training = timed(train, [examples[pk] for pk in ids[: options.images]], seed)
        found, *marking = timed(mark, detector, others.values())
        scores = score(list(others.values()), found, detector.threshold)
        ap50s.append(scores.ap50)
        print(
            f"{name}, seed {seed}: AP50 {scores.ap50:.3f} (its own estimate: {own.ap50:.3f}), AP {scores.ap:.3f}; "
            f"at {scores.threshold}, precision {scores.precision:.3f} and recall {scores.recall:.3f}. "
            f"Training {training[0]:.0f} s ({training[1]:.0f} of the processor), "
            f"an image {marking[0] / len(others):.2f} s ({marking[1] / len(others):.2f})",
            flush=True,
        )
        if options.predictions:
            write_predictions(
                options.predictions / f"{name}-{seed}-at-{scores.threshold}.json", options.set, others, found
            )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{name}: mean AP50 {statistics.mean(ap50s):.3f}. Peak memory {peak:.2f} GiB")
    if options.detr:
        time_detr(options.detr)


if __name__ == "__main__":
    main()
