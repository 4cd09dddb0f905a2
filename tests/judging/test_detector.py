import pytest
from PIL import Image

from judging import geometry
from judging.detections import Detection, detections_to_marks
from judging.errors import RouteUnavailable
from judging.routes.detector import detect
from judging.strap.convert import marks_to_inventory
from judging.strap.rules import find_breaches
from tests.build import demo_photo


def test_the_real_model_finds_the_cup_and_writes_a_sound_inventory(detector):
    marks = detections_to_marks(demo_photo("coffee"), detect(detector, demo_photo("coffee"), detector.min_score))
    cup = next(mark for mark in marks if mark.label == "cup")
    assert geometry.iou(cup.box, (0.28, 0.04, 0.68, 0.76)) > 0.7
    assert find_breaches(marks_to_inventory(marks, None)) == []


def test_labels_narrow_the_marks_and_an_unknown_one_is_named(detector):
    assert {found.label for found in detect(detector, demo_photo("coffee"), 0.5, ["spoon"])} == {"spoon"}
    with pytest.raises(RouteUnavailable, match="does not know “forklift”"):
        detect(detector, demo_photo("coffee"), 0.5, ["forklift"])


@pytest.mark.parametrize("size", [(1, 1), (4000, 3)])
def test_extreme_shapes_do_not_break_the_model(detector, size):
    assert detect(detector, Image.new("RGB", size), 0.999) == []


def test_an_inventory_holds_what_was_measured_and_nothing_else():
    picture = Image.new("RGB", (300, 200), "green")
    picture.paste("red", (60, 40, 240, 160))
    found = [
        Detection("sheep", 0.8, (0.0, 0.0, 0.1, 0.1)),
        Detection("bus", 0.95, (0.2, 0.2, 0.8, 0.8), (("truck", 0.04),)),
        Detection("bus", 0.75, (0.21, 0.2, 0.8, 0.8)),
        Detection("sheep", 0.78, (0.11, 0.0, 0.2, 0.1)),
        Detection("sheep", 0.71, (0.9, 0.9, 1.0, 1.0)),
    ]
    marks = detections_to_marks(picture, found)
    bus, *sheep = marks_to_inventory(marks, None).objects
    assert [mark.score for mark in marks] == [0.95, 0.8, 0.78, 0.71]
    assert (bus.attributes.colors, bus.bounding_description, bus.salience) == (["red"], "center", 1)
    assert [level.label for level in bus.hierarchy.coarser_levels] == ["road vehicle", "vehicle"]
    assert [rival.class_ for rival in bus.confusable_with] == ["truck"]
    assert [(one.group_id, one.hierarchy) for one in sheep] == [(1, None), (1, None), (None, None)]
    assert (bus.intrinsic_parts, bus.attributes.materials, bus.context_typicality) == ([], [], None)
