"""How well marks are ranked, and how many a certificate would accept, with COCO's labels as the auditors.

    python -m benchmarks.certify FOLDER [--results FILE] [--cache FOLDER] [--runs N]

FOLDER holds `instances.json` in COCO's format, and `images/`. The marks are the default detector's, and those of
FILE, a COCO results list, at score 0.7 or more. `benchmarks.detector` says when one is right. Learned rankings are
cross-validated by image. The certified share is a simulation: the marks are resampled to 50,000, and audited as the
product does it. Exits non-zero if the marks of FILE miss the floors.
"""

import argparse
import contextlib
import io
import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO
from pydantic import TypeAdapter
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from benchmarks.detector import judge_marks
from judging import geometry
from judging.certify.ranking import Ranking, learn
from judging.certify.second_pass import agreement, detect_mirrored
from judging.certify.signals import Facts, signals_of
from judging.certify.simulation import simulate
from judging.detections import Detection, without_duplicates
from judging.geometry import Size
from judging.pictures import read_picture
from judging.routes.config import DEFAULTS, load_routes
from judging.routes.detector import detect

MIN_AUROC, MIN_CERTIFIED = 0.89, 0.26
MARKS, AUDITS, ERROR, CONFIDENCE, FOLDS = 50_000, 1000, 0.05, 0.95, 10
BY_IMAGE = TypeAdapter(dict[int, list[Detection]])


def detect_all(truth, folder, cached, look):
    if cached and cached.exists():
        return BY_IMAGE.validate_json(cached.read_bytes())
    found = {}
    for image in truth.imgs.values():
        with (folder / "images" / image["file_name"]).open("rb") as file:
            found[image["id"]] = look(read_picture(file).pixels)
    if cached:
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.write_bytes(BY_IMAGE.dump_json(found))
    return found


def size_of(image):
    return Size(image["width"], image["height"])


def read_results(path, truth):
    found = defaultdict(list)
    for one in json.loads(path.read_text()):
        box = geometry.clipped(geometry.pixel_xywh_to_fractions(one["bbox"], size_of(truth.imgs[one["image_id"]])))
        found[one["image_id"]].append(Detection(truth.cats[one["category_id"]]["name"], one["score"], box))
    return found


def examples(found, mirrored, truth, min_score):
    """Signals, whether it is right, and its image, for each mark that can be judged."""
    categories = {category["name"]: category["id"] for category in truth.cats.values()}
    rows = []
    for pk, image in truth.imgs.items():
        judged = judge_marks(
            [one for one in found[pk] if one.score >= min_score], truth.imgToAnns[pk], size_of(image), categories
        )
        facts = [
            Facts(one.label, one.box, one.score, second_pass={"agreement": agreement(one.label, one.box, mirrored[pk])})
            for one, _ in judged
        ]
        rows += [(signals, right, pk) for signals, (_, right) in zip(signals_of(facts), judged, strict=True)]
    signals, right, images = zip(*(row for row in rows if row[1] is not None), strict=True)
    return np.array(signals), np.array(right), np.array(images)


def cross_validated(signals, right, images):
    chances = np.zeros(len(right))
    for fit, held_out in GroupKFold(FOLDS, shuffle=True, random_state=0).split(signals, right, images):
        chances[held_out] = learn(signals[fit], right[fit]).chances(signals[held_out])
    return chances


def ceiling(chances, right):
    """The largest top share that is within the error, for someone who knew every answer."""
    errors = np.cumsum(~right[np.argsort(-chances)]) / np.arange(1, len(right) + 1)
    return (np.flatnonzero(errors <= ERROR).max(initial=-1) + 1) / len(right)


def certified(chances, right, runs, size=MARKS, budget=AUDITS, is_guess=False):
    """The median share that is decided without a person, and a line on all the runs."""
    shares, audits, broken = [], [], 0
    for seed in range(runs):
        chance = np.random.default_rng(seed)
        chosen = chance.integers(len(right), size=size)
        ranked = chosen[np.argsort(-chances[chosen], kind="stable")]
        terms = {"error": ERROR, "confidence": CONFIDENCE, "budget": budget, "is_guess": is_guess}
        *_, last = simulate(~right[ranked], 1 - chances[ranked], chance, **terms)
        shares.append(last.decided / size)
        audits.append(last.audits)
        broken += last.wrong > ERROR * last.decided
    low, median, high = np.percentile(shares, [10, 50, 90])
    return median, (
        f"median {median:.1%}, 10th to 90th percentile {low:.1%} to {high:.1%}, from a median "
        f"{np.median(audits):.0f} audits; {broken} of {runs} broken"
    )


def report(name, signals, right, images, runs):
    def only(keeps):
        return np.array([{key: value for key, value in one.items() if keeps(key)} for one in signals])

    learned = cross_validated(signals, right, images)
    rankings = {
        "the score alone": Ranking().chances(only(lambda key: key.endswith("score"))),
        "stock weights": Ranking().chances(signals),
        "learned, with no second pass": cross_validated(only(lambda key: "second pass" not in key), right, images),
        "learned": learned,
    }
    print(f"{name}: {len(right)} marks, {right.mean():.1%} right")
    for ranking, chances in rankings.items():
        print(f"  {ranking}: AUROC {roc_auc_score(right, chances):.3f}, ceiling {ceiling(chances, right):.1%}")
    print(f"  accepted with the stock weights: {certified(rankings['stock weights'], right, runs)[1]}")
    median, line = certified(learned, right, runs)
    print(f"  accepted with the learned ranking: {line}")
    print(f"  ceiling for rejecting: {ceiling(1 - learned, ~right):.1%}", flush=True)
    return roc_auc_score(right, learned) >= MIN_AUROC and median >= MIN_CERTIFIED


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--results", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps the detector's two passes between runs")
    parser.add_argument("--runs", type=int, default=60)
    arguments = parser.parse_args()
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(arguments.folder / "instances.json")
    route = load_routes()[DEFAULTS["annotate"]]
    looks = {
        "plain": lambda picture: without_duplicates(detect(route, picture, route.min_score)),
        "mirrored": lambda picture: detect_mirrored(detect, route, picture),
    }
    plain, mirrored = (
        detect_all(truth, arguments.folder, arguments.cache and arguments.cache / f"{name}.json", look)
        for name, look in looks.items()
    )
    passed = True
    if arguments.results:
        given = examples(read_results(arguments.results, truth), mirrored, truth, route.min_score)
        passed = report(arguments.results.name, *given, arguments.runs)
    report(route.name, *examples(plain, mirrored, truth, route.min_score), arguments.runs)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
