"""Indexed masks: one channel, in which each value is an object or a class and 0 is the background."""

import io
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from judging.errors import Refused
from judging.geometry import Size
from judging.marks import MAX_MARKS, Mark
from judging.masks import union_of
from judging.pictures import open_picture
from judging.rle import PixelMask

Indexed = NDArray[np.integer[Any]]
MAX_VALUE = 2**16 - 1


def read_indexed(file: IO[bytes]) -> Indexed:
    """The values as they were written: palette entries and 16-bit numbers, never their colours."""
    with open_picture(file) as image:
        return values_of(image)


def values_of(image: Image.Image) -> Indexed:
    values = np.asarray(image)
    if values.ndim == 3:
        colours = values[..., : 3 if values.shape[2] >= 3 else 1]
        if (colours != colours[..., :1]).any():
            raise Refused("a mask has one channel, and this one is in colour, with no labelmap.txt to name its colours")
        values = values[..., 0]
    if values.dtype.kind == "f":
        raise Refused("a mask holds whole numbers, and this one holds fractions")
    return values.astype(np.uint8) if values.dtype == bool else values


def masks_in(values: Indexed) -> dict[int, PixelMask]:
    """Each value but 0, in order. One pass over the runs serves them all, however many there are."""
    flat = values.ravel(order="F")
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    ends, of_runs = np.r_[starts[1:], flat.size], flat[starts]
    order = np.argsort(of_runs, kind="stable")
    present, firsts = np.unique(of_runs[order], return_index=True)
    if len(present) > MAX_MARKS + 1:
        raise Refused(f"the mask has {len(present):,} values, and an image takes at most {MAX_MARKS:,} marks")
    masks = {}
    for value, runs in zip(present.tolist(), np.split(order, firsts[1:]), strict=True):
        if value:
            lengths = np.diff(np.r_[0, np.c_[starts[runs], ends[runs]].ravel(), flat.size]).tolist()
            masks[value] = PixelMask.from_runs(lengths if lengths[-1] else lengths[:-1], Size(*values.shape[::-1]))
    return masks


def paint(marks: Sequence[tuple[Mark, int]], size: Size) -> Indexed:
    """Each mark's area in its value. Smaller ones go on top, so that an object inside another stays visible."""
    return paint_masks([(mask, value) for mark, value in marks if (mask := union_of([mark], size))], size)


def paint_masks(masks: Sequence[tuple[PixelMask, int]], size: Size) -> Indexed:
    """The same for masks. The cost of each follows its own area, and not the image's."""
    if max((value for _, value in masks), default=0) > MAX_VALUE:
        raise Refused(f"a mask holds at most {MAX_VALUE:,} values")
    values = np.zeros((size.height, size.width), np.uint16)
    for mask, value in sorted(masks, key=lambda pair: -pair[0].area):
        pixels, left, top = mask.patch()
        np.copyto(values[top : top + pixels.shape[0], left : left + pixels.shape[1]], value, where=pixels)
    return values


def to_indexed_png(values: Indexed) -> bytes:
    """8 bits deep, or 16 when the values need it. libvips does it in under a third of Pillow's time."""
    import pyvips  # here, so that no worker is forked with its threads running

    pyvips.cache_set_max(0)
    is_deep = values.max() > 255
    pixels = np.ascontiguousarray(values, np.uint16 if is_deep else np.uint8)
    picture = pyvips.Image.new_from_memory(pixels.data, *pixels.shape[::-1], 1, "ushort" if is_deep else "uchar")
    picture = picture.copy(interpretation="grey16" if is_deep else "b-w")
    return bytes(picture.pngsave_buffer(filter="up", keep="none"))  # a mask's row is mostly like the one above


def mask_from_png(data: bytes) -> NDArray[np.bool_]:
    return np.asarray(read_indexed(io.BytesIO(data)) != 0)
