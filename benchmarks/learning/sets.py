"""Labelled sets as examples: a folder with COCO's `instances.json` and `images/`, or a generated set by name."""

import functools
import json
from collections import defaultdict
from pathlib import Path

from PIL import Image

from benchmarks.learning.cards import draw_cards
from judging.geometry import Size, pixel_xywh_to_fractions
from judging.learning.boards import draw_board
from judging.learning.examples import SPARE_FROM, Example, hold_out
from judging.learning.train import train_detector

GENERATED = {"boards": draw_board, "cards": draw_cards}


def read_set(name):
    """Examples by the image's id."""
    if name in GENERATED:
        drawn = enumerate(map(GENERATED[name], range(160)))
        return {pk: Example(Size(*picture.size), picture.copy, *marks) for pk, (picture, *marks) in drawn}
    coco, objects = json.loads(Path(name, "instances.json").read_bytes()), defaultdict(list)
    labels = {one["id"]: one["name"] for one in coco["categories"]}
    for one in coco["annotations"]:
        objects[one["image_id"], bool(one.get("iscrowd"))].append(one)
    examples = {}
    for image in coco["images"]:
        pk, size = image["id"], Size(image["width"], image["height"])
        boxes, crowds = (
            [pixel_xywh_to_fractions(o["bbox"], size) for o in objects[pk, crowd]] for crowd in (False, True)
        )
        load = functools.partial(_load, Path(name, "images", image["file_name"]))
        examples[pk] = Example(size, load, [labels[one["category_id"]] for one in objects[pk, False]], boxes, crowds)
    return examples


def train(examples, seed, fresh=()):
    """As a training job does. Returns the detector and its scores."""
    held_out = hold_out(examples, fresh, seed)
    return train_detector(examples, held_out, then_learn_all=len(examples) < SPARE_FROM, seed=seed)


def _load(path):
    return Image.open(path).convert("RGB")
