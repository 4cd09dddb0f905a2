import io

import numpy as np
import pytest
from PIL import Image

from judging import pictures
from judging.errors import Refused
from tests.build import encoded, picture_bytes


def read(data):
    return pictures.read_picture(io.BytesIO(data)).pixels


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_exif_orientation_is_applied_once(format):
    picture = Image.new("RGB", (40, 20), "blue")
    picture.paste("red", (0, 0, 20, 10))
    exif = Image.Exif()
    exif[0x0112] = 6
    upright = read(encoded(picture, format, exif=exif.tobytes()))
    assert upright.size == (20, 40)
    assert upright.getpixel((16, 4))[0] > 200


def test_sixteen_bit_greys_stay_distinct():
    greys = read(encoded(Image.fromarray(np.array([[0, 1000, 30000, 65535]], dtype=np.uint16))))
    assert [greys.getpixel((x, 0))[0] for x in range(4)] == [0, 4, 117, 255]


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparency_is_flattened_onto_white(mode):
    options = {"transparency": 0} if mode == "P" else {}
    assert read(encoded(Image.new(mode, (4, 2)), **options)).getpixel((0, 0)) == (255, 255, 255)


def test_a_red_cmyk_jpeg_is_red():
    assert read(encoded(Image.new("CMYK", (16, 8), (0, 255, 255, 0)), "JPEG")).getpixel((4, 4)) == (255, 0, 0)


def test_broken_metadata_does_not_cost_the_picture():
    assert read(picture_bytes(format="JPEG", icc_profile=b"junk", exif=b"Exif\0\0junk")).size == (80, 50)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"hello", "not an image"), (encoded(Image.effect_noise((90, 60), 50), "JPEG")[:900], "damaged")],
    ids=["text", "truncated"],
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(Refused, match=cause):
        read(data)


def test_an_image_over_the_limit_is_refused():
    with pytest.raises(Refused, match="over the limit"):
        read(encoded(Image.new("1", (pictures.MAX_SIDE + 1, 1))))


def test_all_eight_orientations_of_a_real_photo_look_alike(samples):
    photos = [read(path.read_bytes()) for path in sorted((samples / "data/images/exif").glob("*.jpg"))]
    small = np.array([np.asarray(photo.resize((60, 40)), dtype=float) for photo in photos])
    assert {photo.size for photo in photos} == {photos[1].size}
    assert np.abs(small - small[1]).mean(axis=(1, 2, 3)).max() < 3


def test_every_sample_image_opens_with_some_contrast(samples):
    paths = [path for path in (samples / "data/images").rglob("*") if path.suffix in pictures.SUFFIXES]
    assert len(paths) == 39
    assert [path.name for path in paths if np.asarray(read(path.read_bytes())).std() < 5] == []
