"""Stored files. Originals are kept by content hash; what browsers show is derived from them and cached."""

import functools
import hashlib
import io
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image as Pillow

from judging.crops import square_window
from judging.errors import Refused
from judging.geometry import Box, Size
from judging.pictures import Header, Picture, read_picture, suits_browsers, to_jpeg
from judging.pyramids import Pyramid, Window, is_huge, write_jpeg, write_pyramid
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
MOST_SURROUNDINGS = MIN_CROP * PREVIEW_SIDE  # pixels. More would leave a speck in a large image too small to judge.
TILES = "tiles"
PATIENCE_SECONDS = 30  # for a worker that converts a huge picture

_converting = threading.Lock()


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
    """Opens a file that was registered in place, and refuses it if it has changed since."""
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
    """Stores a large picture's previews while it is decoded. A small one's are made when asked for."""
    for variant in ("preview", "thumbnail"):
        if not default_storage.exists(name := _derived(sha256, variant)):
            default_storage.save(name, ContentFile(to_jpeg(picture.pixels, LONGEST_SIDE[variant])))


def open_variant(image: Image, variant: str) -> IO[bytes]:
    name, side = _derived(image.sha256, variant), LONGEST_SIDE[variant]
    if not default_storage.exists(name):
        if original := _original_as(image, variant):
            return original
        if not is_huge(image.size):
            _derive(name, lambda: to_jpeg(load_picture(image.sha256).pixels, side))
        elif side is None:
            converter(image, variant, PATIENCE_SECONDS)
        else:
            pyramid = pyramid_of(image)
            _derive(name, lambda: to_jpeg(pyramid.cut((0, 0, *image.size), side)))
    return default_storage.open(name)


def _original_as(image: Image, variant: str) -> IO[bytes] | None:
    """The original itself, if it is a small JPEG that will do for the variant. No copy is then made."""
    if image.format != "JPEG" or max(image.size) > (LONGEST_SIDE[variant] or PREVIEW_SIDE):
        return None
    with open_original(image.sha256) as file:
        content = io.BytesIO(file.read(MOST_PREVIEW_BYTES + 1))
    return content if len(content.getvalue()) <= MOST_PREVIEW_BYTES and suits_browsers(content) else None


def crop_window(box: Box, size: Size) -> Window:
    """The pixels that a mark's crop shows."""
    return square_window(box, size, CROP_PADDING, min(MIN_CROP * max(size), MOST_SURROUNDINGS))


def open_crop(image: Image, box: Box) -> IO[bytes]:
    window = crop_window(box, image.size)
    name = _derived(image.sha256, "crop-{}-{}-{}-{}".format(*window))
    if not default_storage.exists(name):
        cut = pyramid_of(image).cut if is_huge(image.size) else _cutter(image, window)
        _derive(name, lambda: to_jpeg(cut(window, CROP_SIDE)))
    return default_storage.open(name)


def _cutter(image: Image, window: Window) -> Callable[[Window, int], Pillow.Image]:
    """Returns a function that cuts crops: from the preview, which decodes faster, unless the mark is small."""
    in_preview = max(window[2] - window[0], window[3] - window[1]) * PREVIEW_SIDE / max(image.size)
    variant = "full" if max(image.size) > PREVIEW_SIDE and in_preview < CROP_SIDE / 2 else "preview"
    with open_variant(image, variant) as file:
        source = Pillow.open(io.BytesIO(file.read()))
    across, down = source.width / image.width, source.height / image.height

    def cut(window: Window, longest_side: int) -> Pillow.Image:
        left, top, right, bottom = window
        scale = longest_side / max(right - left, bottom - top)
        target = max(1, round((right - left) * scale)), max(1, round((bottom - top) * scale))
        region = left * across, top * down, min(right * across, source.width), min(bottom * down, source.height)
        return source.resize(target, Pillow.Resampling.BICUBIC, region)

    return cut


def _derive(name: str, make: Callable[[], bytes]) -> None:
    with DECODING:
        if not default_storage.exists(name):  # another request may have made it while this one waited
            default_storage.save(name, ContentFile(make()))


def open_tile(image: Image, level: int, column: int, row: int) -> IO[bytes]:
    """Opens a tile, or raises IndexError. It waits for no worker, since tiles are asked for by the dozen."""
    if not is_huge(image.size):
        raise IndexError("only a huge picture has tiles")
    return io.BytesIO(pyramid_of(image, patience=0).tile(level, column, row))


def pyramid_of(image: Image, patience: float = PATIENCE_SECONDS) -> Pyramid:
    if not default_storage.exists(name := derived_prefix(image.sha256) + TILES):
        converter(image, TILES, patience)
    return Pyramid(image.size, functools.partial(default_storage.read_part, name))  # type: ignore[attr-defined]


def store_pyramid(sha256: str, file: IO[bytes], *, keep: bool = True) -> Header:
    """Cuts a picture into tiles, one picture at a time, since one that cannot be streamed takes a gigabyte."""
    with _converting, tempfile.TemporaryFile() as packed:
        header = write_pyramid(file, packed)
        if keep:
            default_storage.save(derived_prefix(sha256) + TILES, File(packed))
    return header


def convert_huge(image: Image, variant: str, patience: float = 0) -> None:
    """Stores its `TILES` or its `full` JPEG, which takes decoding it."""
    name = derived_prefix(image.sha256) + TILES if variant == TILES else _derived(image.sha256, variant)
    if default_storage.exists(name):
        return
    with open_original(image.sha256) as original:
        if variant == TILES:
            store_pyramid(image.sha256, original)
        else:
            with _converting, tempfile.NamedTemporaryFile(suffix=".jpg") as whole:
                write_jpeg(original, Path(whole.name))
                default_storage.save(name, File(whole))
    if not Image._base_manager.filter(pk=image.pk, sha256=image.sha256).exists():  # erased meanwhile
        default_storage.delete(name)
        raise Refused("The image has been erased.")


# The web process puts a function in its place that has a worker do it, and waits so many seconds for that.
converter: Callable[[Image, str, float], None] = convert_huge


def original_name(sha256: str) -> str:
    return f"{ORIGINALS}/{sha256[:2]}/{sha256}"


def derived_prefix(sha256: str) -> str:
    """How the names of a picture's derived files start. Erasing it deletes every file named so."""
    return f"derived/{sha256[:2]}/{sha256}-"


def _derived(sha256: str, variant: str) -> str:
    return f"{derived_prefix(sha256)}{variant}.jpg"
