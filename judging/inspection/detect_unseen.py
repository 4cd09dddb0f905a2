"""Runs a detector on every image, and never one that learned from that image.

The backbone describes each image once. A sample of bounded size is kept in memory, and a head for each fold is fitted
to windows cut from the other folds' part of it. So the fitting costs no more in a large set, and the rest is linear.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from PIL import Image
from torchvision import ops

from judging.inspection import describe_maps
from judging.inspection.suspects import Report, Seen, as_boxes, part_of
from judging.learning.detector import CELL, Head, Sizing, _merged, as_tensor
from judging.learning.examples import Example
from judging.learning.fit_head import fit_head
from judging.learning.recipe import Recipe, choose_recipe
from judging.learning.turns import Turn
from judging.learning.views import ANYWHERE, Views, _answers
from judging.routes.learned_detector import backbone

FOLDS, FOLDS_OF_MANY, MANY_IMAGES = 4, 2, 60  # with many images, half of them are as much as a head takes in
FEATURES = 320  # for each cell, of the backbone's 1,536
BASIS_IMAGES = 24
MOST_CELLS = 500_000  # in the sample, at 1.2 kB each
FEW_CELLS = 40_000  # a smaller sample is described mirrored as well
MOST_ZOOM = 2
STEPS, FEWEST_STEPS = 600, 150  # for each head
MOST_PASSES = 30  # of a head through its part of the sample
MOST_WINDOWS = 6000
LEAST_SURENESS = 0.05
MOST_DETECTIONS = 100  # in one image, beyond one for each of its marks


@dataclass(frozen=True)
class Map:
    """One described picture. Its boxes are in its pixels, and those past the last label are crowds."""

    example: int
    pixels: Any
    cells: Any
    labels: Any
    boxes: Any


@dataclass(frozen=True)
class Cuts:
    """Stands for a tensor with a row for each window. Cutting on demand lets windows overlap at no cost in memory."""

    windows: list[Any]

    def __getitem__(self, rows: Any) -> Any:
        return torch.stack([self.windows[row] for row in rows.tolist()])


class SlimHead(Head):
    """For cells with fewer features, and in 16 bits where that is quicker."""

    def __init__(self, labels: int) -> None:
        super().__init__(labels)
        self.narrow[0] = torch.nn.Conv2d(FEATURES, self.narrow[0].out_channels, 1, bias=False)
        self.to(backbone().device, memory_format=torch.channels_last)

    def forward(self, cells: Any, pixels: Any) -> tuple[Any, Any, Any]:
        with torch.autocast("cpu", torch.bfloat16, enabled=backbone().dtype == torch.bfloat16):
            logits, boxes, names = super().forward(cells, pixels)
        return logits.float(), boxes.float(), names.float()


def detect_unseen(
    examples: Sequence[Example], labels: Sequence[str], groups: Any, report: Report, seed: int = 0
) -> list[Seen]:
    """Images in one of the `groups` share a fold. Marks with a label that is not in `labels` teach nothing."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    order = _teaching_order(examples, labels, random)
    recipe = choose_recipe(backbone(), [examples[place] for place in order[:500]])
    costs = [math.prod(_cells(recipe.sizing, one)) for one in examples]
    count = FOLDS if len(order) < MANY_IMAGES else FOLDS_OF_MANY
    turns = {group: turn for turn, group in enumerate(dict.fromkeys(groups[[*order, *range(len(examples))]]))}
    folds = np.array([turns[group] % count for group in groups])
    sample = order[: max(FOLDS, int(np.searchsorted(np.cumsum([costs[place] for place in order]), MOST_CELLS)))]
    sample += [place for place in order if folds[place] == 1][:1]  # in case the rest are copies of one image
    sample = list(dict.fromkeys(sample))
    sampled, batch_cells = sum(costs[place] for place in sample), recipe.batch * math.prod(recipe.window)
    steps = int(np.clip(MOST_PASSES * sampled / batch_cells, FEWEST_STEPS, STEPS))
    fitting = count * steps * batch_cells / 20  # a cell's step costs a twentieth of its pass through the backbone
    described, fitted = np.array([sampled, sampled + fitting]) / (sum(costs) + fitting)

    def map_of(place: int, *, is_mirrored: bool = False) -> Map:
        return _map(examples[place], place, labels, recipe.sizing, is_mirrored=is_mirrored)

    first: dict[int, Map] = {}
    for place in sample[:BASIS_IMAGES]:
        report(described * len(first) / len(sample), "looking at the images")
        first[place] = map_of(place)
    slim = _slimming(list(first.values()))
    maps, mirrored = dict[int, Map](), list[Map]()
    for number, place in enumerate(sample):
        report(described * max(number, len(maps) + len(first)) / len(sample), "looking at the images")
        maps[place] = slim(first.pop(place) if place in first else map_of(place))
        if sampled < FEW_CELLS and Turn.FLIP_LEFT_RIGHT in recipe.turns:
            mirrored.append(slim(map_of(place, is_mirrored=True)))
    views = _windows([*maps.values(), *mirrored], recipe, min(MOST_WINDOWS, 2 * steps * recipe.batch), random)
    heads, learning = [SlimHead(len(labels)) for _ in range(count)], part_of(report, described, fitted)
    for fold, head in enumerate(heads):
        rows = torch.tensor(np.flatnonzero(folds[views.examples] != fold), device=backbone().device)
        part = part_of(learning, fold / count, (fold + 1) / count)
        fit_head(head, views, rows, steps, recipe.batch, lambda share, part=part: part(share, "learning"))  # type: ignore[misc]
    seen = []
    for place, example in enumerate(examples):
        report(fitted + (1 - fitted) * place / len(examples), "comparing the marks with what it sees")
        seen.append(_detect(heads[folds[place]], maps.get(place) or slim(map_of(place)), example))
    return seen


