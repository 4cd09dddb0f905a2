"""The corrections that it takes to get a whole set right, from no labels, with "Keep learning" on.

    python -m benchmarks.learning.loop SET [--order teaching|random] [--seeds 0 1 2] [--train-until N]

The true labels stand in for a reviewer, who waits for each training. A box is right at an IoU of 0.5 or more. One that
is wrong is moved if it overlaps an object that has none, and is rejected otherwise. A box that is both moved and
relabelled counts twice. `--train-until` stops the training early, for a slow machine.
"""

import argparse
import random
import statistics
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.learning.sets import read_set, train
from judging import geometry
from judging.errors import Refused
from judging.learning.examples import require_enough
from judging.learning.scores import LOWEST_SCORE
from judging.learning.teaching import doubt_in, most_varied, next_training
from judging.routes.learned_detector import describe_picture, detections_by

RIGHT_IOU, NEAR_IOU = 0.5, 0.2


def corrections(marks, example):
    overlaps = np.array([[geometry.iou(mark.box, box) for box in example.boxes] for mark in marks])
    overlaps = overlaps.reshape(len(marks), len(example.boxes))
    pairs = [pair for pair in zip(*linear_sum_assignment(-overlaps), strict=True) if overlaps[pair] >= NEAR_IOU]
    return Counter(
        drawn=len(example.boxes) - len(pairs),
        moved=sum(int(overlaps[pair] < RIGHT_IOU) for pair in pairs),
        relabelled=sum(marks[mark].label != example.labels[true] for mark, true in pairs),
        rejected=len(marks) - len(pairs),
    )


def run(examples, seed, is_teaching, train_until):
    left = random.Random(seed).sample(examples, len(examples))
    if is_teaching:
        varied = most_varied(np.array([describe_picture(one.load()) for one in left]), 40)
        left = [left[place] for place in dict.fromkeys([*varied, *range(len(left))])]
    done, work, detector, known = [], Counter(), None, 0
    while left:
        wanted = next_training(len(done)) - len(done)
        count = wanted if len(done) + wanted <= train_until else len(left)
        # In a random order, only the images that are about to be reviewed need marks.
        marked = left if is_teaching else left[:count]
        found = {id(one): detections_by(detector, one.load(), LOWEST_SCORE) if detector else [] for one in marked}
        if detector and is_teaching:
            left.sort(key=lambda one: -doubt_in(found[id(one)], detector.threshold))
        for one in left[:count]:
            work += corrections([mark for mark in found[id(one)] if mark.score >= detector.threshold], one)
        done, left = done + left[:count], left[count:]
        print(f"  {len(done)} images: {work.total()} corrections", flush=True)
        try:
            require_enough(done)
        except Refused:
            continue
        if left:
            detector, known = train(done, seed, range(known, len(done)))[0], len(done)
    return work


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set")
    parser.add_argument("--order", choices=["teaching", "random"], default="teaching")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--train-until", type=int, default=10**9)
    options = parser.parse_args()
    examples, shares = list(read_set(options.set).values()), []
    objects, title = sum(len(one.boxes) for one in examples), f"{Path(options.set).name}, {options.order} order"
    for seed in options.seeds:
        work = run(examples, seed, options.order == "teaching", options.train_until)
        shares.append(work.total() / objects)
        print(f"{title}, seed {seed}: {work.total()} corrections, {shares[-1]:.1%} of {objects} objects: {dict(work)}")
    print(f"{title}: mean {statistics.mean(shares):.1%}")


if __name__ == "__main__":
    main()
