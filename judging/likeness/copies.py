"""Finds the pictures that are copies of each other: rescaled, recompressed, slightly cropped or mirrored.

It needs no model. An index of fingerprints names a few candidates for each picture, and each of those is laid over it.
Photos from a fixed camera line up too, but something in them has moved, and so they differ sharply in some place.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.fft import dct
from usearch.index import Index

from judging.geometry import Box
from judging.likeness.align import Overlay, Sketch, align, differences, sampler, within

Floats = NDArray[np.float32]
MIDDLE: Box = (0.1, 0.1, 0.9, 0.9)  # what a fingerprint covers, so that a crop still shows all of it
SAMPLES, WAVES = 32, 10
SIZE = WAVES * WAVES
SHIFTS, ZOOMS = (0, -0.05, 0.05), (1, 0.89, 1.12)
CANDIDATES = 4
LEAST_RESEMBLANCE = 0.7  # of two fingerprints
LEAST_CORRELATION = 0.85  # of two pictures that are laid over each other
CLOSE_CORRELATION = 0.97
SLIGHT, MOST_DIFFERENCE = 0.7, 1.3  # see `differences`
ROUNDS = 3
FIXED_CAMERA = 3  # so many different photos that line up with a picture come from one
KEPT_SKETCHES = 128
SAME_VIEW = "taken again"

# Where another picture's frame may lie in this one's.
FRAMES: list[Box] = [
    (0.5 + x - way * zoom / 2, 0.5 + y - zoom / 2, 0.5 + x + way * zoom / 2, 0.5 + y + zoom / 2)
    for way, zoom, x, y in itertools.product((1, -1), ZOOMS, SHIFTS, SHIFTS)
]
_WEIGHTS = np.hypot(*np.indices((WAVES, WAVES))) ** 0.7  # or the few longest waves, which many photos share, would rule


class Match(NamedTuple):
    other: int
    score: float  # from 0.6 to 1
    how: str  # what was done to one to get the other, such as "mirrored and cropped"


def fingerprint(sketch: Sketch, frame: Box = (0, 0, 1, 1)) -> Floats:
    """A unit vector of the long waves in the frame's middle. It is all zero for a blank picture."""
    x0, y0, x1, y1 = within(frame, MIDDLE)
    length = len(sketch.grey)
    waves = (_waves(y0, y1, length) @ sketch.grey @ _waves(x0, x1, length).T * _WEIGHTS).ravel().astype(np.float32)
    strength = float(np.linalg.norm(waves))
    return np.asarray(waves / strength if strength > 1 else np.zeros_like(waves), np.float32)


@functools.lru_cache(maxsize=64)
def _waves(start: float, end: float, length: int) -> Floats:
    return np.asarray(dct(sampler(start, end, SAMPLES, length), axis=0, norm="ortho")[:WAVES], np.float32)


class CopyFinder:
    """Holds fingerprints by key. `load` gives a key's sketch, or None if it can no longer be read."""

    def __init__(self, load: Callable[[int], Sketch | None]) -> None:
        self.load = functools.lru_cache(KEPT_SKETCHES)(load)
        self._index = Index(ndim=SIZE, metric="cos", dtype="f16", expansion_add=64, expansion_search=24)

    def add(self, keys: Sequence[int], fingerprints: Floats) -> None:
        if (shows := fingerprints.any(1)).any():
            self._index.add(np.array(keys, np.uint64)[shows], fingerprints[shows], threads=1)

    def copies_of(self, key: int) -> list[Match]:
        """Among those that have been added. Add all first, or a fixed camera's first photos are not known for such."""
        if not len(self._index) or (sketch := self.load(key)) is None:
            return []
        copies, views, tried, frames, lined_up = list[Match](), list[Match](), {key}, FRAMES, 0
        for _ in range(ROUNDS):
            overlays = []
            for other_key, frame in self._candidates(sketch, frames, tried):
                if (other := self.load(other_key)) and (overlay := align(sketch, other, frame, LEAST_CORRELATION)):
                    score, how = _verdict(sketch, other, overlay)
                    if score:
                        (views if how == SAME_VIEW else copies).append(Match(other_key, score, how))
                    if not score or how == SAME_VIEW:
                        overlays.append(overlay.frame)
            lined_up += len(overlays)
            # Another photo of the same scene tells how this one was cropped, which picks out its original.
            if copies or not (frames := [frame for frame in overlays if _margin(frame) > 0.02]):
                break
        return copies + (views if lined_up < FIXED_CAMERA else [])

    def _candidates(self, sketch: Sketch, frames: Sequence[Box], tried: set[int]) -> Iterator[tuple[int, Box]]:
        """The likeliest few, with the frame that suits each best. They are added to `tried`."""
        queries = np.stack([fingerprint(sketch, frame) for frame in frames])
        found: Any = self._index.search(queries, CANDIDATES + 1, threads=1)
        hits = [
            (float(distance), int(other), frame)
            for frame, near in zip(frames, [found] if len(frames) == 1 else found, strict=True)
            for other, distance in zip(near.keys, near.distances, strict=True)
            if distance <= 1 - LEAST_RESEMBLANCE
        ]
        enough = len(tried) + CANDIDATES
        for _, other, frame in sorted(hits):
            if other not in tried and len(tried) < enough:
                tried.add(other)
                yield other, frame


def _verdict(one: Sketch, other: Sketch, overlay: Overlay) -> tuple[float, str]:
    """The score, which is 0 if they are different pictures, and the relation in words."""
    if overlay.correlation < CLOSE_CORRELATION:
        return 0, ""
    gaps = differences(one, other, overlay.frame)
    usual, high, worst = np.percentile(gaps, [50, 99.5, 100]).tolist()
    # Compression and focus leave their traces everywhere. A difference that stands alone is a changed object.
    if worst <= min(MOST_DIFFERENCE, max(SLIGHT, 3 * high)):
        is_cropped = _margin(overlay.frame) > 0.005
        changes = {
            "mirrored": overlay.frame[0] > overlay.frame[2],
            "cropped": is_cropped,
            "rescaled": not is_cropped and one.side != other.side,
        }
        how = " and ".join(word for word, holds in changes.items() if holds)
        return round(1 - 0.3 * worst / MOST_DIFFERENCE, 3), how or "saved again"
    return (0.6, SAME_VIEW) if worst <= 20 * usual else (0, "")


def _margin(frame: Box) -> float:
    """How far the frame's furthest side is from the picture's."""
    x0, y0, x1, y1 = frame
    return max(abs(min(x0, x1)), abs(y0), abs(1 - max(x0, x1)), abs(1 - y1))


def find_copies(
    pictures: Sequence[Callable[[], Image.Image]], report: Callable[[float, str], None] = lambda share, doing: None
) -> list[tuple[int, int, float, str]]:
    """Pairs of places in `pictures`, the earlier first, each with its score and its relation in words."""
    finder, pairs = CopyFinder(lambda place: Sketch(pictures[place]())), {}
    for place, load in enumerate(pictures):
        finder.add([place], fingerprint(Sketch(load()))[None])
    for place in range(len(pictures)):
        report(place / len(pictures), "looking for copies")
        for other, score, how in finder.copies_of(place):
            pairs[min(place, other), max(place, other)] = score, how
    return [(*pair, *found) for pair, found in sorted(pairs.items())]
