import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

from judging.crops import crop, crop_pixels
from judging.errors import Refused
from judging.geometry import Size
from judging.marks import Mark
from judging.masks import edit_mask, rasterise
from judging.rle import PixelMask
from tests.build import box

SIZE = Size(200, 100)


def polygon(pixels, size=SIZE):
    return Mark(shape="polygon", points=[(x / size.width, y / size.height) for x, y in pixels])


def test_a_square_from_0_to_9_covers_81_pixels():
    assert rasterise([polygon([(0, 0), (9, 0), (9, 9), (0, 9)])], SIZE).sum() == 81


def test_a_box_covers_exactly_its_pixels():
    expected = np.zeros((100, 200), dtype=bool)
    expected[20:60, 14:58] = True
    assert np.array_equal(rasterise([box("cat", (0.07, 0.2, 0.29, 0.6))], SIZE), expected)


def test_real_polygons_match_pycocotools_pixel_for_pixel(samples):
    truth = json.loads((samples / "data/coco/instances.json").read_text())
    sizes = {image["id"]: Size(image["width"], image["height"]) for image in truth["images"]}
    compared = 0
    for entry in truth["annotations"]:
        size = sizes[entry["image_id"]]
        if not entry["iscrowd"]:
            parts = [polygon(zip(flat[::2], flat[1::2], strict=True), size) for flat in entry["segmentation"]]
            theirs = coco_mask.merge(coco_mask.frPyObjects(entry["segmentation"], size.height, size.width))
            assert np.array_equal(rasterise(parts, size), coco_mask.decode(theirs))
            compared += 1
    assert compared > 800


def test_an_edit_mask_is_transparent_where_marked_with_no_blended_edge():
    mask = edit_mask([polygon([(0, 0), (200, 0), (0, 100)])], SIZE)
    alpha = np.asarray(mask.getchannel("A"))
    assert (mask.mode, mask.size, alpha[5, 5], alpha[95, 195]) == ("RGBA", (200, 100), 0, 255)
    assert set(np.unique(alpha)) == {0, 255}


def test_an_edit_mask_can_take_only_some_tags():
    marks = [box("a", (0, 0, 0.5, 1), tag="issue"), box("b", (0.5, 0, 1, 1), tag="keep")]
    alpha = edit_mask(marks, SIZE, tags=["issue"]).getchannel("A")
    assert (alpha.getpixel((50, 50)), alpha.getpixel((150, 50))) == (0, 255)


def test_points_and_lines_cover_a_little_and_notes_nothing():
    dot = rasterise([Mark(shape="point", points=[(0.25, 0.5)])], SIZE)
    line = rasterise([Mark(shape="line", points=[(0.1, 0.1), (0.9, 0.1), (0.9, 0.9)])], SIZE)
    assert dot[50, 50]
    assert 8 <= dot.sum() <= 16
    assert (line[10, 100], line[50, 180], line[30, 140]) == (True, True, False)
    assert not rasterise([Mark(label="too dark")], SIZE).any()


@pytest.mark.parametrize(
    ("corners", "pixels"), [((0.41, 0.70, 0.59, 0.81), (292, 807, 508, 1005)), ((0, 0, 0.5, 1), (0, 0, 500, 1200))]
)
def test_a_crop_is_padded_and_limited_as_fx_does_it(corners, pixels):
    assert crop_pixels(corners, Size(800, 1200), 0.25) == pixels


def test_a_crop_uses_the_first_box_and_needs_one():
    picture = Image.new("RGB", SIZE)
    assert crop(picture, [Mark(), box("a", (0, 0, 0.25, 0.1)), box("b")]).size == (50, 10)
    with pytest.raises(Refused, match="no box"):
        crop(picture, [Mark()])


def test_a_mask_of_a_part_is_that_of_the_whole_picture():
    chance = np.random.default_rng(0)
    for _ in range(200):
        (top, bottom), (left, right) = (np.sort(chance.integers(0, side + 1, 2)) for side in (3, 5))
        whole = np.zeros((3, 5), bool)
        part = whole[top:bottom, left:right] = chance.random((bottom - top, right - left)) < 0.8
        assert PixelMask.from_part(part, left, top, Size(5, 3)) == PixelMask.from_array(whole)
