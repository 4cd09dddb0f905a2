"""Augmented windows and close-ups of the examples, described by the backbone once and kept for all of training."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageEnhance
from torchvision import ops

from judging.learning.detector import CELL, STRIDE, as_tensor, close_up, describe_cells, describe_close_ups, places
from judging.learning.examples import Example
from judging.learning.recipe import Recipe
from judging.learning.turns import Turn

BACKGROUND, IGNORED = -1, -2
ANYWHERE = 0.2  # the share of windows that are not placed on an object
SWAPS_AXES = (Turn.ROTATE_90, Turn.ROTATE_270, Turn.TRANSPOSE, Turn.TRANSVERSE)
MIRRORS_X = (Turn.FLIP_LEFT_RIGHT, Turn.ROTATE_180, Turn.ROTATE_270, Turn.TRANSVERSE)
MIRRORS_Y = (Turn.FLIP_TOP_BOTTOM, Turn.ROTATE_180, Turn.ROTATE_90, Turn.TRANSVERSE)


@dataclass
class Views:
    """Each field has a row for a window. The last three say what the head should answer at each of its places."""

    examples: Any
    pixels: Any
    cells: Any
    labels: Any  # a label's index, BACKGROUND or IGNORED
    boxes: Any
    weights: Any


@dataclass
class CloseUps:
    examples: Any
    vectors: Any
    cells: Any
    labels: Any


def take_views(
    backbone: Any,
    examples: Sequence[Example],
    names: Sequence[str],
    recipe: Recipe,
    seed: int,
    report: Callable[[float], None],
) -> tuple[Views, CloseUps]:
    """Rare labels get more than their share of both."""
    random, counts = np.random.default_rng(seed), Counter(label for one in examples for label in one.labels)
    rarity = [np.array([counts[label] ** -0.5 for label in one.labels]) for one in examples]
    shares = np.array([each.sum() for each in rarity]) / sum(each.sum() for each in rarity)
    windows = _dealt(recipe.views, (shares + 1 / len(examples)) / 2)
    looks = _dealt(recipe.close_ups * (len(names) > 1), shares)
    across, down = recipe.window
    # Made whole at the start, since joining parts would hold the features twice.
    views, done, looked = None, 0, []
    for number, example in enumerate(examples):
        picture, labels = example.load(), np.array([names.index(label) for label in example.labels], int)
        boxes = np.array([*example.boxes, *example.crowds]).reshape(-1, 4) * (picture.size * 2)
        for focus in _spread(windows[number], rarity[number], random):
            target = None if focus is None or random.random() < ANYWHERE else boxes[focus]
            window, moved = _window(picture, boxes, target, recipe, random)
            pixels = as_tensor([window]).to(backbone.device)
            answers = _answers(torch.tensor(moved, dtype=torch.float32), torch.tensor(labels), across, down)
            row = [
                torch.tensor(number),
                pixels[0].permute(1, 2, 0),
                describe_cells(backbone, pixels)[0][0].permute(1, 2, 0).half(),
                *answers,
            ]
            views = views or Views(*(one.new_empty((sum(windows), *one.shape), device=backbone.device) for one in row))
            for column, value in zip(vars(views).values(), row, strict=True):
                column[done] = value
            done += 1
        if chosen := [focus for focus in _spread(looks[number], rarity[number], random) if focus is not None]:
            crops = [_close_up(picture, boxes[focus], recipe, random) for focus in chosen]
            looked.append(
                (torch.full((len(chosen),), number), *describe_close_ups(backbone, crops), torch.tensor(labels[chosen]))
            )
        report((number + 1) / len(examples))
    assert views is not None
    columns = [torch.cat(part).to(backbone.device) for part in zip(*looked, strict=True)] or [torch.empty(0)] * 4
    return views, CloseUps(*columns)


def _dealt(total: int, shares: Any) -> Any:
    return np.diff(np.round(np.cumsum([0, *shares]) * total)).astype(int)


def _spread(count: int, weights: Any, random: np.random.Generator) -> list[int | None]:
    """Indices in proportion to their weights, as evenly as can be."""
    if not len(weights):
        return [None] * count
    marks = (np.arange(count) + random.random()) / max(count, 1) * weights.sum()
    return [int(index) for index in np.searchsorted(weights.cumsum(), marks)]


def _window(
    picture: Image.Image, boxes: Any, target: Any, recipe: Recipe, random: np.random.Generator
) -> tuple[Image.Image, Any]:
    """A window that holds the target, if there is one, and where the boxes are in it."""
    turn = recipe.turns[random.integers(len(recipe.turns))]
    size = np.array(recipe.window[:: -1 if turn in SWAPS_AXES else 1]) * CELL
    scale = (
        recipe.sizing.scale(picture.size)
        * recipe.scale_spread ** random.uniform(-1, 1)
        * 1.07 ** random.uniform(-1, 1, 2)
    )
    span = size / scale
    room = np.array(picture.size) - span
    ends = (0, room) if target is None else (target[2:] - span, target[:2])
    start = ends[0] + random.random(2) * (ends[1] - ends[0])
    start = np.clip(start, np.minimum(room, 0), np.maximum(room, 0)) + random.uniform(-0.5, 0.5, 2) * CELL / scale
    corners = np.round([*start, *(start + span)]).astype(int)
    window = picture.crop(tuple(corners)).resize(tuple(size), Image.Resampling.BICUBIC)
    moved = (boxes - np.tile(corners[:2], 2)) * np.tile(size / (corners[2:] - corners[:2]), 2)
    if turn in SWAPS_AXES:
        moved, size = moved[:, [1, 0, 3, 2]], size[::-1]
    for axis, mirrors in enumerate((MIRRORS_X, MIRRORS_Y)):
        if turn in mirrors:
            moved[:, [axis, axis + 2]] = size[axis] - moved[:, [axis + 2, axis]]
    return _relit(window if turn is None else window.transpose(turn), random), moved


def _close_up(picture: Image.Image, box: Any, recipe: Recipe, random: np.random.Generator) -> Image.Image:
    """Of a box that is a little off, as the head's will be."""
    shifted = box + random.normal(0, 0.05, 4) * np.tile(box[2:] - box[:2], 2)
    crop, turn = close_up(picture, shifted, recipe.sizing.close_up), recipe.turns[random.integers(len(recipe.turns))]
    return _relit(crop if turn is None else crop.transpose(turn), random)


