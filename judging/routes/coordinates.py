"""How a model writes positions. A route declares it; it is never guessed from the numbers."""

from collections.abc import Sequence
from typing import Literal

from judging.errors import Refused
from judging.geometry import Point, Size

Convention = Literal["fractions", "pixels", "xy-1000", "yx-1000"]
REVERSED = {"repaired": "the corners were reversed"}  # the extra field of a box that we put in order
OVERSHOOT = 0.02  # models round, so a little outside the image is clipped and not refused


def explain_convention(convention: Convention, sizes: Sequence[Size]) -> str:
    order = "A point is [x, y] and a box [left, top, right, bottom]"
    if convention == "yx-1000":
        order = "A point is [y, x] and a box [top, left, bottom, right]"
    if convention == "pixels":
        each = ", then ".join(f"{size.width} wide, {size.height} high" for size in sizes)
        unit = f"pixels of the image as you see it ({each})"
    else:
        unit = f"numbers from 0 to {1 if convention == 'fractions' else 1000} across the image"
    return f"{order}, in {unit}, measured from its top left corner."


def to_fractions(numbers: Sequence[float], convention: Convention, sent: Size) -> list[Point]:
    """Pairs of a model's numbers as points. `sent` is the size of the picture that the model saw."""
    width, height = {"fractions": (1, 1), "pixels": sent}.get(convention, (1000, 1000))
    pairs = zip(numbers[::2], numbers[1::2], strict=True)
    points = [((b, a) if convention == "yx-1000" else (a, b)) for a, b in pairs]
    points = [(x / width, y / height) for x, y in points]
    if any(not -OVERSHOOT <= value <= 1 + OVERSHOOT for point in points for value in point):
        raise Refused(f"{list(numbers)} lies outside the image")
    return [(min(1, max(0, x)), min(1, max(0, y))) for x, y in points]
