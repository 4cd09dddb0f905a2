"""An import checks a small picture and stores nothing more. What browsers show is made when they ask."""

import io
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from PIL import ExifTags, Image

from judging.errors import Refused
from judging.pictures import check_picture, read_picture
from labeler.datasets.files import derived_prefix, open_variant
from tests.build import import_files, picture_bytes


def turned(orientation, format="JPEG"):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return picture_bytes((600, 300), "red", format, exif=exif)


def check(content):
    return check_picture(io.BytesIO(content), pytest.fail, above=600)


@pytest.mark.parametrize("format", ["JPEG", "TIFF", "PNG"])
@pytest.mark.parametrize("orientation", [1, 4, 5, 8])
def test_checking_finds_what_decoding_does(format, orientation):
    content = turned(orientation, format)
    assert check(content) == read_picture(io.BytesIO(content)).header


@pytest.mark.parametrize("progressive", [False, True])
def test_checking_reads_a_jpeg_to_its_end(progressive):
    with pytest.raises(Refused, match="damaged"):
        check(picture_bytes((600, 300), "red", "JPEG", progressive=progressive)[:-40])


def test_a_plain_photo_is_its_own_preview_and_others_get_one_when_asked(project, tmp_path):
    files = {"plain.jpg": turned(1), "turned.jpg": turned(6), "large.jpg": picture_bytes((2100, 60), "red", "JPEG")}
    import_files(project, tmp_path, files)
    images = {image.stem: image for image in project.images.all()}

    def copies(stem):
        return len(list(Path(default_storage.location).glob(derived_prefix(images[stem].sha256) + "*")))

    def shown(stem, variant):
        with open_variant(images[stem], variant) as file:
            return file.read()

    assert list(map(copies, ["plain", "turned", "large"])) == [0, 0, 2]
    assert shown("plain", "preview") == files["plain.jpg"]
    assert Image.open(io.BytesIO(shown("turned", "preview"))).size == (300, 600)
    assert list(map(copies, ["plain", "turned"])) == [0, 1]
    assert Image.open(io.BytesIO(shown("plain", "thumbnail"))).size == (480, 240)
