"""Decodes any supported image file to the one frame: upright, 8-bit sRGB, opaque."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, NamedTuple

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from judging.errors import Refused
from judging.geometry import Size

# A closed list: some of Pillow's other readers start outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF", "JPEG2000", "PPM")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".gif", ".tif", ".tiff"}
    | {".bmp", ".avif", ".heic", ".heif", ".jp2", ".ppm", ".pgm", ".pbm"}
)
MAX_PIXELS = 250_000_000
MAX_SIDE = 65_000
BACKGROUND = "white"
UNUSUAL_JPEG = re.compile(rb"\xff[\xc3\xc9-\xcb]\x00\x11")  # the frame of a lossless or an arithmetic one

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # `read_picture` refuses these itself


class Header(NamedTuple):
    """What is known of a picture without its pixels."""

    size: Size  # upright
    format: str
    orientation: int
    frames: int


@dataclass(frozen=True)
class Picture:
    pixels: Image.Image
    format: str
    orientation: int  # the file's EXIF orientation, already applied to `pixels`
    frames: int

    @property
    def header(self) -> Header:
        return Header(Size(*self.pixels.size), self.format, self.orientation, self.frames)


def is_picture(file: IO[bytes]) -> bool:
    """Whether the file starts as an image does, whatever its name. It may still be damaged further on."""
    try:
        Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        return False
    except Exception:
        return True
    finally:
        file.seek(0)
    return True


def read_picture(file: IO[bytes]) -> Picture:
    with open_picture(file) as image:
        # A JPEG's further frames are previews and depth maps, not pictures of their own.
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        orientation = orientation_of(image)
        image.load()
        if orientation != 1:
            ImageOps.exif_transpose(image, in_place=True)
        return Picture(_to_srgb(image), image.format or "", orientation, frames)


def check_picture(file: IO[bytes], on_large: Callable[[IO[bytes]], Header], above: int) -> Header:
    """Refuses what `read_picture` would, at less cost. A picture with a side `above` that is left to `on_large`."""
    with open_picture(file) as image:
        size = Size(*image.size)
        if max(size) <= above and image.format == "JPEG":
            orientation = orientation_of(image)
            image.draft("L", (1, 1))  # all of its data is still read
            image.load()
            return Header(Size(*size[::-1]) if orientation > 4 else size, "JPEG", orientation, frames=1)
    file.seek(0)
    return on_large(file) if max(size) > above else read_picture(file).header


@contextmanager
def open_picture(file: IO[bytes]) -> Iterator[Image.Image]:
    """The file as Pillow reads it, if it is within the limits. A failure to decode it becomes a refusal."""
    too_large = f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels or {MAX_SIDE:,} pixels a side"
    try:
        image = Image.open(file, formats=FORMATS)
        if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
            raise Refused(too_large)
        yield image
    except Refused:
        raise
    except Image.DecompressionBombError:
        raise Refused(too_large) from None
    except UnidentifiedImageError:
        raise Refused("not an image in a supported format, or its header is damaged") from None
    except MemoryError:
        raise Refused("there is too little memory to decode the image; give the worker more, and retry") from None
    except Exception as error:  # decoders raise nearly every kind of error on damaged files
        raise Refused(f"the image is damaged: {error}") from error


def looks_as_stored(file: IO[bytes]) -> bool:
    """Whether a loader that ignores depth, transparency and colour profiles gets the picture that people saw."""
    with open_picture(file) as image:
        profile = image.info.get("icc_profile")
        # Pillow narrows these, and OpenCV may not.
        is_deep = any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))
        is_plain = image.mode in ("RGB", "L") and not image.has_transparency_data and not is_deep
        return is_plain and getattr(image, "n_frames", 1) == 1 and (not profile or _is_srgb(profile))


def suits_browsers(file: IO[bytes]) -> bool:
    """Whether it is a JPEG that every browser shows as `read_picture` decodes it."""
    with open_picture(file) as image:
        is_plain = (image.format, image.mode, orientation_of(image)) == ("JPEG", "RGB", 1)
        profile, length = image.info.get("icc_profile"), file.tell()
    file.seek(0)
    is_usual = not UNUSUAL_JPEG.search(file.read(length))
    file.seek(0)
    return is_plain and is_usual and (not profile or _is_srgb(profile))


def _is_srgb(profile: bytes) -> bool:
    try:
        return "sRGB" in ImageCms.getProfileDescription(ImageCms.ImageCmsProfile(io.BytesIO(profile)))
    except (OSError, ImageCms.PyCMSError):
        return True  # a broken one is ignored


def to_jpeg(pixels: Image.Image, longest_side: int | None = None, quality: int = 90) -> bytes:
    if longest_side and max(pixels.size) > longest_side:
        scale = longest_side / max(pixels.size)
        size = max(1, round(pixels.width * scale)), max(1, round(pixels.height * scale))
        pixels = pixels.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
    buffer = io.BytesIO()
    pixels.save(buffer, "JPEG", quality=quality, subsampling=0)
    return buffer.getvalue()


def to_png(pixels: Image.Image) -> bytes:
    buffer = io.BytesIO()
    pixels.save(buffer, "PNG")
    return buffer.getvalue()


def orientation_of(image: Image.Image) -> int:
    try:
        value = image.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError):  # broken metadata is no reason to refuse good pixels
        return 1
    return value if isinstance(value, int) and 1 <= value <= 8 else 1


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I") or image.mode == "F":
        image = _to_eight_bits(image)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
    pixels = _apply_profile(image if image.mode in ("CMYK", "L", "RGB") else image.convert("RGB"), profile)
    if alpha:
        pixels = Image.composite(pixels, Image.new("RGB", pixels.size, BACKGROUND), alpha)
    pixels.info = {}
    return pixels


def _apply_profile(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        try:
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if converted := ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB"):
                return converted
        except (OSError, ImageCms.PyCMSError):
            pass  # viewers ignore a broken profile too
    # `convert` would copy RGB pixels. `_new` shares them, and leaves the file's tags behind as it does.
    return image._new(image.im) if image.mode == "RGB" else image.convert("RGB")


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep greys. Pillow's own conversion clips them, which turns nearly all of them white."""
    values = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
    low, high = float(values.min()), float(values.max())
    # Sensors fill only a narrow band of a 16-bit or float file, which would be black on the full scale.
    if low == high or (image.mode != "F" and low >= 0 and 2**14 <= high < 2**16):
        low, high = 0, 65535
    values -= low  # in place, since a huge picture's values take a gigabyte
    values *= 255 / (high - low)
    return Image.fromarray(np.rint(values, out=values).clip(0, 255, out=values).astype(np.uint8))
