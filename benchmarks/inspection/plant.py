"""Plants mistakes in a labelled set, and counts how many of them a list of suspects holds."""

import random
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from judging import geometry

KINDS = ("relabelled", "moved", "left out")


class Planted(NamedTuple):
    kind: str
    image: int
    boxes: tuple  # where the object is, and where its mark now is


def plant(examples, seed, share=0.05):
    """One object in twenty is relabelled, moved by half its width, or left out."""
    chance, names = random.Random(seed), sorted({label for one in examples for label in one.labels})
    objects = [(place, number) for place, one in enumerate(examples) for number in range(len(one.boxes))]
    chosen = {one: KINDS[turn % 3] for turn, one in enumerate(chance.sample(objects, round(share * len(objects))))}
    changed, planted = [], []
    for place, example in enumerate(examples):
        labels, boxes = [], []
        for number, (label, true) in enumerate(zip(example.labels, example.boxes, strict=True)):
            kind, box = chosen.get((place, number)), true
            if kind == "relabelled":
                label = chance.choice([name for name in names if name != label])
            elif kind == "moved":
                half = (box[2] - box[0]) / 2
                step = chance.choice([one for one in (-half, half) if 0 <= box[0] + one <= 1 - 2 * half] or [half])
                box = geometry.clipped((box[0] + step, box[1], box[2] + step, box[3]))
            if kind:
                planted.append(Planted(kind, place, (true, box)))
            if kind != "left out":
                labels.append(label)
                boxes.append(box)
        changed.append(replace(example, labels=labels, boxes=boxes))
    return changed, planted


def found_by_kind(planted, suspects):
    """(found, planted) by kind. A suspect finds a mistake if its box is on it, at an IoU of 0.5."""
    found = Counter(
        one.kind
        for one in planted
        if any(geometry.iou(s.box, box) >= 0.5 for s in suspects if s.image == one.image for box in one.boxes)
    )
    totals = Counter(one.kind for one in planted)
    return {kind: (found[kind], totals[kind]) for kind in KINDS} | {"all": (found.total(), totals.total())}
