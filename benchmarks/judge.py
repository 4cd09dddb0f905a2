"""What the default judge of marks costs and how well it ranks, beside smolvlm.

    python -m benchmarks.judge FOLDER RESULTS [--marks N] [--objects N] [--cache FILE]

FOLDER holds `instances.json` in COCO's format, and `images/`. RESULTS is a COCO results list, taken from score 0.7.
Each figure is the AUROC of `judge_score`, by the stock ranking. The default is a second pass of the detector, and a run
with smolvlm makes that pass too. Two things are judged: a detector's marks, and true objects with no score, once under
their label and once under another. smolvlm is slow, so it sees a seeded sample. Times are processor seconds.
"""

import argparse
import contextlib
import io
import random
import time
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO
from sklearn.metrics import roc_auc_score

from benchmarks.certify import detect_all, read_results, size_of
from benchmarks.detector import judge_marks
from judging import geometry
from judging.certify.ranking import Ranking
from judging.certify.second_pass import agreement, detect_again
from judging.certify.signals import Facts, signals_of
from judging.marks import Mark
from judging.pictures import read_picture
from judging.routes.config import DEFAULTS, load_routes
from judging.routes.detector import detect
from judging.routes.model import Model
from judging.steps.yes_no import chance_of_label

TIMED_IMAGES = 10


def detectors_marks(truth, results, min_score):
    """Each case is an image, its marks, the place of the one that is judged, and whether that is right."""
    categories = {category["name"]: category["id"] for category in truth.cats.values()}
    for pk, image in truth.imgs.items():
        shown = [one for one in results[pk] if one.score >= min_score]
        judged = judge_marks(shown, truth.imgToAnns[pk], size_of(image), categories)
        marks = [Mark(shape="box", box=one.box, label=one.label, score=one.score) for one, _ in judged]
        yield from ([(pk, marks, place, right)] for place, (_, right) in enumerate(judged) if right is not None)


def true_and_false_labels(truth, chance):
    for entry in (entry for entry in truth.anns.values() if not entry["iscrowd"]):
        pk, true = entry["image_id"], entry["category_id"]
        box = geometry.clipped(geometry.pixel_xywh_to_fractions(entry["bbox"], size_of(truth.imgs[pk])))
        labels = true, chance.choice([other for other in truth.cats if other != true])
        yield [(pk, [Mark(shape="box", box=box, label=truth.cats[one]["name"])], 0, one == true) for one in labels]


def auroc(cases, again, answers=None):
    chances = []
    for number, (pk, marks, place, _) in enumerate(cases):
        judges = {"smolvlm": answers[number]} if answers else {}
        facts = [
            Facts(m.label, m.box, m.score, judges, {"agreement": agreement(m.label, m.box, again[pk])}) for m in marks
        ]
        chances.extend(Ranking().chances([signals_of(facts)[place]]))
    return roc_auc_score([right for *_, right in cases], chances)


def timed(work, inputs):
    work(inputs[0])  # loads and warms up
    start = time.process_time()
    return [work(one) for one in inputs], (time.process_time() - start) / len(inputs)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--marks", type=int, default=120)
    parser.add_argument("--objects", type=int, default=30)
    parser.add_argument("--cache", type=Path, help="keeps the second pass between runs")
    arguments = parser.parse_args()
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(arguments.folder / "instances.json")
    routes, chance = load_routes(), random.Random(0)
    route, model = routes[DEFAULTS["annotate"]], Model(routes["smolvlm"])

    def picture(pk):
        with (arguments.folder / "images" / truth.imgs[pk]["file_name"]).open("rb") as file:
            return read_picture(file).pixels

    again = detect_all(truth, arguments.folder, arguments.cache, lambda pixels: detect_again(detect, route, pixels))
    made = list(detectors_marks(truth, read_results(arguments.results, truth), route.min_score))
    _, a_pass = timed(
        lambda pk: detect_again(detect, route, picture(pk)), chance.sample(list(truth.imgs), TIMED_IMAGES)
    )
    seconds = []
    for name, groups, count in (
        ("A detector's marks", made, arguments.marks),
        ("True and false labels", list(true_and_false_labels(truth, chance)), arguments.objects),
    ):
        every, sample = (
            [case for group in chosen for case in group] for chosen in (groups, chance.sample(groups, count))
        )
        answers, a_call = timed(lambda case: chance_of_label(model, picture(case[0]), case[1][case[2]]), sample)
        seconds.append(a_call)
        alone = roc_auc_score([right for *_, right in sample], answers)
        print(
            f"{name}: the default {auroc(every, again):.3f} on all {len(every)}. On {len(sample)}: the default "
            f"{auroc(sample, again):.3f}, with smolvlm {auroc(sample, again, answers):.3f}, its odds alone {alone:.3f}",
            flush=True,
        )
    default = a_pass * len(truth.imgs) / len(made)
    print(f"A mark takes {default:.2f} s by default, and {default + np.mean(seconds):.2f} s with smolvlm.")


if __name__ == "__main__":
    main()