def _relit(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    """Hue is left alone, since it often is the label."""
    for change in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        picture = change(picture).enhance(1.2 ** random.uniform(-1, 1))
    return picture


def _answers(boxes: Any, labels: Any, across: int, down: int) -> tuple[Any, Any, Any]:
    """For each place, its label, box and weight. Boxes past the last label are crowds.

    A place answers for the object whose centre it is nearest, measured by that object's size. Objects that the
    window cuts short are ignored.
    """
    at = places(2 * down, 2 * across)
    seen = ops.clip_boxes_to_image(boxes, (down * CELL, across * CELL))
    shown = ops.box_area(seen) / ops.box_area(boxes).clamp(min=1e-6)
    is_whole = (shown >= 0.75) & (torch.arange(len(boxes)) < len(labels))
    cut = seen[~is_whole & (shown > 0)]
    in_cut = ((at[:, None] >= cut[:, :2]) & (at[:, None] <= cut[:, 2:])).all(2).any(1)
    answers = torch.where(in_cut, IGNORED, BACKGROUND)
    if not is_whole.any():
        return answers, torch.zeros(len(at), 4), torch.zeros(len(at))
    seen, labels = seen[is_whole], labels[is_whole[: len(labels)]]
    radii = ((seen[:, 2:] - seen[:, :2]) * 0.25).clamp(min=0.8 * STRIDE)
    distances, nearest = ((at[:, None] - (seen[:, :2] + seen[:, 2:]) / 2) / radii).norm(dim=2).min(1)
    is_near = distances <= 1
    weights = is_near * torch.exp(-(distances**2))
    # Large objects have many places, and must not drown small ones.
    totals = torch.zeros(len(seen)).index_add(0, nearest, weights).clamp(min=1e-6)
    return torch.where(is_near, labels[nearest], answers), seen[nearest], weights / totals[nearest] ** 0.7
