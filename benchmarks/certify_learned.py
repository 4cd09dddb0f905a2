"""How many marks and whole images of a learned model a certificate would accept, with true labels as the auditors.

    python -m benchmarks.certify_learned FOLDER [--images N] [--seeds N] [--cache FOLDER] [--runs N]

FOLDER holds `instances.json` in COCO's format, and `images/`. A model learns from N random images and marks the others.
A mark is right if it pairs with an object of its label at an IoU of 0.5, and an image if all its marks and objects do.
The ranking is the stock one, with no judge. The shares are a simulation: the marks are resampled to 50,000 and the
images to 5,000, and audited as the product does it. Exits non-zero if the marks miss the floor.
"""

import argparse
import random
import sys
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter
from sklearn.metrics import roc_auc_score

from benchmarks.certify import ceiling, certified
from benchmarks.learning.sets import read_set, train
from judging.certify.ranking import Ranking
from judging.certify.signals import Facts, signals_of
from judging.certify.whole_images import LEFT_OUT_FROM, ImageFacts, doubts_of_images, strongest_left_out
from judging.confusion import pair_up
from judging.detections import Detection
from judging.marks import Mark
from judging.routes.learned_detector import detections_by

MIN_MARKS, AUDITS, IMAGES = 0.9, 500, 5000
PREDICTIONS = TypeAdapter(tuple[float, dict[int, list[Detection]]])


def predict(examples, count, seed, cached):
    """The model's threshold, and its detections on the images that it did not see."""
    if cached and cached.exists():
        return PREDICTIONS.validate_json(cached.read_bytes())
    taught = random.Random(seed).sample(sorted(examples), count)
    detector, scores = train([examples[pk] for pk in taught], seed)
    found = {pk: detections_by(detector, one.load(), LEFT_OUT_FROM) for pk, one in examples.items() if pk not in taught}
    if cached:
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.write_bytes(PREDICTIONS.dump_json((scores.threshold, found)))
    return scores.threshold, found


def judged(example, found, threshold):
    """What the ranking knows of an image, whether each of its marks is right, and how many corrections it needs."""
    kept = [one for one in found if one.score >= threshold]
    marks = [Mark(shape="box", box=one.box, label=one.label) for one in kept]
    truth = [Mark(shape="box", box=box, label=label) for label, box in zip(example.labels, example.boxes, strict=True)]
    pairs = pair_up(truth, marks)
    right = {id(pair.predicted) for pair in pairs if pair.is_right}
    left_out = strongest_left_out([one for one in found if one.score < threshold], [one.box for one in kept])
    facts = ImageFacts(signals_of([Facts(one.label, one.box, one.score) for one in kept]), [left_out])
    return facts, [id(mark) in right for mark in marks], sum(not pair.is_right for pair in pairs)


def report(what, chances, right, runs, **size):
    median, line = certified(chances, right, runs, budget=AUDITS, is_guess=True, **size)
    auroc = roc_auc_score(right, chances)
    print(f"  {what}: {right.mean():.1%} right, AUROC {auroc:.3f}, ceiling {ceiling(chances, right):.1%}")
    print(f"    accepted: {line}", flush=True)
    return median


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=60)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cache", type=Path, help="keeps each model's detections between runs")
    parser.add_argument("--runs", type=int, default=30)
    arguments = parser.parse_args()
    examples, shares = read_set(arguments.folder), []
    for seed in range(arguments.seeds):
        cached = arguments.cache and arguments.cache / f"{arguments.folder.name}-{arguments.images}-{seed}.json"
        threshold, found = predict(examples, arguments.images, seed, cached)
        images, marks_right, corrections = zip(
            *(judged(examples[pk], found[pk], threshold) for pk in found), strict=True
        )
        print(f"Seed {seed}: threshold {threshold}, {len(images)} images")
        chances = Ranking().chances([mark for image in images for mark in image.marks])
        shares.append(report("marks", chances, np.concatenate(marks_right).astype(bool), arguments.runs))
        for allowed in (0, 1):
            chances = 1 - np.array(doubts_of_images(images, Ranking(), allowed))
            what = f"whole images, with {allowed} corrections allowed"
            report(what, chances, np.array(corrections) <= allowed, arguments.runs, size=IMAGES)
    sys.exit(bool(np.mean(shares) < MIN_MARKS))


if __name__ == "__main__":
    main()
