from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from judging import geometry
from judging.detections import Detection
from judging.geometry import Size
from judging.routes import tiling
from judging.routes.config import Route
from tests.build import demo_photo

ROUTE = Route(name="blobs", kind="detector", model="m")
SIZE = Size(16_400, 1500)  # huge by its length


@pytest.fixture
def looks(monkeypatch):
    """Stands in for a model: it sees a picture at 400 px, and finds white blobs of 4 px or more, cut or not."""
    sizes = []

    def detect(route, picture, min_score, labels):
        sizes.append(picture.size)
        seen = picture.resize([max(1, side * 400 // max(picture.size)) for side in picture.size], 0)
        blobs = [(x, y) for y, x in ndimage.find_objects(ndimage.label(np.asarray(seen))[0]) if x.stop - x.start >= 4]
        boxes = np.reshape([(x.start, y.start, x.stop, y.stop) for x, y in blobs], (-1, 4)) / (seen.size * 2)
        return [Detection("blob", 0.9, tuple(box)) for box in boxes.tolist()]

    monkeypatch.setattr(tiling, "back_end", lambda route: SimpleNamespace(detect=detect))
    return sizes


def painted(boxes, size=SIZE):
    picture = Image.new("L", size)
    for x, y, width, height in boxes:
        picture.paste(255, (x, y, x + width, y + height))
    return picture


def test_objects_of_every_size_are_found_once_wherever_the_cuts_fall(looks):
    boxes = [(x, 20 + x % 130, 60, 40) for x in range(0, 16_300, 97)]
    boxes += [(900, 500, 700, 500), (16_340, 1460, 60, 40), (5000, 400, 6000, 900)]

    found = tiling.detect(ROUTE, painted(boxes), 0.5)

    assert len(found) == len(boxes)
    for box in boxes:
        assert max(geometry.iou(geometry.pixel_xywh_to_fractions(box, SIZE), one.box) for one in found) > 0.75


def test_a_huge_picture_of_large_objects_costs_a_few_looks(looks):
    assert len(tiling.detect(ROUTE, painted([(5000, 400, 6000, 900)]), 0.5)) == 1
    assert len(looks) == 1 + tiling.PROBES


@pytest.mark.parametrize(("size", "side", "count"), [((4000, 900), None, 0), ((4000, 900), 800, 1), (SIZE, 0, 0)])
def test_the_route_may_ask_for_tiles_or_for_none(looks, size, side, count):
    route = ROUTE.model_copy(update={"tile_side": side})
    assert len(tiling.detect(route, painted([(700, 300, 20, 20)], size), 0.5)) == count
    assert (len(looks) > 1) == bool(count)


def test_the_real_model_finds_a_cup_across_a_cut(detector):
    picture = Image.new("RGB", (1400, 400), "saddlebrown")
    picture.paste(demo_photo("coffee").resize((360, 240)), (540, 80))
    route = detector.model_copy(update={"tile_side": 800, "short_side": 256})

    [cup] = tiling.detect(route, picture, route.min_score, ["cup"])

    assert geometry.iou(cup.box, geometry.pixel_xywh_to_fractions((641, 90, 144, 173), Size(*picture.size))) > 0.6