def _teaching_order(examples: Sequence[Example], labels: Sequence[str], random: np.random.Generator) -> list[int]:
    """Images with marks, at random, but with a few of every label first. One with none may just be unlabelled."""
    met: Counter[str] = Counter()
    ranks, known = {}, set(labels)
    for place in random.permutation(len(examples)).tolist():
        if own := known.intersection(examples[place].labels):
            ranks[place] = min(2 * FOLDS, *(met[label] for label in own))
            met.update(own)
    return sorted(ranks, key=ranks.__getitem__)


def _cells(sizing: Sizing, example: Example) -> tuple[int, int]:
    scale = min(sizing.scale(example.size), MOST_ZOOM)
    across, down = (max(8, round(side * scale / CELL)) for side in example.size)
    return across, down


def _map(example: Example, place: int, labels: Sequence[str], sizing: Sizing, *, is_mirrored: bool) -> Map:
    across, down = _cells(sizing, example)
    picture = example.load().resize((across * CELL, down * CELL), Image.Resampling.BICUBIC)
    known = np.array([label in labels for label in example.labels], bool)
    own = as_boxes(example.boxes)
    boxes = np.concatenate([own[known], own[~known], as_boxes(example.crowds)])
    if is_mirrored:
        picture = picture.transpose(Turn.FLIP_LEFT_RIGHT)
        boxes[:, [0, 2]] = 1 - boxes[:, [2, 0]]
    numbers = torch.tensor([labels.index(label) for label in example.labels if label in labels], dtype=torch.long)
    pixels, cells = as_tensor([picture])[0].permute(1, 2, 0), describe_maps.describe_map(picture)
    return Map(place, pixels.to(cells.device), cells, numbers, torch.tensor(boxes * (picture.size * 2)).float())


def _slimming(maps: Sequence[Map]) -> Callable[[Map], Map]:
    """Keeps the directions in which cells differ most, evened out so that a head learns in few steps.

    Half of the cells that decide this lie on objects, or a small defect would count for nothing.
    """
    rows = []
    for one in maps:
        down, across = one.cells.shape[:2]
        boxes = one.boxes[torch.randint(len(one.labels), (200,))] / CELL
        on_objects = (boxes[:, :2] + (boxes[:, 2:] - boxes[:, :2]) * (0.1 + 0.8 * torch.rand(200, 2))).long()
        rows.append(one.cells[on_objects[:, 1].clamp(max=down - 1), on_objects[:, 0].clamp(max=across - 1)])
        rows.append(one.cells.flatten(0, 1)[torch.randint(down * across, (200,))])
    cells = torch.cat(rows).float().cpu()
    mean = cells.mean(0)
    _, spreads, basis = torch.svd_lowrank(cells - mean, FEATURES)
    basis = basis / (spreads + spreads[0] / 100 + 1e-6).sqrt()
    basis = basis / ((cells - mean) @ basis).std().clamp(min=1e-6)
    mean, basis = mean.to(backbone().device), basis.to(backbone().device)
    return lambda one: replace(one, cells=((one.cells - mean) @ basis).half())


def _windows(maps: Sequence[Map], recipe: Recipe, count: int, random: np.random.Generator) -> Views:
    """Most hold an object, and rare labels get more than their share. Every map has one, while there are enough."""
    size = np.minimum(recipe.window, np.min([one.cells.shape[1::-1] for one in maps], 0))
    objects = [(one, box) for one in maps for box in one.boxes[: len(one.labels)].numpy() / CELL]
    names = torch.cat([one.labels for one in maps]).numpy()
    rarity = np.bincount(names)[names] ** -0.5
    anywhere = [*maps, *(maps[place] for place in random.integers(len(maps), size=count))]
    owners, pixels, cells, answers = [], [], [], []
    for number, chosen in enumerate(random.choice(len(objects), count, p=rarity / rarity.sum())):
        one, box = objects[chosen]
        if is_anywhere := number < ANYWHERE * count:
            one = anywhere[number]
        room = np.array(one.cells.shape[1::-1]) - size
        low, high = (-size / 4, room + size / 4) if is_anywhere else (box[2:] - size, box[:2])
        x, y = np.clip(np.round(low + random.random(2) * (high - low)), 0, room).astype(int).tolist()
        owners.append(one.example)
        cells.append(one.cells[y : y + size[1], x : x + size[0]])
        pixels.append(one.pixels[y * CELL : (y + size[1]) * CELL, x * CELL : (x + size[0]) * CELL])
        answers.append(_answers(one.boxes - torch.tensor([x, y] * 2) * CELL, one.labels, *size.tolist()))
    columns = (torch.stack(column).to(backbone().device) for column in zip(*answers, strict=True))
    return Views(np.array(owners), Cuts(pixels), Cuts(cells), *columns)


def _detect(head: Any, one: Map, example: Example) -> Seen:
    with torch.no_grad():
        answers = head(*(part[None].permute(0, 3, 1, 2).float() for part in (one.cells, one.pixels)))
    logits, boxes, names = (answer[0].cpu() for answer in answers)
    frame = torch.tensor(one.pixels.shape[1::-1] * 2)
    sureness, boxes, chances = logits.sigmoid(), (boxes / frame).clamp(0, 1), names.softmax(1)
    kept = (sureness > LEAST_SURENESS) & (ops.box_area(boxes) > 0)
    merged = _merged(sureness[kept], boxes[kept], chances[kept])
    sureness, boxes, chances = (part[: len(example.boxes) + MOST_DETECTIONS].numpy().copy() for part in merged)
    return Seen(boxes, sureness, chances.astype(np.half))
