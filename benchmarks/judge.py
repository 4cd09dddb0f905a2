"""How well the default judge tells a true label from a false one.

    python -m benchmarks.judge FOLDER [--count N]

FOLDER holds `instances.json` in COCO's format, and `images/`. A seeded sample of its objects is judged twice: with
the true label, and with another class of the data set chosen at random.
"""

import argparse
import json
import random
import time
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.stats import mannwhitneyu

from judging import geometry
from judging.geometry import Size
from judging.marks import Mark
from judging.routes.config import DEFAULTS, load_routes
from judging.routes.model import Model
from judging.steps.yes_no import YES_FROM, chance_of_label


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=100)
    arguments = parser.parse_args()
    truth = json.loads((arguments.folder / "instances.json").read_text())
    names = {category["id"]: category["name"] for category in truth["categories"]}
    files = {image["id"]: arguments.folder / "images" / image["file_name"] for image in truth["images"]}
    chance, model = random.Random(0), Model(load_routes()[DEFAULTS["judge"]])
    scores, start = [], time.perf_counter()
    for entry in chance.sample([entry for entry in truth["annotations"] if not entry["iscrowd"]], arguments.count):
        picture = Image.open(files[entry["image_id"]]).convert("RGB")
        box = geometry.clipped(geometry.pixel_xywh_to_fractions(entry["bbox"], Size(*picture.size)))
        labels = names[entry["category_id"]], chance.choice([names[pk] for pk in names if pk != entry["category_id"]])
        scores.append([chance_of_label(model, picture, Mark(shape="box", box=box, label=label)) for label in labels])
    true, false = np.transpose(scores)
    print(
        f"AUROC {mannwhitneyu(true, false).statistic / len(true) ** 2:.3f}. From {YES_FROM}, it accepts "
        f"{np.mean(true >= YES_FROM):.0%} of true labels and {np.mean(false >= YES_FROM):.0%} of false ones. "
        f"{(time.perf_counter() - start) / 2 / len(true):.1f} s a mark."
    )


if __name__ == "__main__":
    main()
