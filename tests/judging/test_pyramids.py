import io

import numpy as np
import pytest
from PIL import Image, ImageCms, TiffImagePlugin

from judging import pyramids
from judging.errors import Refused
from judging.pictures import read_picture
from judging.pyramids import Pyramid, grids, write_pyramid
from tests.build import demo_photo, encoded

PHOTO = demo_photo("coffee").resize((1301, 771))
TURNED = Image.Exif()
TURNED[0x0112] = 6
HALF_CLEAR = Image.merge("RGBA", [*PHOTO.split(), Image.linear_gradient("L").resize(PHOTO.size)])
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
STREAMED = {
    "jpeg": lambda: encoded(PHOTO, "JPEG", icc_profile=SRGB),
    "grey png": lambda: encoded(PHOTO.convert("L"), compress_level=1),
    "tiff": lambda: encoded(PHOTO, "TIFF", compression="tiff_lzw"),
}
DECODED = {
    "turned jpeg": lambda: encoded(PHOTO, "JPEG", exif=TURNED),
    "turned png": lambda: encoded(PHOTO, exif=TURNED, compress_level=1),
    "turned tiff": lambda: encoded(PHOTO, "TIFF", exif=TURNED),
    "transparent": lambda: encoded(HALF_CLEAR, "TIFF"),
    "12-bit": lambda: encoded(Image.fromarray(np.asarray(PHOTO.convert("L"), np.uint16) * 16), "TIFF"),
    "bmp": lambda: encoded(PHOTO, "BMP"),
}


def pyramid_of(data):
    packed = io.BytesIO()
    header = write_pyramid(io.BytesIO(data), packed)
    return header, Pyramid(header.size, lambda start, length: packed.getvalue()[start : start + length])


def difference(one, other):
    assert one.size == other.size
    return np.abs(np.asarray(one, float) - np.asarray(other)).mean()


@pytest.mark.parametrize("kind", [*STREAMED, *DECODED])
def test_the_tiles_show_the_frame_that_models_and_exports_get(kind, monkeypatch):
    data = (STREAMED | DECODED)[kind]()
    picture = read_picture(io.BytesIO(data))
    if kind in STREAMED:
        monkeypatch.delattr(pyramids, "read_picture")

    header, pyramid = pyramid_of(data)

    assert header == picture.header
    assert difference(pyramid.cut((0, 0, *header.size), 1301), picture.pixels) < 2


@pytest.mark.parametrize(
    ("window", "side"), [((500, 490, 540, 520), 320), ((201, 3, 1301, 771), 300), ((0, 0, 1301, 771), 9)]
)
def test_a_window_is_cut_across_tiles_and_at_any_level(window, side):
    cut = pyramid_of(encoded(PHOTO, "TIFF"))[1].cut(window, side)
    assert max(cut.size) == side
    assert difference(cut, PHOTO.resize(cut.size, Image.Resampling.BICUBIC, window)) < 3


@pytest.mark.parametrize("size", [(1024, 512), (1025, 3), (1, 2049)])
def test_every_tile_is_there_and_no_other(size):
    header, pyramid = pyramid_of(encoded(Image.new("RGB", size)))
    for level, (columns, rows) in enumerate(grids(header.size)):
        last = Image.open(io.BytesIO(pyramid.tile(level, columns - 1, rows - 1)))
        assert last.size == tuple((-(-side // 2**level) - 1) % 512 + 1 for side in size)
        with pytest.raises(IndexError):
            pyramid.tile(level, columns, 0)
    with pytest.raises(IndexError):
        pyramid.tile(level + 1, 0, 0)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_a_file_that_is_cut_off_is_refused(format):
    data = encoded(PHOTO.reduce(2), format)
    with pytest.raises(Refused, match="damaged"):
        pyramid_of(data[: len(data) // 2])


def test_too_little_memory_is_named_as_the_cause(monkeypatch):
    def load(image):
        raise MemoryError

    data = DECODED["12-bit"]()
    monkeypatch.setattr(TiffImagePlugin.TiffImageFile, "load", load)
    with pytest.raises(Refused, match="too little memory"):
        pyramid_of(data)
