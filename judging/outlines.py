"""Pixel masks as polygons, for formats that hold nothing else."""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from judging.geometry import Point

Corner = tuple[int, int]


def outline_of(pixels: NDArray[np.bool_]) -> list[Point]:
    """One polygon along the pixels' edges. Parts and holes are joined to it by cuts with no width."""
    rings = _rings(pixels)
    if not rings:
        return []
    # Each is walked from its corner nearest to a neighbour, and the way back retraces the cuts.
    anchor, walk, back = rings[min(1, len(rings) - 1)][0], [], []
    for ring in rings:
        near = min(range(len(ring)), key=lambda place: math.dist(ring[place], anchor))
        anchor = ring[near]
        walk += [*ring[near:], *ring[: near + 1]]
        back.append(anchor)
    return [(x, y) for x, y in [*walk, *back[-2::-1]][:-1]]


def _rings(pixels: NDArray[np.bool_]) -> list[list[Corner]]:
    padded = np.pad(pixels, 1)
    outside = {
        # A side of a pixel, by the neighbour beyond it: where it starts and ends when walked clockwise.
        ((0, 0), (1, 0)): padded[:-2, 1:-1],
        ((1, 0), (1, 1)): padded[1:-1, 2:],
        ((1, 1), (0, 1)): padded[2:, 1:-1],
        ((0, 1), (0, 0)): padded[1:-1, :-2],
    }
    steps: defaultdict[Corner, list[Corner]] = defaultdict(list)
    for (start, end), neighbour in outside.items():
        for y, x in np.argwhere(pixels & ~neighbour).tolist():
            steps[x + start[0], y + start[1]].append((x + end[0], y + end[1]))
    rings = []
    for first in list(steps):
        ring, here = [], first
        while steps[here]:
            ring.append(here)
            here = steps[here].pop()
        if ring:
            around = zip([ring[-1], *ring], ring, [*ring[1:], ring[0]], strict=False)
            rings.append([at for before, at, after in around if before[0] != after[0] and before[1] != after[1]])
    return rings
