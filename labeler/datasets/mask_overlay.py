"""An image's pixel masks as one small picture to lay over its thumbnail. As SVG they would swell the page."""

import io
import math

import numpy as np
from PIL import Image as Pillow
from PIL import ImageColor

from labeler.datasets.files import LONGEST_SIDE
from labeler.datasets.models import Decision, Image


def draw_masks(image: Image) -> bytes:
    """A PNG of every nth pixel, clear where there is no mask. No mask is decoded at its full size."""
    step = math.ceil(max(image.size) / (LONGEST_SIDE["thumbnail"] or 1))
    pixels = np.zeros((math.ceil(image.height / step), math.ceil(image.width / step), 4), np.uint8)
    rows = image.marks.filter(is_current=True, mask__isnull=False).exclude(decision=Decision.REJECT)
    masks = [(mask, row.paint) for row in rows.named() if (mask := row.to_mark().mask)]
    for mask, paint in sorted(masks, key=lambda pair: pair[0].bounds[1] - pair[0].bounds[3]):  # small ones on top
        colour = np.array(ImageColor.getcolor(paint, "RGBA"), np.uint8)
        for x, top, length in mask.columns():
            if x % step == 0:
                pixels[math.ceil(top / step) : math.ceil((top + length) / step), x // step] = colour
    file = io.BytesIO()
    Pillow.fromarray(pixels).save(file, "PNG")
    return file.getvalue()
