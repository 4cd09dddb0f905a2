from random import Random

import pytest

from judging import conflicts
from judging.conflicts import match_marks, overlap
from judging.grading import Kept, deserves_accepting, grade
from judging.marks import Mark
from judging.matching import pair_marks
from judging.planting import Plant, plant_in_crop, plant_mistake
from judging.strap.convert import inventory_to_marks
from judging.strap.inventory import read_inventory
from judging.strap.review import findings_under_review
from tests.build import box, cat_and_dog, street_inventory

TRIANGLE = Mark(shape="polygon", points=[(0.1, 0.1), (0.5, 0.1), (0.1, 0.4)], label="roof")
LINE = Mark(shape="line", points=[(0.1, 0.8), (0.6, 0.9)], label="kerb")
POINT = Mark(shape="point", points=[(0.8, 0.1)], label="lamp")


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (box("a", (0, 0, 0.4, 0.2)), box("a", (0.2, 0, 0.6, 0.2)), 1 / 3),
        (TRIANGLE, TRIANGLE.changed(points=[(0.5, 0.4), (0.5, 0.1), (0.1, 0.4)]), 0),
        (TRIANGLE, box("roof", TRIANGLE.bounds), 1),
        (LINE, LINE.changed(points=[(0.6, 0.9), (0.2, 0.82), (0.1, 0.8)]), 1),
        (POINT, POINT.changed(points=[(0.835, 0.1)]), 0.5),
        (POINT, box("lamp", (0.7, 0, 0.9, 0.2)), 0),
        (Mark(label="night"), box("night"), 0),
    ],
)
def test_overlap(a, b, expected):
    assert overlap(a, b) == overlap(b, a) == pytest.approx(expected, abs=0.01)


def test_each_difference_is_named():
    cat, dog = cat_and_dog()
    other = [dog.changed(label="fox"), cat.changed(box=(0.1, 0.2, 0.2, 0.6)), LINE, POINT]
    found = {(m.reference, m.other): m.conflict for m in match_marks([cat, dog, TRIANGLE, POINT], other)}
    assert found == {
        (0, 1): "low-overlap",
        (1, 0): "wrong-label",
        (2, None): "missing",
        (None, 2): "extra",
        (3, 3): None,
    }


def test_the_closest_pair_gives_way_if_that_matches_more():
    reference = [box("a", (0.2, 0, 0.6, 0.1)), box("a", (0.3, 0, 0.7, 0.1))]
    other = [box("a", (0.22, 0, 0.62, 0.1)), box("a", (0.1, 0, 0.5, 0.1))]
    assert {(m.reference, m.other, m.conflict) for m in match_marks(reference, other)} == {(0, 1, None), (1, 0, None)}


def test_rejecting_a_flawed_mark_is_as_good_as_fixing_it():
    cat, dog = right = cat_and_dog()
    shown = [cat.changed(label="fox"), dog, dog.changed(box=(0.52, 0.3, 0.9, 0.8))]
    assert grade(right, shown, [Kept(dog, 1)]).mistakes == []
    assert grade(right, shown, [Kept(cat, 0), Kept(shown[2], 2)]).mistakes == []
    lazy = grade(right, shown, [Kept(mark, index) for index, mark in enumerate(shown)])
    assert (lazy.decisions, [mistake.conflict for mistake in lazy.mistakes]) == (3, ["wrong-label", "extra"])


def test_a_planted_mistake_of_any_kind_fails_whoever_accepts_everything():
    right, kinds = [*cat_and_dog(), TRIANGLE, LINE, POINT], set()
    for seed in range(100):
        planted = plant_mistake(right, right, ["cat", "dog"], Random(seed))
        kinds.add(planted.kind)
        [mistake] = grade(right, planted.marks, [Kept(mark, i) for i, mark in enumerate(planted.marks)]).mistakes
        assert mistake.is_at(planted.place)
    assert kinds == set(Plant)


def test_a_mistake_planted_in_an_inventory_breaks_no_rule():
    marks, scene = inventory_to_marks(read_inventory(street_inventory()))
    for seed in range(30):
        planted = plant_mistake(marks, marks, ["cat", "dog"], Random(seed))
        assert findings_under_review([(mark, False) for mark in planted.marks], scene) == []


def test_nothing_is_planted_on_a_speck():
    speck = [box("fly", (0.5, 0.5, 0.51, 0.52))]
    assert plant_mistake(speck, speck, ["cat"], Random(0)) is None


def test_a_mistake_planted_in_a_crop_is_one_that_a_crop_shows():
    cat, dog = right = [box("cat", (0.1, 0.2, 0.3, 0.5)), box("dog", (0.6, 0.5, 0.9, 0.8))]
    planted = [plant_in_crop(mark, "cat", right, Random(seed)) for mark in (cat, dog) for seed in range(8)]
    assert {kind for kind, _ in planted} == {"loose", "not-there", "wrong-label"}
    assert {(mark.label, deserves_accepting(mark, right)) for _, mark in planted} == {("cat", False)}
    assert [deserves_accepting(mark, right) for mark in (cat, box("cat", (0.1, 0.2, 0.3, 0.4)))] == [True, None]


def test_small_outlines_are_compared_as_finely_as_large_ones():
    """Two people draw the same 12-pixel triangles on a picture of 4,000, half a pixel apart."""

    def triangle(x):
        return Mark(shape="polygon", points=[(x, 0.5), (x + 0.003, 0.5), (x, 0.503)])

    places = [0.1 + step * 0.0173 for step in range(20)]
    pairs = pair_marks([triangle(x) for x in places], [triangle(x + 0.0001) for x in places])
    assert pairs == [(step, step) for step in range(20)]


def test_a_crowded_picture_compares_only_the_marks_that_lie_together(monkeypatch):
    marks = [box("cell", (x / 20, y / 20, (x + 0.8) / 20, (y + 0.8) / 20)) for x in range(20) for y in range(20)]
    compared = []
    monkeypatch.setattr(conflicts, "overlap", lambda a, b: compared.append(a) or overlap(a, b))
    assert [match.other for match in match_marks(marks, marks[::-1])] == list(range(400))[::-1]
    assert len(compared) == 400
