import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

from judging.likeness.copies import CopyFinder, find_copies
from labeler.likeness.find_copies import near_duplicates
from tests.build import encoded, make_image


def scene(seed):
    noise = np.random.default_rng(seed).integers(0, 256, (9, 12, 3), np.uint8)
    return Image.fromarray(noise).resize((320, 240), Image.Resampling.BICUBIC)


def pairs(*pictures):
    return {(first, second): how for first, second, _, how in find_copies([picture.copy for picture in pictures])}


@pytest.mark.parametrize(
    ("change", "how"),
    [
        (lambda picture: picture.resize((160, 120)), "rescaled"),
        (lambda picture: picture.crop((25, 3, 310, 220)), "cropped"),
        (lambda picture: ImageOps.mirror(picture.crop((0, 20, 290, 240))), "mirrored and cropped"),
        (lambda picture: picture.point(lambda value: value * 0.8 + 20), "saved again"),
    ],
)
def test_an_altered_copy_is_found_and_other_pictures_are_not(change, how):
    assert pairs(scene(1), scene(2), change(scene(1)), scene(3)) == {(0, 2): how}


def test_a_fixed_cameras_photos_are_no_copies_but_a_crop_of_one_is():
    photos = [scene(1) for _ in range(9)]
    for place, photo in enumerate(photos):
        photo.paste("black", (40 + 25 * place, 100, 50 + 25 * place, 112))
    assert pairs(*photos[:2]) == {}
    assert pairs(*photos, photos[6].crop((10, 15, 300, 235))) == {(6, 9): "cropped"}


def test_blank_and_tiny_pictures_are_passed_over():
    blank = Image.new("RGB", (80, 50), "teal")
    assert (
        pairs(blank, blank, Image.new("L", (1, 1)), scene(1).resize((400, 1)), scene(2).filter(ImageFilter.BLUR)) == {}
    )


def test_only_new_images_are_compared(project, monkeypatch):
    original, _ = (make_image(project, f"{seed}.png", data=encoded(scene(seed))) for seed in (1, 2))
    assert near_duplicates(project) == []
    compared, copies_of = [], CopyFinder.copies_of
    monkeypatch.setattr(CopyFinder, "copies_of", lambda self, key: compared.append(key) or copies_of(self, key))
    copy = make_image(project, "copy.jpg", data=encoded(ImageOps.mirror(scene(1)), "JPEG", quality=40))
    for _ in range(2):
        assert [(one.image, one.other, one.mirrored) for one in near_duplicates(project)] == [(original, copy, True)]
    assert compared == [copy.pk]
