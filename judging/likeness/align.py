"""Lays one picture over another that may be a crop of it, and measures what still differs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from judging.geometry import Box

Pixels = NDArray[np.float32]
LEVELS = (24, 48, 96)  # the sides at which the fit is refined
STEPS = 6
DETAIL = 160  # the side at which the two are compared, unless one is smaller than twice this
NOISE = 8  # grey levels that compression may move a flat area by
EDGE_SLACK = 0.25  # of the contrast nearby, since resampling softens edges


class Sketch:
    """A small copy of a picture, stretched to a square. `side` is the shorter side of the picture itself."""

    def __init__(self, picture: Image.Image, side: int | None = None) -> None:
        self.side = side or min(picture.size)
        self._square = picture.convert("RGB").resize((2 * DETAIL, 2 * DETAIL), Image.Resampling.BILINEAR)

    @cached_property
    def grey(self) -> Pixels:
        return np.asarray(self._square.convert("L").reduce(2), np.float32)

    @property
    def colours(self) -> Pixels:
        """Channels first."""
        return np.asarray(self._square).transpose(2, 0, 1).astype(np.float32)


@dataclass(frozen=True)
class Overlay:
    """Where the other picture's frame lies in this one's, in fractions. If it is mirrored, x0 is greater than x1."""

    frame: Box
    correlation: float


def within(frame: Box, part: Box) -> Box:
    """Where a part of the frame lies."""
    x, y, width, height = frame[0], frame[1], frame[2] - frame[0], frame[3] - frame[1]
    return x + part[0] * width, y + part[1] * height, x + part[2] * width, y + part[3] * height


def sampler(start: float, end: float, count: int, length: int, blur: float = 0.6) -> Pixels:
    """A matrix that takes `count` smooth samples of a row of `length` pixels, between two fractions of it."""
    step = (end - start) / count * length
    centres = (start * length + step * (np.arange(count) + 0.5)).clip(0, length).astype(np.float32)
    distances = (np.arange(length, dtype=np.float32) + 0.5 - centres[:, None]) / np.float32(max(blur * abs(step), 0.5))
    weights: Pixels = np.exp(-0.5 * np.minimum(distances**2, 50))
    weights /= weights.sum(1, keepdims=True)
    return weights


def sample(pixels: Pixels, window: Box, side: int, blur: float = 0.6) -> Pixels:
    down, across = (sampler(window[axis], window[axis + 2], side, pixels.shape[-1], blur) for axis in (1, 0))
    return np.asarray(down @ pixels @ across.T, np.float32)


def align(one: Sketch, other: Sketch, frame: Box, least: float) -> Overlay | None:
    """Refines a guess at the other's frame, by Gauss-Newton steps. None if they correlate less than `least`."""
    correlation = 0.0
    for side in LEVELS:
        if (shared := _shared(frame)) is None:
            return None
        target = _standard(sample(other.grey, shared, side, 1))
        down, across = np.gradient(target)
        places = (np.arange(side, dtype=np.float32) + 0.5) / side
        columns = [across * (1 - places), down * (1 - places[:, None]), across * places, down * places[:, None]]
        slopes = np.stack([*columns, target, np.ones_like(target)]).reshape(6, -1).astype(np.float64)
        solver = np.linalg.solve(slopes @ slopes.T + 1e-3 * np.eye(6), slopes)[:4]
        for _ in range(STEPS):
            seen = _standard(sample(one.grey, window := within(frame, shared), side, 1))
            correlation, moves = float((seen * target).mean()), solver @ (target - seen).ravel() / side
            x0, y0, x1, y1 = moves.clip(-0.1, 0.1).tolist()
            frame = within(within(window, (x0, y0, 1 + x1, 1 + y1)), inverse(shared))
            if np.abs(moves).max() * side < 0.03:
                break
        if correlation < least:
            return None
    return Overlay(frame, correlation)


def differences(one: Sketch, other: Sketch, frame: Box) -> Pixels:
    """At each place that both show, how far they differ. Compression and resampling explain up to about 1."""
    shared, side = _shared(frame) or (0, 0, 1, 1), int(np.clip(min(one.side, other.side) / 2, 16, DETAIL))
    first, second = sample(one.colours, within(frame, shared), side, 0.9), sample(other.colours, shared, side, 0.9)
    first, second = (pixels - pixels.mean((1, 2), keepdims=True) for pixels in (first, second))
    first *= (second.std((1, 2), keepdims=True) + 1) / (first.std((1, 2), keepdims=True) + 1)  # a change of exposure
    gap = first - second
    light = gap.mean(0)
    gap = np.abs(light) + np.abs(gap - light).max(0) / 2  # JPEG keeps colour far more coarsely
    # An edge counts only if both have it, or a new object would excuse itself.
    edges = np.minimum(*(ndimage.morphological_gradient(pixels.mean(0), (3, 3)) for pixels in (first, second)))
    unexplained: Pixels = gap / (NOISE + EDGE_SLACK * edges)
    return unexplained[1:-1, 1:-1]


def inverse(frame: Box) -> Box:
    """Where the whole picture lies, in fractions of the frame."""
    width, height = frame[2] - frame[0], frame[3] - frame[1]
    return -frame[0] / width, -frame[1] / height, (1 - frame[0]) / width, (1 - frame[1]) / height


def _shared(frame: Box) -> Box | None:
    """The part of the other picture that both show. None if that is under half of either."""
    x0, y0, x1, y1 = inverse(frame)
    part = max(0, min(x0, x1)), max(0, y0), min(1, max(x0, x1)), min(1, y1)
    area = max(0, part[2] - part[0]) * max(0, part[3] - part[1])
    return part if area >= 0.5 * max(1, abs(x1 - x0) * (y1 - y0)) else None


def _standard(pixels: Pixels) -> Pixels:
    centred = pixels - pixels.mean()
    return np.asarray(centred / (centred.std() + 1e-3), np.float32)
