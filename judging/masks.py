"""The one rasteriser. Areas are filled by pycocotools, so they match COCO's masks pixel for pixel."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pycocotools import mask as coco_mask

from judging import geometry
from judging.errors import Refused
from judging.geometry import Size
from judging.marks import Mark
from judging.rle import PixelMask


def rasterise(marks: Iterable[Mark], size: Size) -> NDArray[np.bool_]:
    """The pixels that any of the marks covers, as rows by columns. A note covers none."""
    mask = union_of(marks, size)
    return mask.to_array() if mask else np.zeros((size.height, size.width), dtype=bool)


def union_of(marks: Iterable[Mark], size: Size) -> PixelMask | None:
    """The same as run lengths, which costs far less. It is None if there are only notes."""
    regions = [region for mark in marks if (region := _region(mark, size))]
    return PixelMask.from_coco(coco_mask.merge(regions)) if regions else None


def has_area(mark: Mark) -> bool:
    """Whether it has an area of its own. Points and lines get one only when they are drawn in a mask."""
    return mark.kind.has_area or mark.mask is not None


def pixel_area(mark: Mark, size: Size) -> int:
    region = _region(mark, size)
    return int(coco_mask.area(region)) if region else 0


def area_of_outlines(outlines: list[list[float]], size: Size) -> int:
    """For a caller that already has a mark's `pixel_outlines`."""
    return int(coco_mask.area(_filled(outlines, size)))


def require_fitting_masks(marks: Iterable[Mark], size: Size) -> None:
    for number, mark in enumerate(marks, start=1):
        if mark.mask and mark.mask.image_size != size:
            sizes = (f"{width}x{height}" for width, height in (mark.mask.image_size, size))
            raise Refused("mark {}: its mask is {}, and the upright image is {}".format(number, *sizes))


def edit_mask(marks: Iterable[Mark], size: Size, tags: Collection[str] = ()) -> Image.Image:
    """RGBA, with alpha 0 where an edit may change the image. Given tags, only marks with one of them count."""
    marked = rasterise((mark for mark in marks if not tags or mark.tag in tags), size)
    mask = Image.new("RGBA", size)
    mask.putalpha(Image.fromarray(np.where(marked, np.uint8(0), np.uint8(255))))
    return mask


def pixel_outlines(mark: Mark, size: Size) -> list[list[float]]:
    """Polygons in COCO's form, x, y, x, y..., whose union is the mark's area."""
    shapes = mark.kind.outlines(geometry.fractions_to_pixels(mark.vertices, size), size)
    return [[value for point in shape for value in point] for shape in shapes]


def _region(mark: Mark, size: Size) -> Any:
    if mark.mask:
        require_fitting_masks([mark], size)
        return mark.mask.to_coco()
    return _filled(outlines, size) if (outlines := pixel_outlines(mark, size)) else None


def _filled(outlines: list[Any], size: Size) -> Any:
    return coco_mask.merge(coco_mask.frPyObjects(outlines, size.height, size.width))
