"""Images in exports: the picture that people saw, in a type that trainers open."""

import io
import shutil
import zlib
from pathlib import PurePosixPath
from typing import IO

from judging.pictures import SUFFIXES, looks_as_stored, to_jpeg
from labeler.datasets.files import load_picture, open_original
from labeler.datasets.models import Image
from labeler.exchange.spool import Spool

TYPES = {
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".png": "PNG",
    ".webp": "WEBP",
    ".bmp": "BMP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
}
PHOTOS = ("JPEG", "MPO", "HEIF", "AVIF")
QUALITY = 97
SETTINGS: dict[str, dict[str, object]] = {"WEBP": {"lossless": True}, "TIFF": {"compression": "tiff_lzw"}}


def picture_suffix(image: Image) -> str:
    suffix = PurePosixPath(image.name).suffix
    return suffix if suffix.lower() in TYPES else ".jpg" if image.format in PHOTOS else ".png"


def picture_name(image: Image) -> str:
    """`1.gif` becomes `1_gif.png`, which leaves `1.png` free."""
    suffix = PurePosixPath(image.name).suffix
    if suffix.lower() in TYPES:
        return image.name
    stem = f"{image.name.removesuffix(suffix)}_{suffix[1:]}" if suffix.lower() in SUFFIXES else image.name
    return stem + picture_suffix(image)


def free_stem(image: Image, taken: Spool, folder: str = "", *, is_flat: bool = False) -> tuple[str, str]:
    """A path without its suffix that no other image in the export has, and that suffix.

    Loaders find a label file by swapping the last `images` in the path and the suffix, so both must be free.
    """
    path = PurePosixPath(image.name)
    suffix = path.suffix if path.suffix.lower() in SUFFIXES else ""
    folders = [] if is_flat else [part for part in path.parts[:-1] if part not in ("images", "labels", "JPEGImages")]
    stem = plain = folder + "/".join([*folders, path.name.removesuffix(suffix)])
    if stem.casefold() in taken:
        stem = f"{plain}_{suffix[1:]}"
    if stem.casefold() in taken:  # frames of many videos, say
        stem += f"_{zlib.crc32(image.name.encode()):08x}"
    taken.add(stem.casefold())
    return stem, picture_suffix(image)


def write_picture(image: Image, target: IO[bytes]) -> bool:
    """Returns whether the original bytes would do."""
    with open_original(image.sha256) as source:
        if image.orientation == 1 and image.format in TYPES.values() and looks_as_stored(source):
            source.seek(0)
            shutil.copyfileobj(source, target)
            return True
    pixels, kind = load_picture(image.sha256).pixels, TYPES[picture_suffix(image).lower()]
    if kind == "JPEG" and image.format not in PHOTOS:  # it was only named as one, and loaders go by content
        kind = "PNG"
    if kind == "JPEG":
        target.write(to_jpeg(pixels, quality=QUALITY))
    else:
        pixels.save(buffer := io.BytesIO(), kind, **SETTINGS.get(kind, {}))
        target.write(buffer.getvalue())
    return False
