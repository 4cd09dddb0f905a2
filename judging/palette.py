"""Colours for drawing marks."""

import colorsys

from PIL import ImageColor

# Light enough to carry black text, and to show on a photo beside a dark outline.
PALETTE = [
    "#e6e9ef",
    "#3dd6f5",
    "#ffd23f",
    "#ff6fb5",
    "#7be04f",
    "#ff9142",
    "#a995ff",
    "#2ee6b0",
    "#ff7a70",
    "#6fa8ff",
    "#d4e84a",
    "#e88bff",
]
GOLDEN_TURN = 0.381966


def nth_colour(number: int) -> str:
    """0 is for marks with no name. Past the palette, each hue falls in the widest gap left."""
    if number < len(PALETTE):
        return PALETTE[number]
    channels = colorsys.hls_to_rgb(number * GOLDEN_TURN % 1, (0.68, 0.8, 0.74)[number % 3], 0.95)
    return "#" + bytes(round(value * 255) for value in channels).hex()


def checked_colour(text: str | None) -> str | None:
    """The colour in hex, or None if the text is no colour. fx allows any text, which must not reach a page."""
    try:
        return "#" + bytes(ImageColor.getrgb(text)[:3]).hex() if text else None
    except ValueError:
        return None
