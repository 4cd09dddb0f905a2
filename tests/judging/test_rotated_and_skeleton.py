import math
from random import Random

import numpy as np
import pytest

from judging import fx
from judging.conflicts import match_marks, overlap
from judging.geometry import Size
from judging.keypoints import as_skeleton, outline_of
from judging.marks import Mark
from judging.masks import rasterise
from judging.matching import same_mark
from judging.planting import plant_mistake
from judging.strap.convert import marks_to_inventory

SIZE = Size(800, 500)


def rotated(x=400, y=250, width=200, height=40, degrees=30):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    offsets = [(across * width / 2, down * height / 2) for across, down in [(-1, -1), (1, -1), (1, 1), (-1, 1)]]
    points = [((x + dx * cos - dy * sin) / 800, (y + dx * sin + dy * cos) / 500) for dx, dy in offsets]
    return Mark(shape="rotated", points=points, label="ship")


def skeleton(**changes):
    places = {"nose": (0.3, 0.25, "visible"), "left": (0.22, 0.5, "hidden"), "right": (0.38, 0.5, "visible")}
    keypoints = [
        {"name": name, "at": place and place[:2], "state": place[2] if place else "absent"}
        for name, place in (places | {"tail": None} | changes).items()
    ]
    return Mark(shape="skeleton", box=(0.2, 0.2, 0.4, 0.6), keypoints=keypoints, label="cat")


@pytest.mark.parametrize("mark", [rotated(), rotated(x=10, y=10), skeleton()], ids=["inside", "overhangs", "skeleton"])
def test_fx_and_strap_hold_them_in_valid_forms(mark):
    written = fx.write_mark(mark)
    assert fx.read_mark(written) == mark
    plain = fx.read_mark({name: value for name, value in written.items() if name not in ("rotated_box", "skeleton")})
    assert plain.shape in ("polygon", "box")
    assert (rasterise([plain], SIZE) ^ rasterise([mark], SIZE)).sum() < 30
    [entry] = marks_to_inventory([mark], None).objects
    assert entry.location.bounding_box == pytest.approx(plain.bounds, abs=1e-4)


def test_a_polygon_that_another_tool_moved_is_not_put_back():
    written = fx.write_mark(rotated())
    written["points"][0] = [0.1, 0.1]
    assert (fx.read_mark(written).shape, fx.read_mark(written).points[0]) == ("polygon", (0.1, 0.1))


@pytest.mark.parametrize(
    ("first", "second", "agree"),
    [
        (rotated(), rotated(x=402, degrees=31), True),
        (rotated(), rotated(width=40, height=200, degrees=120), True),
        (rotated(), rotated().changed(points=rotated().points[::-1]), True),
        (rotated(), rotated(degrees=-30), False),
        (rotated(width=3, height=1), rotated(x=400.1, width=3, height=1), True),
        (rotated(width=3, height=1), rotated(y=251, width=3, height=1), False),
        (skeleton(), skeleton(nose=(0.305, 0.26, "visible")), True),
        (skeleton(), skeleton(left=(0.38, 0.5, "hidden"), right=(0.22, 0.5, "visible")), False),
        (skeleton(), skeleton(tail=(0.3, 0.55, "visible")), False),
    ],
)
def test_blind_reviews_and_gold_compare_them(first, second, agree):
    assert same_mark(first, second) == same_mark(second, first) == agree
    assert (overlap(first, second) >= 0.85) == agree


def test_a_wrong_pose_is_one_loose_mark_and_another_state_is_a_dispute():
    far = (0.3, 0.58, "visible")
    [match] = match_marks([skeleton()], [skeleton(nose=far, left=far, right=far)])
    assert (match.reference, match.other, match.conflict is None) == (0, 0, False)
    assert not same_mark(skeleton(), skeleton(nose=(0.3, 0.25, "hidden")))


@pytest.mark.parametrize("seed", range(12))
def test_a_planted_mistake_looks_like_any_other_mark(seed):
    right = [rotated(x=600), skeleton()]
    for mark in plant_mistake(right, right, [], Random(seed)).marks:
        if mark.shape == "rotated":
            a, b, c, _ = np.multiply(mark.points, SIZE)
            assert np.dot(b - a, c - b) / math.dist(a, b) / math.dist(b, c) == pytest.approx(0, abs=0.03)
        else:
            (x0, y0, x1, y1), (x, y) = mark.box, mark.keypoints[0].at
            assert ((x - x0) / (x1 - x0), (y - y0) / (y1 - y0)) == pytest.approx((0.5, 0.125), abs=0.02)
            assert x == round(x, 3)


@pytest.mark.parametrize(
    ("mark", "fields", "cause"),
    [
        (rotated(), {"points": rotated().points[:3]}, "four corners"),
        (rotated(), {"points": [(x + 2, y) for x, y in rotated().points]}, "some of the image"),
        (skeleton(), {"keypoints": []}, "from 1 to"),
        (skeleton(), {"keypoints": skeleton().keypoints[:1] * 2}, "a name of its own"),
        (skeleton(), {"keypoints": [{"name": "nose", "at": None, "state": "visible"}]}, "needs `at`"),
    ],
)
def test_a_malformed_one_is_refused(mark, fields, cause):
    with pytest.raises(ValueError, match=cause):
        mark.changed(**fields)


def test_keypoints_in_an_extra_field_become_a_skeleton():
    pixels = [240, 125, 2, 0, 0, 0, 200, 250, 1]
    extra = {"keypoints": pixels, "num_keypoints": 2, "pose": "sitting"}
    polygon = Mark(shape="polygon", points=[(0.2, 0.2), (0.4, 0.2), (0.3, 0.6)], extra=extra)
    made = as_skeleton(polygon, SIZE)
    assert (made.box, made.extra.keys()) == ((0.2, 0.2, 0.4, 0.6), {"pose", "outline"})
    assert outline_of(made, SIZE).points == polygon.points
    assert outline_of(made.changed(mask=None), SIZE) is None
    assert [(one.name, one.state) for one in made.keypoints] == [("1", "visible"), ("2", "absent"), ("3", "hidden")]
    assert [one.at for one in made.keypoints] == [
        (240 / SIZE.width, 125 / SIZE.height),
        None,
        (200 / SIZE.width, 250 / SIZE.height),
    ]
    assert np.array_equal(rasterise([made], SIZE), rasterise([polygon], SIZE))
    for other in ([1, 2], ["a", "b", 2], [900, 10, 2], [1, 2, 0.7], "many"):
        assert as_skeleton(polygon.changed(extra={"keypoints": other}), SIZE).shape == "polygon"
