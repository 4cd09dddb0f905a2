"""A huge picture as JPEG tiles at every halving of its size, in one file from which any tile can be read alone.

Level 0 has every pixel, and the last level fits in one tile. The file starts with the offset of each tile and of its
own end. The tiles follow, level by level and row by row.
"""

import io
import itertools
import math
import struct
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from PIL import Image

from judging.geometry import Size
from judging.pictures import Header, looks_as_stored, open_picture, orientation_of, read_picture

HUGE_PIXELS = 25_000_000  # just over a 24-megapixel camera's
HUGE_SIDE = 16_000  # browsers paint no longer picture well
TILE = 512  # static/js/tiles.js has the same
JPEG_OPTIONS = "Q=90,subsample_mode=off,keep=none"
LOADERS = {"JPEG": "jpegload_source", "PNG": "pngload_source", "TIFF": "tiffload_source"}

Window = tuple[int, int, int, int]  # left, top, right and bottom, in the picture's pixels


def is_huge(size: tuple[int, int]) -> bool:
    return math.prod(size) > HUGE_PIXELS or max(size) > HUGE_SIDE


def holds_huge(file: IO[bytes]) -> bool:
    """By the file's header alone."""
    with open_picture(file) as image:
        size = image.size
    file.seek(0)
    return is_huge(size)


def grids(size: Size) -> list[tuple[int, int]]:
    """Each level's columns and rows."""
    found = [(math.ceil(size.width / TILE), math.ceil(size.height / TILE))]
    while max(found[-1]) > 1:
        found.append((math.ceil(found[-1][0] / 2), math.ceil(found[-1][1] / 2)))
    return found


@dataclass(frozen=True)
class Pyramid:
    size: Size
    read: Callable[[int, int], bytes]  # from an offset, so many bytes

    @cached_property
    def _offsets(self) -> tuple[int, ...]:
        index = struct.Struct(f"<{sum(map(math.prod, grids(self.size))) + 1}Q")
        return index.unpack(self.read(0, index.size))

    def tile(self, level: int, column: int, row: int) -> bytes:
        """Raises IndexError if the picture has no such tile."""
        levels = grids(self.size)
        if not (0 <= level < len(levels) and 0 <= column < levels[level][0] and 0 <= row < levels[level][1]):
            raise IndexError(level, column, row)
        place = sum(map(math.prod, levels[:level])) + row * levels[level][0] + column
        start, end = self._offsets[place : place + 2]
        return self.read(start, end - start)

    def cut(self, window: Window, longest_side: int) -> Image.Image:
        """The window at that size, from the coarsest level that has enough pixels."""
        left, top, right, bottom = window
        scale = longest_side / max(right - left, bottom - top)
        level = min(max(0, math.floor(-math.log2(scale))), len(grids(self.size)) - 1)
        span = TILE << level
        columns, rows = range(left // span, math.ceil(right / span)), range(top // span, math.ceil(bottom / span))
        x, y = columns.start * span, rows.start * span
        region = (left - x) / 2**level, (top - y) / 2**level, (right - x) / 2**level, (bottom - y) / 2**level
        joined = Image.new("RGB", (math.ceil(region[2]), math.ceil(region[3])))
        for (across, column), (down, row) in itertools.product(enumerate(columns), enumerate(rows)):
            joined.paste(Image.open(io.BytesIO(self.tile(level, column, row))), (across * TILE, down * TILE))
        target = max(1, round((right - left) * scale)), max(1, round((bottom - top) * scale))
        return joined.resize(target, Image.Resampling.BICUBIC, region)


def write_pyramid(source: IO[bytes], target: IO[bytes]) -> Header:
    with tempfile.TemporaryDirectory() as folder:
        options = {"tile_size": TILE, "overlap": 0, "depth": "onetile", "suffix": f".jpg[{JPEG_OPTIONS}]"}
        header = _convert(source, lambda picture: picture.dzsave(f"{folder}/picture", **options))
        paths = list(_tile_paths(Path(folder, "picture_files"), header.size))
        index = struct.Struct(f"<{len(paths) + 1}Q")
        target.write(index.pack(*itertools.accumulate((path.stat().st_size for path in paths), initial=index.size)))
        target.writelines(path.read_bytes() for path in paths)
    return header


def write_jpeg(source: IO[bytes], target: Path) -> None:
    _convert(source, lambda picture: picture.write_to_file(f"{target}[{JPEG_OPTIONS}]"))


def _tile_paths(folder: Path, size: Size) -> Iterator[Path]:
    levels = grids(size)
    for level, (columns, rows) in enumerate(levels):
        for row, column in itertools.product(range(rows), range(columns)):
            yield folder / str(len(levels) - 1 - level) / f"{column}_{row}.jpg"


def _convert(file: IO[bytes], write: Callable[[Any], object]) -> Header:
    """Hands `write` the one frame as a libvips image.

    A file that needs no turning and no change of colours is streamed, a few rows at a time. `read_picture` decodes
    any other whole, and has the last word on one that libvips cannot read.
    """
    import pyvips  # here, so that no worker is forked with its threads running

    pyvips.cache_set_max(0)
    if kind := _streamable_format(file):
        source = pyvips.SourceCustom()
        source.on_read(file.read)
        source.on_seek(lambda offset, whence: (file.seek(offset, whence), file.tell())[1])
        try:
            picture = getattr(pyvips.Image, LOADERS[kind])(source, access="sequential", fail_on="error")
            write(picture)
            return Header(Size(picture.width, picture.height), kind, orientation=1, frames=1)
        except pyvips.Error:
            file.seek(0)
    decoded = read_picture(file)
    header, pixels = decoded.header, decoded.pixels
    with tempfile.NamedTemporaryFile() as raw:  # or the pixels would be in memory twice
        for top in range(0, pixels.height, TILE):
            raw.write(pixels.crop((0, top, pixels.width, min(top + TILE, pixels.height))).tobytes())
        raw.flush()
        del decoded, pixels
        write(pyvips.Image.rawload(raw.name, *header.size, 3, interpretation="srgb"))
    return header


def _streamable_format(file: IO[bytes]) -> str | None:
    file.seek(0)
    with open_picture(file) as image:
        kind = image.format or ""
        # Pillow would decode a whole PNG to look for an orientation after its pixels.
        is_upright = not _has_metadata(file) if kind == "PNG" else orientation_of(image) == 1
    is_plain = kind in LOADERS and is_upright and looks_as_stored(file)
    file.seek(0)
    return kind if is_plain else None


def _has_metadata(file: IO[bytes]) -> bool:
    """Whether a PNG has EXIF or XMP, either of which may turn it."""
    file.seek(8)
    while len(start := file.read(8)) == 8:
        length, name = struct.unpack(">I4s", start)
        end = file.tell() + length + 4
        if name == b"eXIf" or file.read(min(length, 20)).startswith((b"XML:com.adobe.xmp", b"Raw profile type")):
            return True
        file.seek(end)
    return False
