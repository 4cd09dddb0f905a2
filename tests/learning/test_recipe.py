"""What training works out from the examples, and the geometry that it rests on."""

import random

import numpy as np
import pytest
from PIL import Image, ImageDraw

from judging.detections import Detection
from judging.geometry import Size
from judging.learning.examples import Example
from judging.learning.scores import score
from judging.learning.teaching import doubt_in, most_varied


def arrows(seed, labels):
    chance, picture = random.Random(seed), Image.new("RGB", (320, 200), "white")
    pen, boxes = ImageDraw.Draw(picture), []
    for place, label in enumerate(labels):
        x, y, size = 60 + 100 * place, chance.randint(50, 150), chance.randint(25, 35)
        way = 1 if label == "right" else -1
        pen.polygon([(x + way * size, y), (x - way * size, y - size), (x - way * size, y + size)], "navy")
        boxes.append(((x - size) / 320, (y - size) / 200, (x + size) / 320, (y + size) / 200))
    return Example(Size(320, 200), picture.copy, labels, boxes)


def test_mirroring_is_used_unless_it_turns_one_label_into_another(backbone):
    from judging.learning.turns import Turn, safe_turns

    assert safe_turns(backbone, [arrows(seed, ["left", "right"]) for seed in range(4)]) == (None,)
    turns = safe_turns(backbone, [arrows(seed, ["right"] * 2) for seed in range(4)])
    assert Turn.FLIP_LEFT_RIGHT in turns
    assert Turn.ROTATE_90 not in turns


@pytest.mark.parametrize("turn", [None, *Image.Transpose])
def test_a_box_stays_on_its_object_in_every_view(backbone, turn):
    from judging.learning.detector import Sizing
    from judging.learning.recipe import Recipe
    from judging.learning.views import _window

    picture, corners = Image.new("RGB", (500, 300)), np.array([[300.0, 60, 360, 90]])
    picture.paste("white", (300, 60, 360, 90))
    recipe = Recipe(Sizing(0.8, False, 5), (16, 10), 1.3, (turn,), 1, 1, 1, 1)
    window, [moved] = _window(picture, corners, corners[0], recipe, np.random.default_rng(0))
    assert window.size == (224, 140)
    assert window.convert("L").point(lambda value: value > 120).getbbox() == pytest.approx(moved, abs=1.5)


def test_specks_in_a_large_picture_are_tiled_and_every_place_is_in_a_core(backbone):
    from judging.learning.detector import CELL, TILE, tiles
    from judging.learning.recipe import _sizing

    def sized(side):
        return _sizing([Example(Size(4000, 3000), None, ["car"], [(0, 0, side / 4000, side / 3000)])] * 4)

    assert len(list(tiles(*sized(400).cells((4000, 3000))))) == 1
    across, down = sized(30).cells((4000, 3000))
    assert 30 * across / 4000 > 1.5
    is_covered = np.zeros((down, across), bool)
    for (left, top, right, bottom), core in tiles(across, down):
        assert max(right - left, bottom - top) <= TILE * CELL
        x0, y0, x1, y1 = (np.clip(core, [left, top] * 2, [right, bottom] * 2) / CELL).round().astype(int)
        is_covered[y0:y1, x0:x1] = True
    assert is_covered.all()


def test_scores_are_by_label_and_the_threshold_parts_right_from_wrong():
    cat, dog, crowd, nothing = (0.1, 0.1, 0.3, 0.4), (0.5, 0.1, 0.7, 0.4), (0, 0.6, 0.5, 1), (0.8, 0.6, 0.9, 0.9)
    truth = Example(Size(200, 100), None, ["cat", "dog"], [cat, dog], [crowd])
    found = [Detection("cat", 0.6, cat), Detection("cat", 0.3, nothing), Detection("cat", 0.9, (0.1, 0.7, 0.2, 0.9))]
    scores = score([truth], [found])
    assert 0.3 < scores.threshold <= 0.6
    assert (scores.ap50, scores.precision, scores.recall) == pytest.approx((0.5, 1, 0.5))
    assert {name: round(one.ap50, 3) for name, one in scores.labels.items()} == {"cat": 1, "dog": 0}
    assert score([truth], [[]]).ap50 == 0


def test_varied_images_come_one_from_each_kind_and_doubtful_ones_before_sure_ones():
    kinds = np.repeat([0, 1, 2], [20, 5, 5])
    vectors = np.eye(3)[kinds] + np.random.default_rng(0).normal(0, 0.02, (30, 3))
    assert sorted(kinds[most_varied(vectors, 3)]) == [0, 1, 2]
    place = (0.1, 0.1, 0.2, 0.2)
    sure, faint, torn = (
        Detection("cat", *more) for more in ((0.95, place), (0.45, place), (0.95, place, (("dog", 0.9),)))
    )
    assert doubt_in([sure] * 20, 0.5) < min(doubt_in([faint], 0.5), doubt_in([torn], 0.5))
