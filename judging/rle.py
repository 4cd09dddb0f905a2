"""Pixel masks, held as COCO's compressed run lengths at the upright image's full size."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask
from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationInfo, field_validator

from judging.errors import Refused
from judging.geometry import Box, Size, pixel_xywh_to_fractions

MAX_RUN_CHARACTERS = 7


class PixelMask(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    size: tuple[PositiveInt, PositiveInt]  # height, then width, as COCO has it
    counts: str

    @field_validator("counts")
    @classmethod
    def _fills_its_size(cls, counts: str, info: ValidationInfo) -> str:
        # pycocotools trusts the runs, and would read or write past its buffer.
        runs = _runs(counts)
        if min(runs, default=-1) < 0 or sum(runs) != math.prod(info.data.get("size", ())):
            raise ValueError("the mask's runs do not add up to its size")
        return counts

    @classmethod
    def from_coco(cls, encoded: Any) -> "PixelMask":
        """As pycocotools has just made it, so it needs no check."""
        return cls.model_construct(size=tuple(encoded["size"]), counts=encoded["counts"].decode())

    @classmethod
    def from_array(cls, pixels: NDArray[np.bool_]) -> "PixelMask":
        return cls.from_coco(coco_mask.encode(np.asfortranarray(pixels).view(np.uint8)))

    @classmethod
    def from_part(cls, pixels: NDArray[np.bool_], left: int, top: int, size: Size) -> "PixelMask":
        """From the pixels of a window that lies in the image, at a cost that follows the window's size."""
        columns, rows = np.nonzero(np.diff(pixels.T, axis=1, prepend=False, append=False))
        # A run that goes on from the foot of one column to the head of the next has no edge there.
        edges, counts = np.unique((columns + left) * size.height + rows + top, return_counts=True)
        runs = np.diff(edges[counts == 1], prepend=0, append=size.width * size.height).tolist()
        return cls.from_runs(runs if runs[-1] else runs[:-1], size)

    @classmethod
    def from_runs(cls, runs: list[int], size: Size) -> "PixelMask":
        """COCO's uncompressed form: lengths down the columns, starting with the background."""
        if any(type(run) is not int or run < 0 for run in runs) or sum(runs) != size.width * size.height:
            raise Refused("the mask's runs do not add up to its size")
        plain: Any = {"size": [size.height, size.width], "counts": runs}
        return cls.from_coco(coco_mask.frPyObjects(plain, size.height, size.width))

    def to_array(self) -> NDArray[np.bool_]:
        return coco_mask.decode(self.to_coco()).astype(bool)

    @property
    def image_size(self) -> Size:
        return Size(self.size[1], self.size[0])

    @property
    def bounds(self) -> Box:
        return pixel_xywh_to_fractions(coco_mask.toBbox(self.to_coco()).tolist(), self.image_size)

    @property
    def area(self) -> int:
        return int(coco_mask.area(self.to_coco()))

    def patch(self) -> tuple[NDArray[np.bool_], int, int]:
        """Its pixels within its own bounds, with their left and top. An empty mask gives one blank pixel."""
        left, top, width, height = map(int, coco_mask.toBbox(self.to_coco()).tolist())
        is_box = self.area == width * height > 0
        pixels = np.full((height or 1, width or 1), is_box, order="F")
        for x, y, length in () if is_box else self.columns():
            pixels[y - top : y - top + length, x - left] = True
        return pixels, left, top

    def columns(self) -> Iterator[tuple[int, int, int]]:
        """Its pixels as upright strips: x, top and length."""
        height, edges = self.size[0], list(itertools.accumulate(_runs(self.counts)))
        for start, end in zip(edges[::2], edges[1::2], strict=False):
            while start < end:
                x, top = divmod(start, height)
                length = min(end - start, height - top)
                yield x, top, length
                start += length

    def to_coco(self) -> Any:
        return {"size": list(self.size), "counts": self.counts}


def _runs(counts: str) -> list[int]:
    """Each run is base-32 digits with a "more" bit and a sign, and from the fourth on a difference."""
    runs: list[int] = []
    value = digits = 0
    for character in counts:
        code = ord(character) - 48
        if not 0 <= code < 64 or digits >= MAX_RUN_CHARACTERS:
            raise ValueError("the mask's counts are not COCO's compressed run lengths")
        value, digits = value | (code & 31) << 5 * digits, digits + 1
        if code < 32:
            runs.append(value - (1 << 5 * digits) * (code >= 16) + (runs[-2] if len(runs) > 2 else 0))
            value = digits = 0
    return [] if digits else runs
