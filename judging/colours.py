"""Names the main colours inside a box."""

import colorsys
from collections import Counter

from PIL import Image

from judging import geometry
from judging.geometry import Box

SAMPLE = (24, 24)
INSET = 0.2  # the rim of a box is mostly background
MIN_SHARE = 0.2
HUES = (
    (15, "red"),
    (42, "orange"),
    (70, "yellow"),
    (170, "green"),
    (260, "blue"),
    (300, "purple"),
    (345, "pink"),
)


def main_colours(picture: Image.Image, box: Box) -> list[str]:
    """Up to three names, the commonest first."""
    x0, y0, x1, y1 = geometry.grown(box, (box[0] - box[2]) * INSET, (box[1] - box[3]) * INSET)
    region = (x0 * picture.width, y0 * picture.height, x1 * picture.width, y1 * picture.height)
    data = picture.resize(SAMPLE, Image.Resampling.NEAREST, box=region).tobytes()
    names = Counter(colour_name(*data[start : start + 3]) for start in range(0, len(data), 3))
    ranked = names.most_common(3)
    return [name for name, count in ranked if count >= min(MIN_SHARE * names.total(), ranked[0][1])]


def colour_name(red: int, green: int, blue: int) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(red / 255, green / 255, blue / 255)
    if value < 0.18:
        return "black"
    if saturation < 0.18:
        return "white" if value > 0.8 else "gray"
    name = next((name for limit, name in HUES if hue * 360 < limit), "red")
    if name in ("orange", "yellow") and saturation < 0.4 and value >= 0.65:
        return "beige"
    if name == "orange" and value < 0.7:
        return "brown"
    if name == "red" and saturation < 0.45:
        return "pink" if value > 0.7 else "brown"
    return name
