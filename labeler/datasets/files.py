"""Stored files. Originals are kept by content hash; what browsers show is derived from them and cached."""

import hashlib
import io
import threading
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image as Pillow

from judging.crops import square_window
from judging.errors import Refused
from judging.geometry import Box, Size
from judging.pictures import Picture, read_picture, suits_browsers, to_jpeg
from labeler.datasets.bucket_objects import is_in_bucket, open_object
from labeler.datasets.models import Image, LinkedFile

ORIGINALS = "originals"
PREVIEW_SIDE = 2048
LONGEST_SIDE = {"thumbnail": 480, "preview": PREVIEW_SIDE, "full": None}
MOST_PREVIEW_BYTES = 2 * 2**20  # a larger original is slower to send than its copy
DECODING = threading.BoundedSemaphore(2)  # pictures that a web process has in memory at once
CROP_SIDE = 320
CROP_PADDING = 0.12
MIN_CROP = 0.08  # of the image's longer side, so that a point or a speck has some surroundings


def content_hash(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while chunk := file.read(2**20):
        digest.update(chunk)
    return digest.hexdigest()


def store_original(file: IO[bytes]) -> str:
    sha256 = content_hash(file)
    if not default_storage.exists(original_name(sha256)):
        default_storage.save(original_name(sha256), File(file))
    return sha256


def open_original(sha256: str) -> IO[bytes]:
    try:
        return default_storage.open(original_name(sha256))
    except FileNotFoundError:
        if link := LinkedFile.objects.filter(pk=sha256).first():
            return open_linked(link)
        raise


def stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def open_linked(link: LinkedFile) -> IO[bytes]:
    """Marks were made on one picture, so another one at the same path is never shown in its place."""
    if is_in_bucket(link.path):
        return open_object(link.path, link.sha256)
    path = Path(link.path)
    try:
        if stamp_of(path) != link.stamp:
            with path.open("rb") as file:
                if content_hash(file) != link.sha256:
                    raise Refused(f"{path.name} was registered in place, and has been changed since.")
        return path.open("rb")
    except OSError as error:
        raise Refused(
            f"{path.name} was registered in place, and cannot be read: {error.strerror}. "
            "If its folder has moved, import that again."
        ) from error


def load_picture(sha256: str) -> Picture:
    with open_original(sha256) as file:
        return read_picture(file)


def prepare_previews(sha256: str, picture: Picture) -> None:
    """For a large picture, while it is decoded, so that no reviewer waits. A small one's are made when asked for."""
    for variant in ("preview", "thumbnail"):
        if not default_storage.exists(name := _derived(sha256, variant)):
            default_storage.save(name, ContentFile(to_jpeg(picture.pixels, LONGEST_SIDE[variant])))


def open_variant(image: Image, variant: str) -> IO[bytes]:
    if not default_storage.exists(name := _derived(image.sha256, variant)):
        if original := _original_as(image, variant):
            return original
        with DECODING:
            content = to_jpeg(load_picture(image.sha256).pixels, LONGEST_SIDE[variant])
        default_storage.save(name, ContentFile(content))
    return default_storage.open(name)


def _original_as(image: Image, variant: str) -> IO[bytes] | None:
    """Where it will do, no copy is made."""
    if image.format != "JPEG" or max(image.size) > (LONGEST_SIDE[variant] or PREVIEW_SIDE):
        return None
    with open_original(image.sha256) as file:
        content = io.BytesIO(file.read(MOST_PREVIEW_BYTES + 1))
    return content if len(content.getvalue()) <= MOST_PREVIEW_BYTES and suits_browsers(content) else None


def crop_window(box: Box, size: Size) -> tuple[int, int, int, int]:
    """The pixels that a mark's crop shows: left, top, right, bottom."""
    return square_window(box, size, CROP_PADDING, MIN_CROP * max(size))


def open_crop(image: Image, box: Box) -> IO[bytes]:
    left, top, right, bottom = window = crop_window(box, image.size)
    name = _derived(image.sha256, "crop-{}-{}-{}-{}".format(*window))
    if not default_storage.exists(name):
        # The preview decodes many times faster, and has enough pixels for all but small marks.
        in_preview = max(right - left, bottom - top) * PREVIEW_SIDE / max(image.size)
        variant = "full" if max(image.size) > PREVIEW_SIDE and in_preview < CROP_SIDE / 2 else "preview"
        with open_variant(image, variant) as file:
            source = Pillow.open(io.BytesIO(file.read()))
        box = left / image.width, top / image.height, right / image.width, bottom / image.height
        region = box[0] * source.width, box[1] * source.height, box[2] * source.width, box[3] * source.height
        scale = CROP_SIDE / max(right - left, bottom - top)
        target = max(1, round((right - left) * scale)), max(1, round((bottom - top) * scale))
        default_storage.save(name, ContentFile(to_jpeg(source.resize(target, Pillow.Resampling.BICUBIC, region))))
    return default_storage.open(name)


def original_name(sha256: str) -> str:
    return f"{ORIGINALS}/{sha256[:2]}/{sha256}"


def derived_prefix(sha256: str) -> str:
    """Erasing a picture deletes every stored file whose name starts with this."""
    return f"derived/{sha256[:2]}/{sha256}-"


def _derived(sha256: str, variant: str) -> str:
    return f"{derived_prefix(sha256)}{variant}.jpg"
